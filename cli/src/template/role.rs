//! The IAM actions that a role needs for some of a schema's handlers.

use std::collections::BTreeSet;

use cfn_schema::Provider;

/// IAM allows 10,240 characters in all of a role's inline policies. The rest is for our own statements.
const ROOM_FOR_ACTIONS: usize = 9_000;

/// The actions that `handlers` ask for. What IAM would refuse is left out, with a warning.
pub fn actions<'p>(
    provider: &'p Provider,
    handlers: &[&str],
    warnings: &mut Vec<String>,
) -> BTreeSet<&'p str> {
    let mut actions = BTreeSet::new();
    for handler in handlers {
        // AWS's `cfn` ignores the empty string, and many schemas use it for "none".
        let listed = provider.permissions(handler).into_iter().filter(|permission| !permission.is_empty());
        let (valid, invalid): (Vec<_>, Vec<_>) = listed.partition(|permission| is_action(permission));
        if !invalid.is_empty() {
            warnings.push(format!(
                "/handlers/{handler}/permissions has an entry that is not like service:Action; the role lacks it"
            ));
        }
        actions.extend(valid);
    }

    // In JSON, each has two quotes and a comma.
    let size: usize = actions.iter().map(|action| action.len() + 3).sum();
    if size > ROOM_FOR_ACTIONS {
        warnings
            .push("the permissions may be too many for an inline policy; move some to a managed one".into());
    }
    actions
}

/// Whether the text is `service:Action`, with wildcards or not, or `*`.
fn is_action(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_*?".contains(c))
    };
    match text.split_once(':') {
        Some((service, action)) => is_part(service) && is_part(action),
        None => text == "*",
    }
}
