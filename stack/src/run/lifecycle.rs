//! The phases of a root stack: converge, commit and clean up; or else roll back; and delete.
//!
//! The root's status says which phase it is in. A command that finds it in the middle of a rollback, a
//! clean-up or a deletion finishes that first.

use std::sync::Arc;

use super::clean_up::{clean_up, needs_clean_up};
use super::commit::{Converged, commit};
use super::converge::{Pass, Target};
use super::failure::{Failure, StepResult, catch};
use super::parts::Run;
use super::recorder::Recorder;
use super::sweep::{delete_stack, dispose_all};
use crate::deployment::{Deployment, OnFailure};
use crate::error::Error;
use crate::plan::Draft;
use crate::site::{Direction, Place};
use crate::stamps::now;
use crate::state::{Backing, Entry, Policy, ResourceKey, Uses};
use crate::status::Status;
use crate::template::{self, Loader, Outside, known_arguments};

const USER_INITIATED: &str = "User Initiated";

/// Creates or updates the root stack, from the draft that its checks have left.
pub(crate) async fn deploy(run: &mut Run<'_>, deployment: &Deployment, draft: Draft) -> Result<(), Error> {
    let Draft { inputs, mut loader, outside, planned_uses, .. } = draft;
    let root = run.recorder.tree().root.clone();
    if run.recorder.tree().root_stack().is_none() {
        run.recorder.stage(Entry::Opened { stack: root.clone(), parent: None, time: now() });
    }
    // The stack remembers the values that were given even if it is killed before it comes to them.
    if planned_uses != Uses::default() {
        run.recorder.stage(Entry::Used { stack: root.clone(), uses: planned_uses });
    }
    let is_update = run.recorder.stack(&root).deployed.is_some();
    let begun = if is_update { Status::UpdateInProgress } else { Status::CreateInProgress };
    let place = Place::top(&root, Direction::Forward);
    let target = Target {
        place: place.clone(),
        template: inputs.template,
        ancestors: Vec::new(),
        arguments: known_arguments(inputs.parameters),
        tags: inputs.tags,
    };

    let pass = Pass::new(&mut loader, &inputs.mocks, outside, deployment.import_existing);
    let failure = match catch(pass.converge_root(run, target, begun, USER_INITIATED).await)? {
        Ok(converged) => {
            let status =
                if is_update { Status::UpdateCompleteCleanupInProgress } else { Status::CreateComplete };
            let result = commit_and_clean_up(run, &place, &converged, status, None).await;
            return end_command(run, &root, result);
        }
        Err(failure) => failure,
    };

    let reason = failure.explanation();
    let undoing = Place::top(&root, Direction::Rollback);
    let reaction = match deployment.on_failure {
        OnFailure::Keep => {
            let status = if is_update { Status::UpdateFailed } else { Status::CreateFailed };
            run.recorder.set_status(&root, status, Some(&reason)).map_err(Into::into)
        }
        _ if is_update => roll_back_update(run, &undoing, &mut loader, &reason).await,
        OnFailure::Rollback => roll_back_creation(run, &undoing, &reason).await,
        OnFailure::Delete => delete_stack(run, &undoing, Some(&reason)).await,
    };
    let later = catch(reaction)?.err();
    Err(failed(&run.recorder, &root, &failure, later))
}

/// Finishes a rollback, a clean-up or a deletion that failed or was cut short. Returns whether there was one.
pub(crate) async fn resume(run: &mut Run<'_>) -> Result<bool, Error> {
    let tree = run.recorder.tree();
    let Some(stack) = tree.root_stack() else { return Ok(false) };
    let root = stack.id.clone();
    let forward = Place::top(&root, Direction::Forward);
    let undoing = Place::top(&root, Direction::Rollback);
    // A rollback that goes on keeps giving the failure that started it as its reason.
    let rollback_start = stack.last_event(&[Status::RollbackInProgress, Status::UpdateRollbackInProgress]);
    let rollback_reason = rollback_start.and_then(|event| event.reason.clone()).unwrap_or_default();

    let result = match stack.status {
        Status::RollbackInProgress | Status::RollbackFailed => {
            roll_back_creation(run, &undoing, &rollback_reason).await
        }
        Status::UpdateRollbackInProgress | Status::UpdateRollbackFailed => {
            roll_back_update(run, &undoing, &mut Loader::default(), &rollback_reason).await
        }
        Status::UpdateCompleteCleanupInProgress => clean_up(run, &forward).await,
        Status::UpdateRollbackCompleteCleanupInProgress => clean_up(run, &undoing).await,
        Status::DeleteInProgress => {
            delete_stack(run, &Place::top(&root, Direction::Deletion), Some(USER_INITIATED)).await
        }
        // The clean-up after a creation has no status of its own, and nor has one that failed.
        Status::CreateComplete | Status::UpdateComplete if needs_clean_up(tree, stack) => {
            clean_up(run, &forward).await
        }
        Status::UpdateRollbackComplete if needs_clean_up(tree, stack) => clean_up(run, &undoing).await,
        _ => return Ok(false),
    };
    end_command(run, &root, result)?;
    Ok(true)
}

/// Deletes a stack, and leaves the `retained` resources in being.
pub(crate) async fn delete(run: &mut Run<'_>, stack: &str, retained: &[ResourceKey]) -> Result<(), Error> {
    // This is saved in one step with the start of the deletion, so whichever command finishes it obeys too.
    for key in retained {
        run.recorder.edit(&key.stack, &key.logical_id, |resource| {
            for instance in resource.instances_mut() {
                instance.placement.deletion_policy = Policy::Retain;
                // No handler is called for it any more, not even to finish what was begun. A retained custom
                // resource gets no repeat as it is, and its event tells of the open request.
                if instance.backing != Backing::Custom {
                    instance.unfinished = None;
                }
            }
        });
    }
    let result = delete_stack(run, &Place::top(stack, Direction::Deletion), Some(USER_INITIATED)).await;
    end_command(run, stack, result)
}

async fn roll_back_creation(run: &mut Run<'_>, root: &Place, reason: &str) -> StepResult<()> {
    run.recorder.set_status(&root.stack, Status::RollbackInProgress, Some(reason))?;
    if let Err(failure) = catch(dispose_all(run, root).await)? {
        run.recorder.set_status(&root.stack, Status::RollbackFailed, Some(&failure.explanation()))?;
        return Err(failure.into());
    }
    Ok(run.recorder.set_status(&root.stack, Status::RollbackComplete, Some(reason))?)
}

/// Deploys the stored definition of the last successful deployment again.
async fn roll_back_update(
    run: &mut Run<'_>,
    root: &Place,
    loader: &mut Loader,
    reason: &str,
) -> StepResult<()> {
    let deployed = run.recorder.stack(&root.stack).deployed.clone().unwrap_or_default();
    let target = Target {
        place: root.clone(),
        template: Arc::new(template::from_definition(&deployed)),
        ancestors: Vec::new(),
        arguments: known_arguments(deployed.given_parameters()),
        tags: deployed.tags,
    };
    let may_import = false;
    let pass =
        Pass::new(loader, &deployed.mocks, outside_as_deployed(run, deployed.mocks.others)?, may_import);
    match catch(pass.converge_root(run, target, Status::UpdateRollbackInProgress, reason).await)? {
        Ok(converged) => {
            let status = Status::UpdateRollbackCompleteCleanupInProgress;
            commit_and_clean_up(run, root, &converged, status, Some(reason)).await
        }
        Err(failure) => {
            run.recorder.set_status(
                &root.stack,
                Status::UpdateRollbackFailed,
                Some(&failure.explanation()),
            )?;
            Err(failure.into())
        }
    }
}

/// The values from outside that the last successful deployment had, whatever this command was given.
fn outside_as_deployed(run: &Run, may_invent: bool) -> Result<Outside, Error> {
    let tree = run.recorder.tree();
    let mut outside = Outside::new(&tree.root, run.exports()?);
    outside.may_invent = may_invent;
    for stack in tree.stacks.values().filter(|stack| stack.status != Status::DeleteComplete) {
        if let Some(deployed) = &stack.deployed {
            outside.remembered.add(deployed.uses.clone());
        }
    }
    outside.given_exports = outside.remembered.exports.clone();
    // What was invented then must not come from a stack that has appeared since.
    outside.local.keep_only(&outside.remembered.imports);
    Ok(outside)
}

/// Ends a successful pass. The commit is saved together with `status`.
async fn commit_and_clean_up(
    run: &mut Run<'_>,
    root: &Place,
    converged: &Converged,
    status: Status,
    reason: Option<&str>,
) -> StepResult<()> {
    commit(&mut run.recorder, converged, &root.stack);
    run.recorder.set_status(&root.stack, status, reason)?;
    clean_up(run, root).await
}

/// Turns the result of a command's last step into that of the command.
fn end_command(run: &Run, stack: &str, result: StepResult<()>) -> Result<(), Error> {
    catch(result)?.map_err(|failure| failed(&run.recorder, stack, &failure, None))
}

/// The error for a stack that has failed. `later` is a failure in reacting to the `first`.
fn failed(recorder: &Recorder, stack: &str, first: &Failure, later: Option<Failure>) -> Error {
    let masked_cause = |failure: &Failure| recorder.secrets.mask_no_echo(failure.first_cause());
    Error::Failed {
        stack_id: stack.into(),
        status: recorder.stack(stack).status,
        cause: masked_cause(first),
        later: later.iter().map(masked_cause).collect(),
    }
}
