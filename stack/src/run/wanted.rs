//! What a template asks of one resource, and what came of it.

use serde_json::Value;

use crate::site::Site;
use crate::stamps::new_token;
use crate::state::{Backing, Instance, Phase, Placement, Resource};
use crate::status::Status;
use crate::tags::Tags;

/// What a template asks of a resource, with every value known.
pub(super) struct Wanted {
    pub properties: Value,
    /// The stack's tags.
    pub tags: Tags,
    pub placement: Placement,
}

/// A resource that is as wanted.
pub(super) struct Provisioned {
    pub instance: Instance,
    /// The status to report, if anything was done.
    pub status: Option<Status>,
    pub reason: Option<String>,
}

/// The statuses with which work on a resource begins and ends.
#[derive(Clone, Copy)]
pub(super) struct Statuses {
    pub begun: Status,
    pub done: Status,
}

impl Wanted {
    /// An instance of which nothing exists yet.
    pub fn new_instance(&self, site: &Site, backing: Backing) -> Instance {
        Instance {
            key: new_token(),
            type_name: site.type_name.clone(),
            backing,
            physical_id: None,
            identifier: Value::Null,
            properties: self.properties.clone(),
            tags: self.tags.clone(),
            attributes: None,
            phase: Phase::Creating,
            rejected: None,
            unfinished: None,
            placement: self.placement.clone(),
            imported: false,
            // No rollback follows a rollback, so what it creates is committed at once.
            committed: site.is_rollback(),
        }
    }
}

impl Provisioned {
    pub fn unchanged(instance: Instance) -> Self {
        Self { instance, status: None, reason: None }
    }

    pub fn changed(instance: Instance, status: Status) -> Self {
        Self { instance, status: Some(status), reason: None }
    }
}

impl Statuses {
    pub const CREATE: Self = Self { begun: Status::CreateInProgress, done: Status::CreateComplete };
    pub const UPDATE: Self = Self { begun: Status::UpdateInProgress, done: Status::UpdateComplete };

    /// How a creation is reported. To a stack that has had the resource before, it is an update.
    pub fn of_creation(site: &Site, held: &Resource) -> Self {
        let was_deployed =
            held.replaced.is_some() || held.current.as_ref().is_some_and(|current| current.committed);
        if was_deployed || site.is_rollback() { Self::UPDATE } else { Self::CREATE }
    }
}
