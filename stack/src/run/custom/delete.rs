//! The Delete request, and what must be known before it is sent.

use cfn_local::custom::Request;

use super::create::create;
use super::exchange::{Reply, exchange};
use super::update::{Ending, interrupted_update, retire_if_new, send_update};
use crate::run::failure::{StepResult, catch, fail};
use crate::run::parts::Run;
use crate::run::recorder::Recorder;
use crate::site::Site;
use crate::state::{Instance, Mutation};
use crate::types::custom::is_same_resource;

/// Repeats the interrupted Create or Update of an instance that is to be deleted, to learn what it made.
///
/// Returns the replacement that an Update made. It is retired, and is to be deleted too.
pub(in crate::run) async fn settle(
    run: &mut Run<'_>,
    site: &Site,
    instance: &mut Instance,
) -> StepResult<Option<Instance>> {
    if instance.is_in_the_middle_of(Mutation::Create) {
        // Whether it succeeds no longer matters, as long as there is an id to delete.
        return match catch(create(run, site, instance).await)? {
            Err(failure) if instance.physical_id.is_none() => Err(failure.into()),
            _ => Ok(None),
        };
    }
    let Some(asked) = interrupted_update(instance) else { return Ok(None) };
    Ok(match send_update(run, site, instance, &asked).await? {
        Ending::InPlace => None,
        Ending::Replaced(new) => retire_if_new(&mut run.recorder, site, new),
        Ending::Failed { half_made, .. } => half_made,
    })
}

/// Says why no Delete may be sent: the function has since given this id to a later instance of the same
/// logical resource. The last one to leave the stack gets the Delete.
pub(in crate::run) fn obstacle_to_deleting(
    recorder: &Recorder,
    site: &Site,
    instance: &Instance,
) -> Option<String> {
    let held = recorder.held(site);
    let is_in_use =
        held.instances().any(|other| other.key != instance.key && is_same_resource(other, instance));
    is_in_use.then(|| format!("The function has given this id to {} again, so it is still in use", site.id))
}

/// Sends a Delete. An answer with another id than the request's counts as none.
pub(in crate::run) async fn delete(
    run: &mut Run<'_>,
    site: &Site,
    instance: &mut Instance,
) -> StepResult<()> {
    let physical_id = instance.physical_id.as_deref().unwrap_or_default();
    let request = Request::delete(&site.type_name, physical_id, instance.properties.clone());
    let reason = match exchange(run, site, instance, Mutation::Delete, request).await? {
        Reply::Success { .. } => return Ok(()),
        Reply::Failed { reason, .. } | Reply::Unusable { reason, .. } | Reply::NotSent { reason } => reason,
    };
    run.recorder.put(site, instance);
    fail(reason)
}
