//! Deploys a mock. Nothing is called: the stack only stores the values that the user gave for it.

use super::recorder::Recorder;
use super::wanted::{Provisioned, Statuses, Wanted};
use crate::error::Error;
use crate::mocks::REFERENCE;
use crate::site::Site;
use crate::state::{Backing, Phase};

/// The properties of `wanted` are the mock's values, and not those in the template.
pub(super) fn stand_in(recorder: &mut Recorder, site: &Site, wanted: &Wanted) -> Result<Provisioned, Error> {
    let (mut instance, statuses) = match recorder.held(site).current {
        Some(old) if old.properties == wanted.properties => return Ok(Provisioned::unchanged(old)),
        Some(old) => (old, Statuses::UPDATE),
        None => (wanted.new_instance(site, Backing::Mock), Statuses::CREATE),
    };
    recorder.report(site, statuses.begun, None)?;
    let reference = wanted.properties[REFERENCE].as_str().unwrap_or(&site.id);
    instance.physical_id = Some(reference.into());
    instance.phase = Phase::Ready;
    Ok(Provisioned { instance, status: Some(statuses.done), reason: Some("Mocked".into()) })
}
