//! What a function has uploaded, read and checked as CloudFormation does it.

use std::fmt;

use cfn_schema::{MASK, Secrets};
use serde_json::{Map, Value, json};

use super::NoAnswer;

/// The most that CloudFormation takes as a whole answer.
pub(crate) const MAX_BYTES: usize = 4096;
/// The most that it takes as a physical id.
pub(crate) const MAX_ID_BYTES: usize = 1024;
/// The keys that an answer must copy from its request.
const ECHOED: [&str; 3] = ["StackId", "RequestId", "LogicalResourceId"];

/// An answer that CloudFormation would accept. `Debug` and `Display` show no secrets.
#[derive(Clone)]
pub struct Answer {
    is_success: bool,
    physical_id: String,
    data: Map<String, Value>,
    is_no_echo: bool,
    masked: Value,
}

impl Answer {
    /// Reads the body of an upload. If it has `NoEcho`, its data joins `secrets`, even if it is refused.
    pub(super) fn read(body: &[u8], request: &Value, secrets: &mut Secrets) -> Result<Self, NoAnswer> {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        // CloudFormation shows the id even under `NoEcho`, where the data often repeats it.
        let shown_id = secrets.mask_value(&json["PhysicalResourceId"]);
        let is_no_echo = json["NoEcho"] == true || json["NoEcho"] == "true";
        if is_no_echo {
            secrets.add_all(&json["Data"]);
        }

        let physical_id = json["PhysicalResourceId"].as_str();
        let physical_id = physical_id.filter(|id| (1..=MAX_ID_BYTES).contains(&id.len())).map(String::from);
        if body.len() > MAX_BYTES {
            return Err(NoAnswer::TooLarge { bytes: body.len(), physical_id });
        }
        if let Some(mut problem) = broken_rule(&json, physical_id.as_deref(), request) {
            // CloudFormation would hide the reason, but it is what the author needs most.
            if let Some(reason) = reason_of(&json).filter(|_| json["Status"] == "FAILED") {
                problem = format!("{problem} (it is FAILED: {})", secrets.mask(reason.into()));
            }
            return Err(NoAnswer::Malformed { problem, physical_id });
        }

        Ok(Self {
            is_success: json["Status"] == "SUCCESS",
            physical_id: physical_id.unwrap_or_default(),
            data: json["Data"].as_object().cloned().unwrap_or_default(),
            is_no_echo,
            masked: masked(&json, shown_id, is_no_echo, secrets),
        })
    }

    /// Whether `Status` is SUCCESS, and not FAILED.
    pub fn is_success(&self) -> bool {
        self.is_success
    }

    /// `PhysicalResourceId`, which is what `Ref` gives. It is not masked.
    pub fn physical_id(&self) -> &str {
        &self.physical_id
    }

    /// `Reason`, with secrets masked. A failure always has one.
    pub fn reason(&self) -> Option<&str> {
        reason_of(&self.masked)
    }

    /// `Data`, which is what `Fn::GetAtt` gives. It is not masked.
    pub fn data(&self) -> &Map<String, Value> {
        &self.data
    }

    /// Whether all of the data is secret.
    pub fn is_no_echo(&self) -> bool {
        self.is_no_echo
    }

    /// The answer to show to people. It has the protocol's keys and no others.
    pub fn masked(&self) -> Value {
        self.masked.clone()
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Answer({})", self.masked)
    }
}

impl fmt::Display for Answer {
    /// The status, and the reason if there is one.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = if self.is_success { "SUCCESS" } else { "FAILED" };
        match self.reason() {
            Some(reason) => write!(f, "{status}: {reason}"),
            None => f.write_str(status),
        }
    }
}

fn reason_of(answer: &Value) -> Option<&str> {
    answer["Reason"].as_str().filter(|reason| !reason.is_empty())
}

/// The first rule that an answer breaks. `physical_id` is its id, if that is a valid one.
fn broken_rule(answer: &Value, physical_id: Option<&str>, request: &Value) -> Option<String> {
    if !answer.is_object() {
        return Some("it is not a JSON object".into());
    }
    if answer["Status"] != "SUCCESS" && answer["Status"] != "FAILED" {
        return Some("Status must be SUCCESS or FAILED".into());
    }
    if let Some(key) = ECHOED.into_iter().find(|key| answer[key] != request[key]) {
        return Some(format!("{key} must be that of the request"));
    }
    let Some(physical_id) = physical_id else {
        return Some(format!("PhysicalResourceId must be a string of 1 to {MAX_ID_BYTES} bytes"));
    };
    if request["RequestType"] == "Delete" && request["PhysicalResourceId"] != physical_id {
        return Some("a Delete must not change PhysicalResourceId".into());
    }
    if answer["Status"] == "FAILED" && reason_of(answer).is_none() {
        return Some("FAILED needs a Reason".into());
    }
    if !answer["Data"].is_object() && !answer["Data"].is_null() {
        return Some("Data must be an object".into());
    }
    None
}

fn masked(answer: &Value, shown_id: Value, is_no_echo: bool, secrets: &Secrets) -> Value {
    let mut data = secrets.mask_value(&answer["Data"]).as_object().cloned().unwrap_or_default();
    if is_no_echo {
        for value in data.values_mut() {
            *value = MASK.into();
        }
    }

    let mut masked = json!({
        "Data": data,
        "NoEcho": is_no_echo,
        "PhysicalResourceId": shown_id,
        "Status": answer["Status"],
    });
    for key in ECHOED {
        masked[key] = answer[key].clone();
    }
    if let Some(reason) = reason_of(answer) {
        masked["Reason"] = secrets.mask(reason.into()).into();
    }
    masked
}
