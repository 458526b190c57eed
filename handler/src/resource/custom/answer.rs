//! The one answer to a request, and its JSON.
//!
//! A failure always fits CloudFormation's limit on size, since its reason is cut. A success cannot be cut, so
//! the lifecycle measures it first.

use serde_json::{Value, json};

use super::attributes::Attributes;
use super::request::Ids;
use crate::ErrorCode;
use crate::environment::CONFIGURATION_VARIABLE;
use crate::runtime::Failure;

/// The most that CloudFormation reads. It fails the resource for a longer answer, and shows no reason.
pub(super) const MAX_BYTES: usize = 4096;
const ELLIPSIS: &str = "...";

/// What CloudFormation is told. Its texts are masked already.
#[derive(Clone)]
pub(in crate::resource) struct Answer {
    pub(super) physical_id: String,
    pub(super) verdict: Verdict,
    /// What the user must know besides, such as what may be left behind. It is short, and never cut.
    pub(super) note: Option<String>,
}

#[derive(Clone)]
pub(super) enum Verdict {
    Success {
        data: Attributes,
        /// Whether CloudFormation must hide the data.
        is_secret: bool,
    },
    Failed {
        reason: String,
    },
}

/// A failure as a stack's events show it. The answer has no field for a code, so the reason begins with it.
pub(super) fn reason_of(failure: &Failure) -> String {
    let Failure { code, message, .. } = failure;
    if *code == ErrorCode::InvalidTypeConfiguration {
        return format!("{code}: {message} (A custom resource takes it from {CONFIGURATION_VARIABLE}.)");
    }
    format!("{code}: {message}")
}

impl Answer {
    /// A success with no data.
    pub(super) fn success(physical_id: String) -> Self {
        Self {
            physical_id,
            verdict: Verdict::Success { data: Attributes::new(), is_secret: false },
            note: None,
        }
    }

    /// The body for the response URL.
    pub(super) fn body(&self, ids: &Ids) -> Value {
        let mut body = self.result();
        body["StackId"] = json!(ids.stack);
        body["RequestId"] = json!(ids.request);
        body["LogicalResourceId"] = json!(ids.logical_resource);
        match &self.verdict {
            Verdict::Success { .. } => {
                body["Status"] = json!("SUCCESS");
                // The log has the note too, so it gives way to the data.
                if let Some(note) = &self.note {
                    let mut noted = body.clone();
                    noted["Reason"] = json!(note);
                    if noted.to_string().len() <= MAX_BYTES {
                        return noted;
                    }
                }
            }
            Verdict::Failed { reason } => {
                body["Status"] = json!("FAILED");
                body["Reason"] = json!(self.with_note(""));
                let room = MAX_BYTES.saturating_sub(body.to_string().len());
                body["Reason"] = json!(self.with_note(&cut(reason, room)));
            }
        }
        body
    }

    /// The bytes of the body.
    pub(super) fn size(&self, ids: &Ids) -> usize {
        self.body(ids).to_string().len()
    }

    /// The part of the body that CDK's provider framework takes as a function's result.
    pub(super) fn result(&self) -> Value {
        let mut result = json!({ "PhysicalResourceId": self.physical_id });
        if let Verdict::Success { data, is_secret } = &self.verdict {
            result["Data"] = json!(data);
            result["NoEcho"] = json!(is_secret);
        }
        result
    }

    /// `reason`, and then the note.
    pub(super) fn with_note(&self, reason: &str) -> String {
        match &self.note {
            Some(note) => format!("{reason} ({note})"),
            None => reason.into(),
        }
    }
}

/// As much of `text` as takes at most `room` bytes within a JSON string.
pub(super) fn cut(text: &str, room: usize) -> String {
    let encoded_length = |text: &str| json!(text).to_string().len() - r#""""#.len();
    if encoded_length(text) <= room {
        return text.into();
    }
    let mut kept = String::new();
    let mut used = ELLIPSIS.len();
    for character in text.chars() {
        used += encoded_length(character.encode_utf8(&mut [0; 4]));
        if used > room {
            break;
        }
        kept.push(character);
    }
    kept + ELLIPSIS
}
