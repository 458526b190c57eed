//! Makes a successful pass final, and retires what it has left behind.
//!
//! All of this is only staged. It is saved in one step with the root's next status, so after a kill either
//! the whole tree is committed or none of it is.

use std::collections::{BTreeSet, HashMap};

use super::recorder::Recorder;
use crate::state::Entry;

/// For the id of each stack that a pass has been through, the logical ids that it is to keep.
pub(super) type Converged = HashMap<String, BTreeSet<String>>;

/// Commits a stack and those nested in it. One that the pass did not enter stays as it is.
pub(super) fn commit(recorder: &mut Recorder, converged: &Converged, stack: &str) {
    let Some(kept_ids) = converged.get(stack) else { return };
    recorder.stage(Entry::Committed { stack: stack.into() });

    for (id, resource) in recorder.stack(stack).resources.clone() {
        if !kept_ids.contains(&id) {
            recorder.edit(stack, &id, |resource| {
                resource.retired.extend(resource.current.take());
                resource.retired.extend(resource.replaced.take());
            });
            continue;
        }
        let Some(mut current) = resource.current else { continue };
        if let Some(nested) = recorder.tree().nested(&current) {
            let nested_id = nested.id.clone();
            commit(recorder, converged, &nested_id);
        }
        // Most resources of an update are as they were, and need not be written again.
        if current.committed && resource.replaced.is_none() {
            continue;
        }
        current.committed = true;
        recorder.edit(stack, &id, |resource| {
            let replaced = resource.replaced.take();
            resource.retire(replaced, current.placement.replace_policy);
            resource.current = Some(current);
        });
    }
}
