//! Writes an [`Outcome`] as a ProgressEvent, with its message masked and within Lambda's limit on size.
//!
//! `docs/schemas/progress-event.json` is derived from the types here, so their doc comments are published.

use cfn_schema::Schema;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::resource::model_text::ModelText;
use crate::resource::outcome::Outcome;
use crate::runtime::{Invocation, Response};
use crate::{Error, ErrorCode};

/// Lambda takes 6 MiB and a little more.
const MAX_RESPONSE_BYTES: usize = 6 << 20;

/// Where an operation stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Status"))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum EventStatus {
    Success,
    Failed,
    InProgress,
}

/// A handler's answer. A key that does not apply is left out, never null.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "ProgressEvent"))]
#[cfg_attr(test, schemars(transform = rules_by_status))]
#[serde(rename_all = "camelCase")]
pub(super) struct Event {
    status: EventStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "ErrorCode"))]
    error_code: Option<ErrorCode>,
    /// Shown in the stack's events.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "String"))]
    message: Option<String>,
    /// With IN_PROGRESS, the next call's properties. Otherwise the resource, without write-only values.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "serde_json::Map<String, Value>"))]
    resource_model: Option<Value>,
    /// In place of `resource_model`, for a model that is text already.
    #[serde(skip)]
    model_text: Option<ModelText>,
    /// One page of LIST.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Vec<serde_json::Map<String, Value>>"))]
    resource_models: Option<Vec<Value>>,
    /// Asks for the next page of LIST. Left out on the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "String", length(min = 1)))]
    next_token: Option<String>,
    /// Comes back with the next call.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "serde_json::Map<String, Value>"))]
    callback_context: Option<Value>,
    /// The least time until the next call.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "u64"))]
    callback_delay_seconds: Option<u64>,
}

impl Event {
    fn of(outcome: Outcome, invocation: &Invocation) -> Self {
        let for_user = |message: Option<String>| {
            let message = message.filter(|message| !message.is_empty())?;
            Some(invocation.message_for_user(message))
        };
        match outcome {
            Outcome::Done { model, message } => {
                Self { model_text: model, ..Self::new(EventStatus::Success, for_user(message)) }
            }
            Outcome::Page { models, next_token, message } => Self {
                resource_models: Some(models),
                next_token,
                ..Self::new(EventStatus::Success, for_user(message))
            },
            Outcome::Again { model, context, delay_seconds, message } => Self {
                resource_model: Some(model),
                callback_context: Some(context),
                callback_delay_seconds: Some(delay_seconds),
                ..Self::new(EventStatus::InProgress, for_user(message))
            },
            Outcome::Failed { code, message, model } => Self {
                error_code: Some(code),
                resource_model: model,
                ..Self::new(EventStatus::Failed, Some(message))
            },
        }
    }

    fn new(status: EventStatus, message: Option<String>) -> Self {
        Self {
            status,
            error_code: None,
            message,
            resource_model: None,
            model_text: None,
            resource_models: None,
            next_token: None,
            callback_context: None,
            callback_delay_seconds: None,
        }
    }

    fn to_json(&self) -> Box<RawValue> {
        let Some(model) = &self.model_text else { return serialise(self) };
        // Given to serde as a raw value, the model would be parsed once more.
        let rest = serialise(self);
        let unclosed = rest.get().strip_suffix('}').unwrap_or_default();
        RawValue::from_string([unclosed, r#","resourceModel":"#, &model.to_json(), "}"].concat())
            .unwrap_or_default()
    }
}

/// Serialises an outcome, and logs how the call ended. One that is too large for Lambda becomes a failure.
pub(super) fn write(outcome: Outcome, schema: &Schema, invocation: &Invocation) -> Response {
    let mut event = Event::of(outcome, invocation);
    let mut json = event.to_json();
    let size = json.get().len();
    if size > MAX_RESPONSE_BYTES {
        let model = event.resource_model.or_else(|| Some(event.model_text?.to_value()));
        let failed = too_large(size, model, schema, invocation);
        event = Event::of(failed, invocation);
        json = event.to_json();
    }
    // A failure is in the log already, with its causes.
    let name = invocation.name();
    if let Some(delay) = event.callback_delay_seconds {
        tracing::info!("{name} is in progress, next call in {delay} s");
    } else if event.status == EventStatus::Success {
        tracing::info!("{name} succeeded");
    }
    Response { body: Ok(json), error_code: event.error_code }
}

/// A FAILED event that takes nothing from the request, and so needs no masking.
pub(super) fn internal_failure(message: &str) -> Box<RawValue> {
    let code = ErrorCode::InternalFailure;
    serialise(&json!({ "status": EventStatus::Failed, "errorCode": code, "message": message }))
}

/// The failure that replaces a response of `size` bytes. It keeps the identifier of that one's `model`
/// for a rollback, unless the identifier is itself what is too large.
fn too_large(size: usize, model: Option<Value>, schema: &Schema, invocation: &Invocation) -> Outcome {
    let advice = "Return fewer models a page, or keep less in the model and the state";
    let message = format!("The response is too large: {size} bytes, where Lambda takes 6 MB. {advice}");
    let identifier = model.and_then(|model| schema.identifier_model(&model));
    let identifier = identifier.filter(|model| model.to_string().len() < MAX_RESPONSE_BYTES / 2);
    Outcome::failed(invocation.fail(Error::internal(message)), identifier, schema)
}

fn serialise(event: &impl Serialize) -> Box<RawValue> {
    // An event holds only text, integers and JSON values, none of which can fail to serialise.
    to_raw_value(event).unwrap_or_default()
}

/// Adds to the published schema which keys each status requires and forbids.
#[cfg(test)]
fn rules_by_status(schema: &mut schemars::Schema) {
    let rule = |status: &str, required: &[&str], properties: Value| {
        json!({
            "if": { "properties": { "status": { "const": status } } },
            "then": { "required": required, "properties": properties },
        })
    };
    let no_delay = json!({ "const": 0 });
    let rules = json!([
        rule("SUCCESS", &[], json!({ "errorCode": false, "callbackDelaySeconds": no_delay })),
        rule(
            "FAILED",
            &["errorCode", "message"],
            json!({ "message": { "minLength": 1 }, "callbackDelaySeconds": no_delay })
        ),
        rule(
            "IN_PROGRESS",
            &["resourceModel"],
            json!({ "errorCode": false, "nextToken": false, "resourceModels": false })
        ),
    ]);
    schema.insert("allOf".into(), rules);
}
