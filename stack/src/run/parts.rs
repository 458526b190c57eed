//! The three parts that every step of a command works with. Each owns its state.

use cfn_local::ResourceType;

use super::claims::Claims;
use super::failure::{StepResult, fail};
use super::recorder::Recorder;
use crate::caller::Caller;
use crate::progress::Observer;
use crate::secrets::Secrets;
use crate::site::Site;
use crate::state::{Journal, Store};

/// One command's means of working on a tree of stacks.
pub(crate) struct Run<'e> {
    /// Calls handlers.
    pub(super) caller: Caller<'e>,
    /// Writes down what happens.
    pub recorder: Recorder<'e>,
    /// Knows which stack holds a physical resource.
    pub(super) claims: Claims<'e>,
}

impl<'e> Run<'e> {
    /// `secrets` are at least those that the journal stores.
    pub fn new(
        caller: Caller<'e>,
        store: &'e Store,
        observer: &'e Observer,
        journal: Journal,
        mut secrets: Secrets,
    ) -> Self {
        caller.add_secrets_of_requests(&mut secrets);
        Self { caller, recorder: Recorder::new(journal, secrets, observer), claims: Claims::new(store) }
    }

    /// The type of the resource at `site`, with its handler.
    pub(super) fn kind(&self, site: &Site) -> StepResult<&'e ResourceType> {
        match self.caller.types.get(&site.type_name) {
            Some(kind) => Ok(kind),
            None => fail(format!("there is no handler for {}", site.type_name)),
        }
    }
}
