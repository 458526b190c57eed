//! Takes many resources out of a stack, dependants first.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use super::baton::lock;
use super::failure::{Failure, StepResult, catch, fail};
use super::hooks;
use super::jobs::{Job, run_jobs};
use super::parts::Run;
use super::remove::dispose;
use crate::error::Error;
use crate::hooks::Question;
use crate::recursion::{Recursive, recursive};
use crate::site::{Direction, Place};
use crate::state::{Backing, Instance};
use crate::status::Status;

/// An instance that is to leave its stack.
pub(super) struct Doomed {
    pub logical_id: String,
    pub instance: Instance,
    /// What the hooks must pass first. They are asked only when the user deletes a stack.
    pub question: Option<Question>,
}

/// Deletes a stack, with all that it holds.
pub(super) fn delete_stack<'r>(
    run: &'r mut Run,
    place: &'r Place,
    reason: Option<&'r str>,
) -> Recursive<'r, StepResult<()>> {
    recursive(async move {
        begin_deletion(run, &place.stack, reason).await?;
        let deletion = async {
            if place.direction == Direction::Deletion {
                hooks::ask(run, None, &Question::of_deletion(&place.stack), Status::DeleteInProgress).await?;
            }
            dispose_all(run, place).await
        };
        if let Err(failure) = catch(deletion.await)? {
            run.recorder.set_status(&place.stack, Status::DeleteFailed, Some(&failure.explanation()))?;
            return Err(failure.into());
        }
        Ok(run.recorder.set_status(&place.stack, Status::DeleteComplete, None)?)
    })
}

/// Gives a stack the status that withdraws its exports, unless one of them is in use.
async fn begin_deletion(run: &mut Run<'_>, stack: &str, reason: Option<&str>) -> StepResult<()> {
    let has_exports = run.recorder.stack(stack).outputs.iter().any(|output| output.export.is_some());
    let _lock = if has_exports { Some(run.claims.lock().await?) } else { None };
    if has_exports && let Some(obstacle) = run.exports()?.obstacles_to_deleting(stack).pop() {
        return fail(run.recorder.secrets.mask(&obstacle));
    }
    Ok(run.recorder.set_status(stack, Status::DeleteInProgress, reason)?)
}

/// Disposes of all that a stack holds.
pub(super) async fn dispose_all(run: &mut Run<'_>, place: &Place) -> StepResult<()> {
    let before = if place.direction == Direction::Deletion { hooks::before(run, place)? } else { None };
    let mut doomed = Vec::new();
    for (id, resource) in run.recorder.stack(&place.stack).resources.clone() {
        // A resource whose CREATE failed has a status and no instance. It gets a last status too.
        if let Some(latest) = &resource.latest
            && resource.is_empty()
            && !matches!(latest.status, Status::DeleteComplete | Status::DeleteSkipped)
        {
            run.recorder.report(&place.site(&id, &latest.type_name), Status::DeleteComplete, None)?;
        }
        for instance in resource.instances() {
            let is_judged = resource.current.as_ref() == Some(instance)
                && instance.physical_id.is_some()
                && !instance.is_retained();
            let removal =
                before.as_ref().filter(|_| is_judged).map(|before| before.removal(&id, &instance.type_name));
            // What a transform or a module has made was never shown to a hook, and has no properties to show now.
            let question = removal
                .filter(|removal| removal.before.is_some())
                .map(|removal| removal.question(&place.stack));
            doomed.push(Doomed { logical_id: id.clone(), instance: instance.clone(), question });
        }
    }
    sweep(run, place, doomed).await
}

/// Disposes of instances. A failure spares what that resource depends on, and no more.
pub(super) async fn sweep(run: &mut Run<'_>, place: &Place, mut doomed: Vec<Doomed>) -> StepResult<()> {
    // Within a pass, a dependant has the higher position. Across passes, what an earlier one placed can
    // depend on what a later one placed, but not the reverse.
    doomed.sort_by_key(|Doomed { instance, .. }| {
        (instance.placement.pass, Reverse(instance.placement.position))
    });

    let losses = Mutex::new(Losses::default());
    let work = |run, index: usize| sweep_one(run, place, &doomed[index], &losses);
    run_jobs(run, &jobs_of(&doomed), work).await?;

    let Losses { failed_ids, first_cause, .. } = std::mem::take(&mut *lock(&losses));
    if failed_ids.is_empty() {
        return Ok(());
    }
    let reason = format!("The following resource(s) failed to delete: [{}].", failed_ids.join(", "));
    Err(Failure { reason, cause: first_cause }.into())
}

/// What has gone wrong in a sweep so far.
#[derive(Default)]
struct Losses {
    failed_ids: Vec<String>,
    first_cause: Option<String>,
    /// The logical ids that something which is still there depends on.
    spared_ids: BTreeSet<String>,
}

/// Two instances keep their order if one depends on the other, if they have the same logical id, or if different
/// passes have placed them: an update that did not finish may have given the earlier one needs that are not recorded.
fn jobs_of(doomed: &[Doomed]) -> Vec<Job> {
    let mut instances_of: HashMap<&String, Vec<usize>> = HashMap::new();
    let mut dependants_of: HashMap<&String, Vec<usize>> = HashMap::new();
    let mut jobs = Vec::new();
    for (index, Doomed { logical_id, instance, .. }) in doomed.iter().enumerate() {
        let depends_on = &instance.placement.depends_on;
        let earlier = depends_on.iter().chain([logical_id]).filter_map(|id| instances_of.get(id));
        let mut needs: BTreeSet<usize> =
            earlier.chain(dependants_of.get(logical_id)).flatten().copied().collect();
        needs.extend(
            0..doomed.partition_point(|other| other.instance.placement.pass < instance.placement.pass),
        );
        jobs.push(Job { needs, is_stack: instance.backing == Backing::Stack });

        instances_of.entry(logical_id).or_default().push(index);
        for id in depends_on {
            dependants_of.entry(id).or_default().push(index);
        }
    }
    jobs
}

async fn sweep_one(
    mut run: Run<'_>,
    place: &Place,
    Doomed { logical_id, instance, question }: &Doomed,
    losses: &Mutex<Losses>,
) -> Result<(), Error> {
    let is_spared = lock(losses).spared_ids.contains(logical_id);
    if !is_spared {
        let site = place.site(logical_id, &instance.type_name);
        let disposal = async {
            if let Some(question) = question {
                hooks::ask_about_resource(&mut run, &site, question, Status::DeleteInProgress).await?;
            }
            dispose(&mut run, &site, instance.clone(), instance.is_retained()).await
        };
        let Err(failure) = catch(disposal.await)? else { return Ok(()) };
        let cause = run.recorder.report_failure(&site, Some(instance), Status::DeleteFailed, failure)?;
        let mut losses = lock(losses);
        losses.first_cause.get_or_insert(cause);
        losses.failed_ids.push(logical_id.clone());
    }
    lock(losses).spared_ids.extend(instance.placement.depends_on.iter().cloned());
    Ok(())
}
