//! Notes what the hooks would be asked about a stack, while the planner goes through it.

use std::collections::BTreeSet;

use super::planner::{Level, Planner};
use crate::hooks::{Before, Outlook, ResourceChange};
use crate::state::StackState;
use crate::template::{STACK_TYPE, Template};

/// What a nested stack's name ends in until it has its random one.
const SUFFIX_TO_COME: &str = "-000000000000";

/// One stack as hooks see it.
pub(super) struct Watch {
    before: Before,
    /// The index of its outlook in the draft.
    outlook: usize,
}

impl Planner<'_> {
    /// `None` if there are no hooks. `written` has its loops as they are in its file.
    pub fn begin_watch(
        &mut self,
        path: &str,
        written: &Template,
        existing: Option<&StackState>,
    ) -> Option<Watch> {
        if !self.types.has_hooks() {
            return None;
        }
        let root_id = &self.tree.root;
        let stack_id = match existing {
            Some(stack) => stack.id.clone(),
            None if path.is_empty() => root_id.clone(),
            None => {
                let name = self.stack_path(path).replace('/', "-") + SUFFIX_TO_COME;
                root_id.replacen(&format!(":stack/{}/", self.stack_path("")), &format!(":stack/{name}/"), 1)
            }
        };
        let previous_template = existing.and_then(|stack| Some(stack.deployed.as_ref()?.template.clone()));
        self.draft.outlooks.push(Outlook {
            stack_id,
            template: written.text.clone(),
            previous_template,
            changes: Vec::new(),
        });

        let before =
            existing.map(|stack| Before::of(self.types, self.tree, stack, path, &self.draft.outside.local));
        Some(Watch { before: before.unwrap_or_default(), outlook: self.draft.outlooks.len() - 1 })
    }

    /// Notes each condition that was decided by a guess.
    pub fn watch_conditions(&mut self, level: &Level) {
        for name in level.scope.invented_in_conditions().into_iter().filter(|_| level.watch.is_some()) {
            let stack = self.stack_path(&level.path);
            self.draft.hidden_from_hooks.push(format!(
                "hooks see only one outcome of the conditions of {stack}, since the parameter {name} is invented"
            ));
        }
    }

    /// A resource counts even if its condition is not known yet.
    pub fn watch_resource(&mut self, level: &Level, id: &str) {
        let Some(watch) = &level.watch else { return };
        let template = level.scope.template();
        let declared = &template.resources[id];
        let is_mocked_stack = declared.type_name == STACK_TYPE && level.backers.is_mocked(id);
        let is_written = template.value["Resources"].get(id).is_some();
        if is_mocked_stack
            || declared.type_name.ends_with("::MODULE")
            || (declared.is_always_mocked && is_written)
        {
            let path = self.stack_path(&format!("{}{id}", level.path));
            let message =
                format!("no hook sees the resources behind {path}, which only AWS could expand or fetch");
            self.draft.hidden_from_hooks.push(message);
        }
        if declared.is_always_mocked {
            return;
        }

        let schema = self.types.schema_for_hooks(&declared.type_name);
        let after = level.scope.properties_for_hooks(declared, schema, &mut self.evaluator());
        let held = level.existing.and_then(|stack| stack.resources.get(id));
        let exists = held.is_some_and(|held| held.to_go_on_from().is_some());
        if let Some(mut change) =
            watch.before.change(id, &declared.type_name, exists, after, level.tags.known().as_ref())
        {
            change.line = template.line(&declared.pointer);
            self.draft.outlooks[watch.outlook].changes.push(change);
        }
    }

    /// Notes the removal of each resource whose logical id is not `kept`.
    pub fn watch_removals(&mut self, level: &Level, stack: &StackState, kept: &BTreeSet<&String>) {
        if let Some(watch) = &level.watch {
            let removals = self.removals_for_hooks(&level.path, stack, &watch.before, kept);
            self.draft.outlooks[watch.outlook].changes.extend(removals);
        }
    }

    /// A nested stack that goes has no change set of its own, so its resources are in that of its parent.
    fn removals_for_hooks(
        &self,
        path: &str,
        stack: &StackState,
        before: &Before,
        kept: &BTreeSet<&String>,
    ) -> Vec<ResourceChange> {
        let mut removals = Vec::new();
        for id in stack.resources.keys().filter(|id| !kept.contains(id)) {
            let Some(current) = stack.current(id) else { continue };
            removals.extend(
                Some(before.removal(id, &current.type_name)).filter(|removal| removal.before.is_some()),
            );

            if let Some(nested) = self.tree.nested(current).filter(|_| !current.is_retained()) {
                let path = format!("{path}{id}/");
                let before = Before::of(self.types, self.tree, nested, &path, &self.draft.outside.local);
                removals.extend(self.removals_for_hooks(&path, nested, &before, &BTreeSet::new()));
            }
        }
        removals
    }
}
