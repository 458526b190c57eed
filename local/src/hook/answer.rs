//! What a hook has answered, with its secrets masked.

use std::fmt;
use std::time::Duration;

use cfn_schema::{MASK, Secrets};
use serde_json::Value;

use crate::{Fault, Status};

/// The answer to one call. It displays as its status, its error code and its message.
#[derive(Clone)]
pub struct Answer {
    status: Status,
    shown: Value,
    /// As it was sent, for the next call.
    pub(super) callback_context: Value,
}

impl Answer {
    pub(super) fn parse(body: &[u8], secrets: &Secrets) -> Result<Self, Fault> {
        let mut shown: Value = serde_json::from_slice(body)
            .map_err(|error| Fault::Malformed(format!("it is not JSON ({error})")))?;
        let status = match shown["hookStatus"].as_str() {
            // AWS's Python library can send the second, which its guide does not mention.
            Some("SUCCESS" | "CHANGE_SET_SUCCESS_SKIP_STACK_HOOK") => Status::Success,
            Some("FAILED") => Status::Failed,
            Some("IN_PROGRESS") => Status::InProgress,
            _ => {
                return Err(Fault::Malformed(
                    "its `hookStatus` is not SUCCESS, FAILED or IN_PROGRESS".into(),
                ));
            }
        };

        let mut callback_context = Value::Null;
        for (key, value) in shown.as_object_mut().into_iter().flatten() {
            match key.as_str() {
                "hookStatus" | "errorCode" | "clientRequestToken" | "callbackDelaySeconds" => {}
                // No schema says which parts of it are secret.
                "callbackContext" if !value.is_null() => {
                    callback_context = std::mem::replace(value, MASK.into())
                }
                "annotations" if value.is_array() => mask_annotations(value, secrets),
                _ => *value = secrets.mask_value(value),
            }
        }
        Ok(Self { status, shown, callback_context })
    }

    /// The `hookStatus`.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether the hook has judged its target and found fault with it. Any other failure is the hook's own.
    pub fn is_non_compliant(&self) -> bool {
        self.status == Status::Failed && self.error_code() == Some("NonCompliant")
    }

    /// The `errorCode`.
    pub fn error_code(&self) -> Option<&str> {
        self.shown["errorCode"].as_str()
    }

    /// The `message`.
    pub fn message(&self) -> Option<&str> {
        self.shown["message"].as_str()
    }

    /// The `annotations`, as the hook has written them.
    pub fn annotations(&self) -> &[Value] {
        self.shown["annotations"].as_array().map_or(&[], Vec::as_slice)
    }

    /// The time until the next call.
    pub fn callback_delay(&self) -> Duration {
        Duration::from_secs(self.shown["callbackDelaySeconds"].as_u64().unwrap_or_default())
    }

    /// The whole answer, with the callback context hidden.
    pub fn json(&self) -> &Value {
        &self.shown
    }
}

/// Their keys and their listed values are the protocol's, and stay readable whatever a secret is.
fn mask_annotations(annotations: &mut Value, secrets: &Secrets) {
    for annotation in annotations.as_array_mut().into_iter().flatten() {
        let Some(entries) = annotation.as_object_mut() else {
            *annotation = secrets.mask_value(annotation);
            continue;
        };
        for (_, value) in
            entries.iter_mut().filter(|(key, _)| !["status", "severityLevel"].contains(&key.as_str()))
        {
            *value = secrets.mask_value(value);
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.shown["hookStatus"].as_str().unwrap_or_default())?;
        if let Some(code) = self.error_code() {
            write!(f, " {code}")?;
        }
        match self.message().filter(|message| !message.is_empty()) {
            Some(message) => write!(f, ": {message}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Answer").field(&self.shown).finish()
    }
}
