//! Holds a handler's answer to the contract, and puts it on the wire.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use cfn_schema::{OnViolation, Schema};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::{Answer, Input};
use crate::callback::Progress;
use crate::logs::{self, Journal};
use crate::wire::{Action, Response, Status};
use crate::{Error, ErrorCode, Page, ProgressEvent, Result, ResultExt};

/// Lambda takes 6 MiB and a little more.
const MAX_RESPONSE_BYTES: usize = 6 << 20;
const MAX_MESSAGE_BYTES: usize = 4096;

pub(super) struct Output {
    action: Action,
    schema: &'static Schema,
    progress: Progress,
    /// For UPDATE, a model with the identifier that must not change.
    identifier: Option<Value>,
}

pub(super) fn missing_parts(schema: &Schema, model: &Value) -> String {
    schema.missing_identifier(model).iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ")
}

impl Output {
    pub fn new(input: &Input, progress: Progress, identifier: Option<Value>) -> Self {
        Self { action: input.action, schema: input.schema(), progress, identifier }
    }

    pub fn model<M: Serialize, S: Serialize>(
        self,
        event: ProgressEvent<M, S>,
        step: Option<Discriminant<S>>,
    ) -> Result<Response> {
        let model = encode(&event.output)?;
        if event.state.is_some() {
            return self.in_progress(event, step, model);
        }
        Ok(Response {
            resource_model: Some(self.finished(model)?),
            message: event.message,
            ..Response::new(Status::Success)
        })
    }

    pub fn deletion<S: Serialize>(
        self,
        event: ProgressEvent<(), S>,
        step: Option<Discriminant<S>>,
        model: Value,
    ) -> Result<Response> {
        if event.state.is_some() {
            return self.in_progress(event, step, model);
        }
        Ok(Response { message: event.message, ..Response::new(Status::Success) })
    }

    pub fn page<M: Serialize>(self, event: ProgressEvent<Page<M>>) -> Result<Response> {
        let Page { models, next_token } = event.output;
        let models = models.iter().map(|model| self.finished(encode(model)?)).collect::<Result<_>>()?;
        Ok(Response {
            resource_models: Some(models),
            next_token,
            message: event.message,
            ..Response::new(Status::Success)
        })
    }

    fn finished(&self, mut model: Value) -> Result<Value> {
        let (action, schema) = (self.action, self.schema);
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

    /// Refuses a model in which UPDATE has changed the identifier, and puts back any part that it left out.
    fn keep_identifier(&self, model: &mut Value) -> Result<()> {
        let Some(before) = &self.identifier else { return Ok(()) };
        for path in self.schema.missing_identifier(model) {
            path.set(model, path.get(before).cloned().unwrap_or_default());
        }
        match self.schema.primary_identifier.iter().find(|path| self.schema.differs_at(path, before, model)) {
            Some(path) => Err(Error::internal(format!(
                "{} changed the identifier {path}; this is the handler's bug",
                self.action
            ))),
            None => Ok(()),
        }
    }

    /// Write-only values stay for now: this model is the next call's input.
    fn in_progress<T, S: Serialize>(
        self,
        event: ProgressEvent<T, S>,
        step: Option<Discriminant<S>>,
        mut model: Value,
    ) -> Result<Response> {
        // The next call takes its identifier from this model, and could not tell that it is another.
        self.keep_identifier(&mut model)?;
        if !self.schema.is_identified(&model) {
            // Failing would orphan what has been made.
            let (action, missing) = (self.action, missing_parts(self.schema, &model));
            tracing::warn!(
                "{action} is in progress without the identifier {missing}, so a rollback could not delete the resource"
            );
        }
        let context = "The callback state cannot be serialised; this is the handler's bug";
        let state = serde_json::to_string(&event.state).or_fail(ErrorCode::InternalFailure, context);
        let is_same_step = event.state.as_ref().map(discriminant) == step;
        match state
            .and_then(|state| self.progress.seal(&state, event.pace, is_same_step, event.message.as_deref()))
        {
            Ok((context, delay)) => Ok(Response {
                resource_model: Some(model),
                callback_context: Some(context),
                callback_delay_seconds: Some(delay),
                message: event.message,
                ..Response::new(Status::InProgress)
            }),
            Err(mut error) => {
                *error.model_mut() = Some(model);
                Err(error)
            }
        }
    }
}

fn encode(model: &impl Serialize) -> Result<Value> {
    serde_json::to_value(model).or_fail(ErrorCode::InternalFailure, "The model cannot be serialised")
}

/// Logs the outcome and serialises it. `half_made` is the model for a failure that has none of its own.
pub(super) fn finish(
    name: &str,
    outcome: Result<Response>,
    half_made: Option<Value>,
    schema: &Schema,
    journal: &Arc<Journal>,
) -> Answer {
    let mut response = outcome.unwrap_or_else(|error| failure(name, error, half_made, schema));
    let mut json = serialise(&mut response, journal);
    if json.get().len() > MAX_RESPONSE_BYTES {
        let advice = "Return fewer models a page, or keep less in the model and the state";
        let message = format!(
            "The response is too large: {} bytes, where Lambda takes 6 MB. {advice}",
            json.get().len()
        );
        let identifier = response.resource_model.and_then(|model| schema.identifier_model(&model));
        let identifier = identifier.filter(|model| model.to_string().len() < MAX_RESPONSE_BYTES / 2);
        response = failure(name, Error::internal(message), identifier, schema);
        json = serialise(&mut response, journal);
    }
    match response.callback_delay_seconds {
        Some(delay) => tracing::info!("{name} is in progress, next call in {delay} s"),
        None if response.status == Status::Success => tracing::info!("{name} succeeded"),
        None => {}
    }
    Answer { json, error_code: response.error_code }
}

fn failure(name: &str, mut error: Error, half_made: Option<Value>, schema: &Schema) -> Response {
    let explanation = format!("{error:?}");
    tracing::error!("{name} failed with {explanation}");
    // A slow CloudWatch may take only the last few lines, which must still say how the call ended.
    if explanation.len() > MAX_MESSAGE_BYTES {
        tracing::error!("{name} failed with {}; the line before has the cause", error.code());
    }
    let mut model = error.model_mut().take().or(half_made);
    if let Some(model) = &mut model {
        schema.recast(schema.model, model, OnViolation::Drop);
        schema.strip_write_only(model);
    }
    let message = match error.message().trim() {
        "" => format!("{name} failed with {}, and the handler gave no reason", error.code()),
        _ => error.message().into(),
    };
    Response {
        error_code: Some(error.code()),
        message: Some(message),
        resource_model: model,
        ..Response::new(Status::Failed)
    }
}

fn serialise(response: &mut Response, journal: &Arc<Journal>) -> Box<RawValue> {
    // Masked before it is cut, or half a secret could be left.
    response.message = response.message.take().filter(|message| !message.is_empty()).map(|message| {
        let message = logs::mask(journal, message);
        match message.len() {
            0..=MAX_MESSAGE_BYTES => message,
            _ => format!("{}...", &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES - 3)]),
        }
    });
    to_raw_value(response).unwrap_or_default()
}
