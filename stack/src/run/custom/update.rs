//! The Update request, whose answer says whether the resource was replaced.
//!
//! | Answer | Same id, or none | Another id |
//! |---|---|---|
//! | SUCCESS | Updated in place | Replaced: the old one waits for the commit |
//! | Any other | Half updated: an Update that undoes it names these properties as the old ones | A failed replacement: the old one is untouched, and the clean-up deletes the new one |

use cfn_local::custom::Request;
use serde_json::Value;

use super::exchange::{Reply, exchange, with_leftover};
use crate::run::failure::{StepResult, fail};
use crate::run::parts::Run;
use crate::run::recorder::Recorder;
use crate::run::wanted::Wanted;
use crate::site::Site;
use crate::state::{Backing, Instance, Mutation, Phase, Policy};
use crate::types::custom::{are_same, is_same_resource};

/// How an Update has ended. The instance that it was sent for is staged as it is now.
pub(super) enum Ending {
    InPlace,
    /// It has made this instance, which is not on the books yet.
    Replaced(Instance),
    /// `half_made` is a replacement that it named all the same, and that is retired already.
    Failed {
        reason: String,
        half_made: Option<Instance>,
    },
}

/// What the interrupted Update of `instance` asks for, if it is in the middle of one.
pub(super) fn interrupted_update(instance: &Instance) -> Option<Wanted> {
    let Phase::Updating { properties, tags } = &instance.phase else { return None };
    instance.is_in_the_middle_of(Mutation::Update).then(|| Wanted {
        properties: properties.clone(),
        tags: tags.clone(),
        placement: instance.placement.clone(),
    })
}

/// Updates the current instance, and returns the one that is current afterwards.
///
/// `may_be_undone` is false for the Update of a rollback, since no rollback follows a rollback.
pub(super) async fn update(
    run: &mut Run<'_>,
    site: &Site,
    mut instance: Instance,
    wanted: &Wanted,
    may_be_undone: bool,
) -> StepResult<Instance> {
    let current = match send_update(run, site, &mut instance, wanted).await? {
        Ending::InPlace => instance,
        Ending::Replaced(mut new) => {
            new.committed = !may_be_undone;
            succeed(&mut run.recorder, site, instance, new)
        }
        Ending::Failed { reason, .. } => return fail(reason),
    };
    run.recorder.save()?;
    Ok(current)
}

/// Sends an Update, or repeats the interrupted one, which `wanted` must then describe.
pub(super) async fn send_update(
    run: &mut Run<'_>,
    site: &Site,
    instance: &mut Instance,
    wanted: &Wanted,
) -> StepResult<Ending> {
    let is_repeat = instance.is_in_the_middle_of(Mutation::Update);
    let before = instance.clone();
    let request = begin(instance, wanted);
    let own_id = instance.physical_id.clone();
    let is_own = |physical_id: &String| own_id.as_ref() == Some(physical_id);
    let replacement = |physical_id| Instance {
        physical_id: Some(physical_id),
        ..wanted.new_instance(site, Backing::Custom)
    };
    let failed = |reason| Ending::Failed { reason, half_made: None };

    let ending = match exchange(run, site, instance, Mutation::Update, request).await? {
        Reply::Success { physical_id, data } if is_own(&physical_id) => {
            take_as_updated(instance, &wanted.properties, Some(data));
            Ending::InPlace
        }
        Reply::Success { physical_id, data } => {
            take_as_untouched(instance);
            Ending::Replaced(Instance {
                attributes: Some(data),
                phase: Phase::Ready,
                ..replacement(physical_id)
            })
        }
        Reply::Failed { physical_id, reason } if !is_own(&physical_id) => {
            take_as_untouched(instance);
            let half_made = retire_if_new(&mut run.recorder, site, replacement(physical_id));
            Ending::Failed { reason, half_made }
        }
        Reply::Failed { reason, .. } if is_repeat => {
            let leftover = "The repeat of an interrupted Update failed, so a replacement that the first one \
                 made may be left behind";
            failed(with_leftover(run, site, &reason, leftover))
        }
        Reply::Failed { reason, .. } => failed(reason),
        Reply::Unusable { named: Some(named), reason } if is_own(&named) => failed(reason),
        Reply::Unusable { named, reason } => {
            let leftover = format!(
                "The stack keeps the old id, so {} may be left behind",
                named.as_deref().unwrap_or("a replacement")
            );
            failed(with_leftover(run, site, &reason, &leftover))
        }
        Reply::NotSent { reason } => {
            *instance = before;
            failed(reason)
        }
    };
    run.recorder.put(site, instance);
    Ok(ending)
}

/// Puts an instance on its way to the wanted properties, and returns the request for that.
fn begin(instance: &mut Instance, wanted: &Wanted) -> Request {
    // An Update to other values has failed.
    if let Phase::Updating { properties, .. } = &instance.phase
        && !are_same(properties, &wanted.properties)
    {
        instance.rejected = Some(properties.clone());
    }
    instance.phase = Phase::Updating { properties: wanted.properties.clone(), tags: wanted.tags.clone() };

    let physical_id = instance.physical_id.as_deref().unwrap_or_default();
    // Only a return to the last good properties is a swap. In any other Update, the failed ones would hide a
    // change that has never been made.
    let is_undoing = are_same(&instance.properties, &wanted.properties);
    let old = instance.rejected.as_ref().filter(|_| is_undoing).unwrap_or(&instance.properties);
    Request::update(&instance.type_name, physical_id, old.clone(), wanted.properties.clone())
}

fn take_as_updated(instance: &mut Instance, properties: &Value, data: Option<Value>) {
    instance.properties = properties.clone();
    instance.attributes = data;
    instance.phase = Phase::Ready;
    instance.rejected = None;
}

/// Takes back [`begin`], since the Update has worked on another resource.
fn take_as_untouched(instance: &mut Instance) {
    instance.phase = match instance.rejected.take() {
        Some(properties) => Phase::Updating { properties, tags: instance.tags.clone() },
        None => Phase::Ready,
    };
}

/// Hands a replacement that is not wanted to the clean-up, unless the stack holds that resource already.
pub(super) fn retire_if_new(recorder: &mut Recorder, site: &Site, unwanted: Instance) -> Option<Instance> {
    if recorder.held(site).instances().any(|held| is_same_resource(held, &unwanted)) {
        return None;
    }
    recorder.edit(site.stack(), &site.id, |resource| resource.retire(Some(unwanted), Policy::Delete));
    recorder.held(site).retired.pop()
}

/// Makes `new` the current instance in place of `old`, and returns it as it is staged.
fn succeed(recorder: &mut Recorder, site: &Site, old: Instance, mut new: Instance) -> Instance {
    recorder.edit(site.stack(), &site.id, |resource| {
        // The function may have gone back to the resource that `old` replaced, which must then stay.
        if let Some(mut predecessor) = resource.replaced.take_if(|held| is_same_resource(held, &new)) {
            take_as_updated(&mut predecessor, &new.properties, new.attributes.take());
            new = predecessor;
        }
        let may_be_returned_to = old.committed && !new.committed;
        if may_be_returned_to {
            resource.replaced = Some(old);
        } else {
            let policy = old.policy_when_replaced(new.placement.replace_policy, site.is_rollback());
            resource.retire(Some(old), policy);
        }
        resource.current = Some(new.clone());
    });
    new
}
