//! The parts that every step of a command works with. Its jobs each have a [`Run`], and share what is in it.

use std::sync::Arc;

use cfn_local::ResourceType;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::baton::Baton;
use super::claims::Claims;
use super::failure::{StepResult, fail};
use super::recorder::Recorder;
use crate::caller::Caller;
use crate::error::Error;
use crate::exports::Exports;
use crate::progress::Observer;
use crate::secrets::Secrets;
use crate::site::Site;
use crate::state::{Instance, Journal, Store};

/// One command's means of working on a tree of stacks.
pub(crate) struct Run<'e> {
    /// Calls handlers.
    pub caller: Arc<Caller<'e>>,
    /// Writes down what happens.
    pub recorder: Baton<Recorder<'e>>,
    /// Knows which stack holds a physical resource.
    pub(super) claims: Claims<'e>,
    /// One for each resource that may be worked on at a time.
    pub(super) slots: Arc<Semaphore>,
}

impl<'e> Run<'e> {
    pub fn new(caller: Caller<'e>, store: &'e Store, observer: &'e Observer, journal: Journal) -> Self {
        let secrets = journal.tree.secrets.clone();
        let mut run = Self {
            slots: Arc::new(Semaphore::new(caller.options.jobs)),
            caller: Arc::new(caller),
            recorder: Baton::new(Recorder::new(journal, observer)),
            claims: Claims::new(store),
        };
        run.mask(secrets);
        run
    }

    /// Masks these secrets from now on, and those of the requests. They include all that the journal stores.
    pub fn mask(&mut self, mut secrets: Secrets) {
        self.caller.add_secrets_of_requests(&mut secrets);
        self.recorder.secrets = secrets;
    }

    /// READs an instance while the other jobs work. The inner result is that of [`Caller::read`].
    pub(super) async fn read(
        &mut self,
        site: &Site,
        instance: &Instance,
    ) -> StepResult<Result<Option<Value>, String>> {
        let kind = self.kind(site)?;
        let secrets = self.recorder.secrets.clone();
        let read = self.caller.read(site, kind, &instance.identifier, &instance.tags, &secrets);
        Ok(self.recorder.put_down_for(read).await)
    }

    /// What the stacks in this region and account export and import right now.
    pub fn exports(&self) -> Result<Exports, Error> {
        self.claims.exports(&self.recorder)
    }

    /// The type of the resource at `site`, with its handler.
    pub(super) fn kind(&self, site: &Site) -> StepResult<&'e ResourceType> {
        match self.caller.types.get(&site.type_name) {
            Some(kind) => Ok(kind),
            None => fail(format!("there is no handler for {}", site.type_name)),
        }
    }
}
