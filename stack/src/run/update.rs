//! Updates a resource in place.
//!
//! From before the first call until one succeeds, the instance has both its old and its new values. So
//! whatever comes next knows that the resource may be anywhere in between.

use cfn_local::ErrorCode;

use super::failure::{StepResult, fail};
use super::mutation::{Task, mutate};
use super::parts::Run;
use super::wanted::Wanted;
use crate::site::Site;
use crate::state::{Instance, Phase};
use crate::status::Status;
use crate::types::Need;

/// How an UPDATE that did not fail has ended.
pub(super) enum Updated {
    InPlace(Instance),
    /// The handler wants a replacement instead. The instance is as it was.
    Declined(Instance),
}

/// `need` says whether the handler may decline.
pub(super) async fn update(
    run: &mut Run<'_>,
    site: &Site,
    old: Instance,
    wanted: &Wanted,
    need: Need,
) -> StepResult<Updated> {
    run.recorder.report(site, Status::UpdateInProgress, None)?;
    let mut instance = old.clone();
    instance.phase = Phase::Updating { properties: wanted.properties.clone(), tags: wanted.tags.clone() };
    instance.attributes = None;
    let task = match &old.phase {
        // An UPDATE to other values did not succeed. It is given up, and as in the service, the values that
        // it was rejected with are named as the previous ones.
        Phase::Updating { properties, tags } if old.phase != instance.phase => {
            instance.unfinished = None;
            Task::Update { previous_properties: properties.clone(), previous_tags: tags.clone() }
        }
        _ => Task::Update { previous_properties: old.properties.clone(), previous_tags: old.tags.clone() },
    };
    let answer = mutate(run, site, &mut instance, task).await?.answer;

    if need == Need::UpdateOrReplacement && answer.failed_with(ErrorCode::NotUpdatable) {
        let untouched = Instance { unfinished: None, ..old };
        run.recorder.put(site, &untouched);
        return Ok(Updated::Declined(untouched));
    }
    if !answer.has_succeeded() {
        run.recorder.put(site, &instance);
        return fail(answer.reason());
    }
    instance.properties = wanted.properties.clone();
    instance.tags = wanted.tags.clone();
    instance.phase = Phase::Ready;
    run.recorder.put(site, &instance);
    run.recorder.save()?;
    Ok(Updated::InPlace(instance))
}
