//! A handler's answer, as CloudFormation reads it.
//!
//! Only the status is checked here. Every other key is read leniently, and counts as absent if it has the
//! wrong type, so that a faulty answer can still be shown and judged by the contract suite.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use cfn_schema::{MASK, Schema, Secrets};
use serde_json::Value;

use crate::{ErrorCode, Fault};

/// The `status` of a progress event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// `SUCCESS`.
    Success,
    /// `FAILED`.
    Failed,
    /// `IN_PROGRESS`.
    InProgress,
}

impl Status {
    fn as_str(self) -> &'static str {
        match self {
            Self::Success => "SUCCESS",
            Self::Failed => "FAILED",
            Self::InProgress => "IN_PROGRESS",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A progress event. Only its status is known to be well formed.
///
/// ```
/// use cfn_local::{Event, Status};
///
/// let event = Event::parse(br#"{ "status": "FAILED", "errorCode": "Throttling", "message": "slow down" }"#)?;
/// assert_eq!(event.status(), Status::Failed);
/// assert!(event.is_retriable());
/// assert_eq!(event.to_string(), "FAILED (Throttling): slow down");
/// # Ok::<(), cfn_local::Fault>(())
/// ```
#[derive(Clone, Debug)]
pub struct Event {
    status: Status,
    json: Value,
    /// The secrets of the call that it answers, for [`Event::masked`].
    secrets: Arc<Secrets>,
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json
    }
}

impl Event {
    /// Reads the body of a response.
    pub fn parse(body: &[u8]) -> Result<Self, Fault> {
        let json: Value =
            serde_json::from_slice(body).map_err(|error| Fault::Malformed(error.to_string()))?;
        let known = [Status::Success, Status::Failed, Status::InProgress];
        match known.into_iter().find(|status| json["status"] == status.as_str()) {
            Some(status) => Ok(Self { status, json, secrets: Arc::default() }),
            None => Err(Fault::Malformed("its `status` is not SUCCESS, FAILED or IN_PROGRESS".into())),
        }
    }

    /// Masks the message, and keeps the secrets for the rest. The models stay as they are, since the next
    /// request is made from them.
    pub(crate) fn with_secrets(mut self, secrets: Arc<Secrets>) -> Self {
        if let Some(message) = self.json.get_mut("message") {
            *message = secrets.mask_value(message);
        }

        // A careless handler puts the text of an error in `errorCode`, so that is masked too. A single word is
        // spared: it may be a real code, which must stay readable even if a secret happens to be part of it.
        let is_word =
            self.error_code().is_some_and(|code| code.bytes().all(|byte| byte.is_ascii_alphabetic()));
        if !is_word && let Some(code) = self.json.get_mut("errorCode") {
            *code = secrets.mask_value(code);
        }
        Self { secrets, ..self }
    }

    /// `status`.
    pub fn status(&self) -> Status {
        self.status
    }

    /// `errorCode` as the handler wrote it, which may be any text.
    pub fn error_code(&self) -> Option<&str> {
        self.json["errorCode"].as_str()
    }

    /// `errorCode`, whatever the status, if it is one of the protocol's codes.
    pub fn code(&self) -> Option<ErrorCode> {
        ErrorCode::from_wire(self.error_code()?)
    }

    /// Whether the status is FAILED and the error code is this one.
    pub fn failed_with(&self, code: ErrorCode) -> bool {
        self.status == Status::Failed && self.code() == Some(code)
    }

    /// Whether this is a failure that CloudFormation would try again.
    pub fn is_retriable(&self) -> bool {
        self.status == Status::Failed && self.code().is_some_and(ErrorCode::is_retriable)
    }

    /// Whether this is a failure that turns a request down, rather than one that may strike half way.
    ///
    /// As the first answer to a CREATE, it means that nothing was made.
    pub fn is_refusal(&self) -> bool {
        self.status == Status::Failed && self.code().is_some_and(ErrorCode::is_refusal)
    }

    /// `message`, unless it is empty.
    pub fn message(&self) -> Option<&str> {
        self.json["message"].as_str().filter(|message| !message.is_empty())
    }

    /// `resourceModel`.
    pub fn model(&self) -> Option<&Value> {
        self.json.get("resourceModel").filter(|model| !model.is_null())
    }

    /// `resourceModels`.
    pub fn models(&self) -> &[Value] {
        self.json["resourceModels"].as_array().map_or(&[], Vec::as_slice)
    }

    /// `resourceModel`, and then each of `resourceModels`.
    pub(crate) fn all_models(&self) -> impl Iterator<Item = &Value> {
        self.model().into_iter().chain(self.models())
    }

    /// `nextToken`.
    pub fn next_token(&self) -> Option<&str> {
        self.json["nextToken"].as_str()
    }

    /// `callbackContext`.
    pub fn callback_context(&self) -> Option<&Value> {
        self.json.get("callbackContext").filter(|context| !context.is_null())
    }

    /// `callbackDelaySeconds`.
    pub fn callback_delay(&self) -> Duration {
        Duration::from_secs(self.json["callbackDelaySeconds"].as_u64().unwrap_or(0))
    }

    /// The whole event.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The event to show to people, without write-only values and without the secrets of its call.
    pub fn masked(&self, schema: &Schema) -> Value {
        let entries = self.json.as_object().into_iter().flatten();
        entries.map(|(key, value)| (key, self.masked_entry(schema, key, value))).collect()
    }

    fn masked_entry(&self, schema: &Schema, key: &str, value: &Value) -> Value {
        match (key, value) {
            (_, Value::Null) | ("status", _) | ("callbackDelaySeconds", Value::Number(_)) => value.clone(),
            // `with_secrets` has masked these.
            ("errorCode" | "message", _) => value.clone(),
            // No schema says which parts of a context are secret, so all of it is hidden.
            ("callbackContext", _) => MASK.into(),
            ("resourceModel", _) => self.secrets.mask_model(schema, value),
            ("resourceModels", Value::Array(models)) => {
                models.iter().map(|model| self.secrets.mask_model(schema, model)).collect()
            }
            _ => self.secrets.mask_value(value),
        }
    }
}

impl fmt::Display for Event {
    /// The status, with the error code and the message if there are any.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.status)?;
        if let Some(code) = self.error_code() {
            write!(f, " ({code})")?;
        }
        if let Some(message) = self.message() {
            write!(f, ": {message}")?;
        }
        Ok(())
    }
}
