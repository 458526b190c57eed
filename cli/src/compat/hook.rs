//! Compares what two releases of a hook's schema say of its name, its role and its targets.
//!
//! A change of targets is only a warning, since it is usually what the release is for.

use cfn_schema::{CHANGE_SET, HookAction, HookSchema, STACK};
use glob::Pattern;

use super::behaviour;
use super::change::{Change, Place};

pub fn compare(old: &HookSchema, new: &HookSchema) -> Vec<Change> {
    let handlers: Vec<_> = HookAction::all().map(HookAction::handler).collect();
    let mut changes = behaviour::name(old.provider(), new.provider());
    changes.extend(behaviour::permissions(old.provider(), new.provider(), &handlers));

    for action in HookAction::all() {
        for (pointer, target) in only_in(old, new, action) {
            let message = format!("{target} is no longer a target of {}", action.handler());
            changes.push(Change::warning(Place::Old(pointer), message, "Check that it may go unchecked"));
        }
        for (pointer, target) in only_in(new, old, action) {
            let message = format!("{target} is a new target of {}", action.handler());
            let remedy = "Existing stacks may not comply. Try the release in the failure mode WARN first";
            changes.push(Change::warning(Place::New(pointer), message, remedy));
        }
    }
    changes
}

/// The targets of an action that `other` does not cover, each with its pointer.
fn only_in<'h>(hook: &'h HookSchema, other: &HookSchema, action: HookAction) -> Vec<(String, &'h str)> {
    let covers = |listed: &&str, target: &str| {
        let fits = |pattern: Pattern| pattern.matches(target) && ![STACK, CHANGE_SET].contains(&target);
        *listed == target || Pattern::new(listed).is_ok_and(fits)
    };
    let listed = other.targets(action);
    let is_covered = |target: &str| listed.iter().any(|one| covers(one, target));
    let own = hook.targets(action).into_iter().enumerate().filter(|(_, target)| !is_covered(target));
    own.map(|(index, target)| (format!("/handlers/{}/targetNames/{index}", action.handler()), target))
        .collect()
}
