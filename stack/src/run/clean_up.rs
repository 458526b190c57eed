//! Deletes what a commit has retired, in a stack and those nested in it.
//!
//! As in the service, a failure here does not undo the update. It is a warning, and the instance stays
//! retired for the next command to try again.

use std::cmp::Reverse;

use super::failure::{Failure, StepResult, catch};
use super::parts::Run;
use super::recorder::Recorder;
use super::sweep::{Doomed, sweep};
use crate::error::Error;
use crate::recursion::{Recursive, recursive};
use crate::site::Place;
use crate::state::{Entry, Resource, StackState, Tree};
use crate::status::Status;

const UNDELETED: &str = "One or more resources could not be deleted; the next deploy or delete tries again.";

/// Whether a clean-up has anything to do in this stack or in one nested in it.
pub(super) fn needs_clean_up(tree: &Tree, top: &StackState) -> bool {
    let mut pending = vec![top];
    while let Some(stack) = pending.pop() {
        if stack.resources.values().any(Resource::is_untidy) {
            return true;
        }
        pending.extend(stack.instances().filter_map(|(_, instance)| tree.nested(instance)));
    }
    false
}

/// A failed deletion is only a warning, so this fails only if the state cannot be read or written.
pub(super) fn clean_up<'r>(run: &'r mut Run, place: &'r Place) -> Recursive<'r, StepResult<()>> {
    recursive(async move {
        let stack = run.recorder.stack(&place.stack);
        let mut retired = retired_instances(stack);
        let mut first_failure = None;
        for (id, nested_id) in nested_stacks(run.recorder.tree(), stack) {
            // What depends on a nested stack may use a resource that is retired inside it, so it goes first.
            let dependants = take_dependants(&mut retired, &id);
            let failure = catch(sweep(run, place, dependants).await)?.err();
            first_failure = first_failure.or(failure);
            clean_up(run, &place.nested(&id, &nested_id)).await?;
        }
        let failure = catch(sweep(run, place, retired).await)?.err();
        first_failure = first_failure.or(failure);

        drop_empty_resources(&mut run.recorder, &place.stack);
        Ok(conclude(&mut run.recorder, &place.stack, first_failure)?)
    })
}

fn retired_instances(stack: &StackState) -> Vec<Doomed> {
    let mut retired = Vec::new();
    for (id, resource) in &stack.resources {
        for instance in &resource.retired {
            retired.push(Doomed { logical_id: id.clone(), instance: instance.clone(), question: None });
        }
    }
    retired
}

/// The logical id and the stack id of each current nested stack, dependants first.
fn nested_stacks(tree: &Tree, stack: &StackState) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for (id, resource) in &stack.resources {
        if let Some(current) = &resource.current
            && let Some(nested) = tree.nested(current)
        {
            found.push((current.placement.position, id, nested));
        }
    }
    found.sort_by_key(|(position, ..)| Reverse(*position));
    found.into_iter().map(|(_, id, nested)| (id.clone(), nested.id.clone())).collect()
}

/// Takes out the instances that depend on `id`, directly or through one another.
fn take_dependants(retired: &mut Vec<Doomed>, id: &str) -> Vec<Doomed> {
    let mut taken = Vec::new();
    let mut pending = vec![id.to_owned()];
    while let Some(needed) = pending.pop() {
        for dependant in retired.extract_if(.., |one| one.instance.placement.depends_on.contains(&needed)) {
            pending.push(dependant.logical_id.clone());
            taken.push(dependant);
        }
    }
    taken
}

/// Stages the removal of each logical id that has no instance left.
fn drop_empty_resources(recorder: &mut Recorder, stack: &str) {
    let resources = recorder.stack(stack).resources.iter();
    let empty_ids: Vec<String> =
        resources.filter(|(_, resource)| resource.is_empty()).map(|(id, _)| id.clone()).collect();
    for id in empty_ids {
        recorder.stage(Entry::Resource { stack: stack.into(), id, resource: None });
    }
}

/// Ends the clean-up of one stack, with its last status if it is owed one.
fn conclude(recorder: &mut Recorder, stack: &str, failure: Option<Failure>) -> Result<(), Error> {
    let warning = failure.map(|failure| format!("{UNDELETED} {}", failure.first_cause()));
    if let Some(warning) = &warning {
        recorder.warn(warning);
    }
    let state = recorder.stack(stack);
    let tells_of_undeleted = state.reason.as_ref().is_some_and(|reason| reason.starts_with(UNDELETED));
    let is_reason_stale = tells_of_undeleted && warning.is_none();
    let reason = warning.or(state.reason.clone());
    match state.status {
        Status::UpdateCompleteCleanupInProgress => {
            recorder.set_status(stack, Status::UpdateComplete, reason.as_deref())
        }
        Status::UpdateRollbackCompleteCleanupInProgress => {
            recorder.set_status(stack, Status::UpdateRollbackComplete, reason.as_deref())
        }
        // An earlier clean-up failed and this one has not, so the stack stops saying so.
        status if is_reason_stale => recorder.set_status(stack, status, None),
        _ => recorder.save(),
    }
}
