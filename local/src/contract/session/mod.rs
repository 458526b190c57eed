//! The state of one check while it runs, and through its submodules all that a check can do.
//!
//! `steps` and `listing` are the operations that checks are written in, and `expect` turns what is wrong into a failure.
//! Beneath them, `calls` drives each operation, `claims` keeps it away from other people's resources, and
//! `ledger` notes what it made, so that `clean_up` can delete it. `custom` has the steps of the protocol of
//! `Custom::` resources, and `route` finds out whether the handler speaks it. `repeats` loses answers.

mod calls;
mod claims;
mod clean_up;
mod custom;
mod expect;
mod ledger;
mod listing;
mod repeats;
mod retries;
mod route;
mod steps;

use std::collections::BTreeSet;

use cfn_schema::{Provider, Schema, Secrets, Validator};
use serde_json::Value;
use tokio::sync::{OnceCell, watch};

use super::error::SetupError;
use super::inputs::Inputs;
use super::report::Failure;
use super::responses::Responses;
use crate::capped::CappedLog;
use crate::custom::Exchange;
use crate::{Call, Handler, ResourceType, Settings};
use claims::FirstSightings;
pub(super) use custom::Held;
use ledger::Ledger;
pub(super) use listing::Listed;

/// The key of the tag that the suite's stack has in [`Manner::Production`].
pub(super) const STACK_TAG: &str = "contract-test-stack-tag";
/// The name of a check's resource in its stack.
const LOGICAL_ID: &str = "Resource";

/// What is the same for all checks of a run.
pub(super) struct Setup<'r> {
    pub resource: &'r ResourceType,
    pub settings: &'r Settings,
    pub validator: Validator,
    /// Whether the inputs write numbers or booleans as strings. The handler may then return them so.
    pub has_quoted_scalars: bool,
    /// Becomes true when the run is to end early.
    pub interrupted: watch::Receiver<bool>,
    /// The type in the process of its custom function, or why it has none. The first check that needs it asks.
    pub custom_route: OnceCell<Result<ResourceType, String>>,
}

/// What the checks of a run hand on to each other.
pub(super) struct Findings {
    pub responses: Responses,
    first_sightings: FirstSightings,
    /// A handler may repeat a secret in a later check than the one that sent it.
    secrets: Secrets,
}

impl Findings {
    pub fn new(setup: &Setup) -> Result<Self, SetupError> {
        Ok(Self {
            responses: Responses::new(setup.has_quoted_scalars).map_err(SetupError)?,
            first_sightings: FirstSightings::new(),
            secrets: setup.resource.secrets(setup.settings),
        })
    }
}

/// Whose requests the suite imitates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    /// The inputs as they are written, whole models and no stack.
    CfnTest,
    /// Scalars as strings, identifiers in place of models, and a stack tag.
    Production,
}

/// One check on one set of inputs, from its first call to its clean-up.
pub(super) struct Session<'s> {
    pub schema: &'s Schema,
    pub inputs: &'s Inputs,
    pub manner: Manner,
    /// Whether the handler's process is ended after each IN_PROGRESS.
    pub restarts_before_callbacks: bool,
    /// How many calls have answered IN_PROGRESS.
    pub callbacks: usize,
    /// The physical ids that the last operation gave with IN_PROGRESS.
    pub named_in_progress: BTreeSet<String>,
    /// What the check has found that does not fail it.
    pub warnings: Vec<Failure>,
    setup: &'s Setup<'s>,
    /// Takes the requests of the registry's protocol.
    resource: &'s ResourceType,
    findings: &'s mut Findings,
    ledger: Ledger<'s>,
    /// The run's signal to end early, until the clean-up replaces it.
    interrupted: watch::Receiver<bool>,
    stack_id: String,
    /// The last call that was put on record, which a failure shows as its evidence.
    last_call: Option<Call>,
    /// The last request to the custom function. It is the evidence instead, until another call is put on record.
    last_exchange: Option<Exchange>,
    /// What the handler logged during the last operation.
    log: CappedLog,
}

impl<'s> Session<'s> {
    /// A session in a new stack, in the manner of `cfn test`.
    pub fn new(setup: &'s Setup<'s>, inputs: &'s Inputs, findings: &'s mut Findings) -> Self {
        let schema = setup.resource.schema();
        for properties in [&inputs.create, &inputs.update, &inputs.written_update] {
            findings.secrets.add_write_only(schema, properties);
        }
        Self {
            schema,
            inputs,
            manner: Manner::CfnTest,
            restarts_before_callbacks: false,
            callbacks: 0,
            named_in_progress: BTreeSet::new(),
            warnings: Vec::new(),
            setup,
            resource: setup.resource,
            findings,
            ledger: Ledger::new(schema),
            interrupted: setup.interrupted.clone(),
            stack_id: setup.settings.new_stack_id("contract-test"),
            last_call: None,
            last_exchange: None,
            log: CappedLog::default(),
        }
    }

    pub fn provider(&self) -> &Provider {
        self.setup.resource.provider()
    }

    pub fn handler(&self) -> &Handler {
        self.setup.resource.handler()
    }

    /// Whether the schema accepts these properties as input.
    pub fn is_valid(&self, properties: &Value) -> bool {
        self.setup.validator.check(self.schema, &mut properties.clone()).is_empty()
    }
}
