//! Holds a handler function's answer to the contract, and makes an [`Outcome`] of it.
//!
//! A success has the primary identifier and no write-only value, and UPDATE cannot change the identifier.
//! An answer that breaks a rule becomes an error that says it is the handler's bug.

use std::mem::{Discriminant, discriminant};

use cfn_schema::Schema;
use serde::Serialize;
use serde_json::Value;

use super::action::Action;
use super::callback::{Callback, Progress};
use super::model::{encode, missing_parts};
use super::model_text::ModelText;
use super::outcome::Outcome;
use super::steps::{Pause, Run};
use crate::{Error, ErrorCode, NoState, Page, ProgressEvent, Result, ResultExt};

/// What must be remembered of a request to judge its answer. `S` is the handler's state between calls.
pub(super) struct Output<S = NoState> {
    action: Action,
    schema: &'static Schema,
    progress: Progress,
    /// The variant of the state with which the call began. A back-off goes on while it stays the same.
    step: Option<Discriminant<S>>,
    /// That state as JSON.
    state_text: Option<String>,
    /// A model with the identifier that must not change: that of UPDATE, or the one that CREATE's steps gave.
    identifier: Option<Value>,
    run: Run,
}

impl<S: Serialize> Output<S> {
    /// For the first call of an operation.
    pub fn new(action: Action, schema: &'static Schema, run: Run) -> Self {
        Self {
            action,
            schema,
            progress: Progress::first(),
            step: None,
            state_text: None,
            identifier: None,
            run,
        }
    }

    /// For a call that may follow others.
    pub fn after(self, callback: &Callback<S>) -> Self {
        let step = callback.state.as_ref().map(discriminant);
        Self { progress: callback.progress, step, state_text: callback.state_text.clone(), ..self }
    }

    /// Demands that the answer keep the identifier that `model` has.
    pub fn keeping_identifier_of(self, model: &Value) -> Self {
        Self { identifier: self.schema.identifier_model(model), ..self }
    }

    /// The outcome of CREATE, READ or UPDATE.
    pub fn model<M: Serialize>(mut self, answer: Result<ProgressEvent<M, S>>) -> Result<Outcome> {
        let answer = answer.map_err(|error| self.run.review(error));
        if let Some(pause) = self.run.take_pause() {
            return Ok(self.paused(pause));
        }
        let event = answer?;
        let given_by_steps = self.run.identifier();
        let is_identified_by_steps = given_by_steps.is_some();
        self.identifier = given_by_steps.or(self.identifier);
        if event.state.is_some() {
            let model = encode(&event.output)?;
            return self.again(event, model);
        }
        let model = ModelText::of(&event.output)?.edit(self.schema, |mut concerned| {
            if is_identified_by_steps {
                self.keep_identifier(&mut concerned)?;
            }
            self.finished(concerned)
        })?;
        Ok(Outcome::Done { model: Some(model), message: event.message })
    }

    /// The outcome of DELETE. Its function returns no model, so the next call gets the request's `model`.
    pub fn deletion(self, answer: Result<ProgressEvent<(), S>>, model: Value) -> Result<Outcome> {
        let answer = answer.map_err(|error| self.run.review(error));
        if let Some(pause) = self.run.take_pause() {
            return Ok(self.paused(pause));
        }
        let event = answer?;
        if event.state.is_some() {
            return self.again(event, model);
        }
        Ok(Outcome::Done { model: None, message: event.message })
    }

    /// The outcome of LIST.
    pub fn page<M: Serialize>(self, event: ProgressEvent<Page<M>>) -> Result<Outcome> {
        let Page { models, next_token } = event.output;
        let models = models.iter().map(|model| self.finished(encode(model)?)).collect::<Result<_>>()?;
        Ok(Outcome::Page { models, next_token, message: event.message })
    }

    /// Checks the model of a success, and removes its write-only values.
    fn finished(&self, mut model: Value) -> Result<Value> {
        let Self { action, schema, .. } = self;
        if !schema.missing_identifier(&model).is_empty() {
            let missing = missing_parts(schema, &model);
            return Err(Error::internal(format!(
                "{action} succeeded without the identifier {missing}; this is the handler's bug"
            )));
        }
        self.keep_identifier(&mut model)?;
        schema.strip_write_only(&mut model);
        Ok(model)
    }

    /// Refuses a model in which the function has changed the identifier, and puts back any part that it left out.
    fn keep_identifier(&self, model: &mut Value) -> Result<()> {
        let Self { action, schema, .. } = self;
        let Some(before) = &self.identifier else { return Ok(()) };
        for path in schema.missing_identifier(model) {
            path.set(model, path.get(before).cloned().unwrap_or_default());
        }
        match schema.primary_identifier.iter().find(|path| schema.differs_at(path, before, model)) {
            Some(path) => Err(Error::internal(format!(
                "{action} changed the identifier {path}; this is the handler's bug"
            ))),
            None => Ok(()),
        }
    }

    /// Asks for another call on behalf of the steps, whatever the function has returned.
    fn paused(self, Pause { model, delay_seconds, message }: Pause) -> Outcome {
        let context = self.progress.seal(self.state_text, self.run.to_text());
        Outcome::Again { model, context, delay_seconds, message: Some(message) }
    }

    /// Asks for another call. Write-only values stay in `model`, because it is that call's input.
    fn again<T>(self, event: ProgressEvent<T, S>, mut model: Value) -> Result<Outcome> {
        // The next call takes its identifier from this model, so a change must be caught before it.
        self.keep_identifier(&mut model)?;
        if !self.schema.is_identified(&model) {
            // Only a warning: a failure here would leave behind whatever has been made so far.
            let action = self.action;
            let missing = missing_parts(self.schema, &model);
            tracing::warn!(
                "{action} is in progress without the identifier {missing}, so a rollback could not delete the resource"
            );
        }
        match self.seal(&event) {
            Ok((context, delay_seconds)) => {
                Ok(Outcome::Again { model, context, delay_seconds, message: event.message })
            }
            // Something may have been made already, and a rollback needs the model to delete it.
            Err(error) => Err(error.with_attachment(Some(model))),
        }
    }

    /// The next call's context, and the seconds until it.
    fn seal<T>(&self, event: &ProgressEvent<T, S>) -> Result<(Value, u64)> {
        let state = serde_json::to_string(&event.state).or_fail(
            ErrorCode::InternalFailure,
            "The callback state cannot be serialised; this is the handler's bug",
        )?;
        let is_same_step = event.state.as_ref().map(discriminant) == self.step;
        let mut progress = self.progress;
        let delay_seconds = progress.delay(event.pace, is_same_step, event.message.as_deref())?;
        Ok((progress.seal(Some(state), self.run.to_text()), delay_seconds))
    }
}
