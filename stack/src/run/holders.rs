//! Keeps each physical resource in the hands of one logical resource, across all stacks of a store.

use std::fs::File;
use std::time::Duration;

use cfn_local::ResourceType;

use super::{Run, Site, Step};
use crate::Error;
use crate::state::{Backing, Holder, Instance, Phase};

/// No stack can have this name. Earlier releases take the same lock for their imports.
const CLAIM_LOCK: &str = "_import";

impl Run<'_> {
    /// Held from asking who holds a resource until it is saved as ours, or two stacks could both find it free.
    pub(super) async fn lock_claims(&self) -> Result<File, Error> {
        loop {
            match self.engine.store.try_lock(CLAIM_LOCK)? {
                Some(lock) => return Ok(lock),
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }

    /// Says where the resource already exists, if one of its holders `counts`.
    pub(super) fn holder(
        &mut self,
        kind: &ResourceType,
        physical_id: &str,
        counts: impl Fn(&Holder) -> bool,
    ) -> Result<Option<String>, Error> {
        for fault in self.owners.refresh(&self.engine.store, &self.journal)? {
            self.warn(&format!("another stack's resources are only known in part: {fault}"));
        }
        let found = self.owners.holders(&self.journal.tree, kind.schema(), physical_id).find(counts);
        Ok(found.map(|Holder { stack, logical_id, .. }| {
            format!("{physical_id} already exists in stack {stack} as {logical_id}")
        }))
    }

    /// The reason why `site` cannot be created with this identifier.
    ///
    /// Its own predecessors are no obstacle: the service may give a replacement the same identifier,
    /// and the clean-up then spares it.
    pub(super) fn obstacle_to_creating(&mut self, site: &Site, physical_id: &str) -> Step<Option<String>> {
        let is_elsewhere = |holder: &Holder| holder.stack != site.stack || holder.logical_id != site.id;
        let found =
            self.holder(self.kind(site)?, physical_id, |holder| holder.is_certain() && is_elsewhere(holder))?;
        Ok(found.map(|holder| format!("{holder} (AlreadyExists)")))
    }

    /// Says who else holds the same physical resource, which deleting would take from them.
    pub(super) fn obstacle_to_deleting(&mut self, site: &Site, instance: &Instance) -> Step<Option<String>> {
        let Some(physical_id) =
            instance.physical_id.as_ref().filter(|_| instance.backing == Backing::Handler)
        else {
            return Ok(None);
        };
        // A failed CREATE may only have echoed the name that it was given, so it yields to any claim.
        let has_failed = instance.phase == Phase::Creating;
        let counts = |holder: &Holder| {
            holder.instance.key != instance.key && (has_failed || holder.instance.is_usable())
        };
        Ok(self.holder(self.kind(site)?, physical_id, counts)?)
    }
}
