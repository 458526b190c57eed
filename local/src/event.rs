//! A handler's answer, as CloudFormation reads it.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::Fault;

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
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    status: Status,
    json: Value,
}

impl Event {
    /// Reads the body of a response.
    pub fn parse(body: &[u8]) -> Result<Self, Fault> {
        let json: Value =
            serde_json::from_slice(body).map_err(|error| Fault::Malformed(error.to_string()))?;
        let known = [Status::Success, Status::Failed, Status::InProgress];
        match known.into_iter().find(|status| json["status"] == status.as_str()) {
            Some(status) => Ok(Self { status, json }),
            None => Err(Fault::Malformed("its `status` is not SUCCESS, FAILED or IN_PROGRESS".into())),
        }
    }

    pub(crate) fn with_masked_message(mut self, secrets: &cfn_schema::Secrets) -> Self {
        if let Some(Value::String(message)) = self.json.get_mut("message") {
            *message = secrets.mask(std::mem::take(message));
        }
        self
    }

    /// `status`.
    pub fn status(&self) -> Status {
        self.status
    }

    /// `errorCode`.
    pub fn error_code(&self) -> Option<&str> {
        self.json["errorCode"].as_str()
    }

    /// Whether this is a failure that CloudFormation would try again.
    pub fn is_retriable(&self) -> bool {
        let retriable = ["NetworkFailure", "ResourceConflict", "ServiceInternalError", "Throttling"];
        self.status == Status::Failed && self.error_code().is_some_and(|code| retriable.contains(&code))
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

    /// The event to show to people, with the write-only values of `schema` masked.
    pub fn masked(&self, schema: &cfn_schema::Schema) -> Value {
        let mut json = self.json.clone();
        if let Some(model) = self.model() {
            json["resourceModel"] = schema.masked(model);
        }
        if !self.models().is_empty() {
            json["resourceModels"] = self.models().iter().map(|model| schema.masked(model)).collect();
        }
        // Nothing says what a handler keeps in there.
        if self.callback_context().is_some() {
            json["callbackContext"] = cfn_schema::MASK.into();
        }
        json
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
