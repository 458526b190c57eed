//! A handler's answer, as CloudFormation reads it.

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
#[derive(Clone, Debug)]
pub struct Event {
    status: Status,
    json: Value,
    /// Those of the call that it answers.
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

    /// Masks the message now. The models are the next request's input, and are masked only to be shown.
    pub(crate) fn knowing(mut self, secrets: Arc<Secrets>) -> Self {
        if let Some(message) = self.json.get_mut("message") {
            *message = secrets.mask_value(message);
        }
        // A careless handler puts the text of an error here. A true code is a word, and must stay as it is.
        let is_word =
            self.error_code().is_some_and(|code| code.bytes().all(|byte| byte.is_ascii_alphabetic()));
        if let Some(code) = self.json.get_mut("errorCode").filter(|_| !is_word) {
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
        let mask_model = |model| self.secrets.mask_model(schema, model);
        let mask = |key: &str, value| match (key, value) {
            ("status" | "errorCode" | "message", _) | (_, &Value::Null) => value.clone(),
            ("callbackDelaySeconds", Value::Number(_)) => value.clone(),
            // Nothing says what a handler keeps in there.
            ("callbackContext", _) => MASK.into(),
            ("resourceModel", _) => mask_model(value),
            ("resourceModels", Value::Array(models)) => models.iter().map(mask_model).collect(),
            _ => self.secrets.mask_value(value),
        };
        self.json.as_object().into_iter().flatten().map(|(key, value)| (key, mask(key, value))).collect()
    }
}

impl fmt::Display for Event {
    /// The status, with the error code and the message if there are any.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.status)?;
        self.error_code().map_or(Ok(()), |code| write!(f, " ({code})"))?;
        self.message().map_or(Ok(()), |message| write!(f, ": {message}"))
    }
}
