//! What the steps of one call share with the router: their record, the identifier and the wish to pause.
//!
//! A pause is noted here and not only in its error, so it holds even if the function wraps or drops that error.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cfn_schema::Schema;
use serde_json::Value;

use super::RETRY_TIME;
use super::record::Record;
use crate::clock::whole_seconds;
use crate::resource::action::Action;
use crate::resource::model::copy_identifier;
use crate::runtime::Invocation;
use crate::{Error, ErrorCode};

/// The steps of one call. A clone shares them.
#[derive(Clone)]
pub(in crate::resource) struct Run {
    schema: &'static Schema,
    invocation: Invocation,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub(super) struct State {
    pub record: Record,
    /// The names that have given their result in this call.
    pub passed: BTreeSet<String>,
    /// Whether any step has done more than give a kept result.
    pub has_worked: bool,
    /// Whether an answer may name the resource. In CREATE, it may once the resource is known to be ours.
    pub is_ours: bool,
    /// Whether a step has finished in this call, and so is saved only if the call ends with IN_PROGRESS.
    pub has_unsaved_result: bool,
    /// Whether a step has spent all its retries.
    pub has_given_up: bool,
    /// Whether the identifier was given after a finished step, which has then made the resource.
    pub is_made: bool,
    /// Whether this call or an earlier one has used steps.
    is_used: bool,
    /// The properties of the next call: those of this one.
    model: Value,
    /// A model with nothing but the identifier that this call's steps have given.
    identifier: Option<Value>,
    pause: Option<(u64, String)>,
}

/// Why and how the steps ask for another call.
pub(in crate::resource) struct Pause {
    pub model: Value,
    pub delay_seconds: u64,
    pub message: String,
}

impl Run {
    /// The steps of an operation that has none yet.
    pub fn new(action: Action, schema: &'static Schema, invocation: Invocation) -> Self {
        let state = State { is_ours: action != Action::Create, ..State::default() };
        Self { schema, invocation, state: Arc::new(Mutex::new(state)) }
    }

    /// Goes on from an earlier call. If its answer withheld the identifier, this puts it back in `properties`.
    pub fn resume(&self, record: Option<Record>, properties: &mut Value) {
        let mut state = self.state();
        state.is_used = record.is_some();
        state.record = record.unwrap_or_default();
        match state.record.withheld.take() {
            Some(identifier) => copy_identifier(self.schema, &identifier, properties),
            // The earlier answer has named the resource, whether or not it came from steps.
            None => state.is_ours |= self.schema.missing_identifier(properties).is_empty(),
        }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that the function uses steps, and the properties with which it was called.
    pub(super) fn begin(&self, model: Value) {
        let mut state = self.state();
        state.is_used = true;
        state.model = model;
    }

    /// Has every answer from now on name the resource of `model`. Without a whole identifier it does nothing.
    pub(super) fn identify(&self, model: &Value) {
        let Some(identifier) = self.schema.identifier_model(model) else {
            tracing::warn!("The steps were given an identifier with an empty part, which names no resource");
            return;
        };
        self.invocation.attach_to_failure(identifier.clone());
        let mut state = self.state();
        state.identifier = Some(identifier);
        state.is_ours = true;
    }

    /// A model with nothing but the identifier that this call's steps have given.
    pub fn identifier(&self) -> Option<Value> {
        self.state().identifier.clone()
    }

    /// Ends this call with IN_PROGRESS. The error is for `?`.
    pub(super) fn pause(&self, delay_seconds: u64, message: String) -> Error {
        self.state().pause = Some((delay_seconds, message));
        Error::pause()
    }

    pub(super) fn is_paused(&self) -> bool {
        self.state().pause.is_some()
    }

    /// What the steps make of an error with which their function has ended. They may pause over it.
    pub fn review(&self, error: Error) -> Error {
        let state = self.state();
        let is_made = state.is_made;
        let would_lose_a_step = state.has_unsaved_result && !state.has_given_up && state.pause.is_none();
        drop(state);

        // From CREATE, this code says that the resource is somebody else's, and the rollback would leave it.
        if is_made && error.code() == ErrorCode::AlreadyExists {
            return error.with_code(ErrorCode::GeneralServiceException);
        }
        // CloudFormation may repeat a call that fails so, with the record from before that step.
        if would_lose_a_step && error.code().is_retriable() {
            tracing::warn!("The steps are saved, and go on after {error:?}");
            let delay = error.retry_after().unwrap_or_default().clamp(Duration::from_secs(1), RETRY_TIME);
            return self.pause(whole_seconds(delay), format!("The steps go on after: {error}"));
        }
        error
    }

    /// The pause that a step has asked for, if one has. Call it once, and before [`to_text`](Self::to_text).
    pub fn take_pause(&self) -> Option<Pause> {
        let mut state = self.state();
        let (delay_seconds, message) = state.pause.take()?;
        let mut model = state.model.take();
        if let Some(identifier) = &state.identifier {
            copy_identifier(self.schema, identifier, &mut model);
        } else if !state.is_ours {
            // A rollback deletes whatever an answer has named, and the name may be somebody else's.
            state.record.withheld = self.remove_identifier(&mut model);
        }
        Some(Pause { model, delay_seconds, message })
    }

    /// The record for the next call; `None` for an operation without steps.
    pub fn to_text(&self) -> Option<String> {
        let state = self.state();
        state.is_used.then(|| state.record.to_text())
    }

    /// Takes the identifier out of `model`, if it is whole.
    fn remove_identifier(&self, model: &mut Value) -> Option<Value> {
        let identifier = self.schema.identifier_model(model)?;
        for path in &self.schema.primary_identifier {
            path.remove(model);
        }
        Some(identifier)
    }
}
