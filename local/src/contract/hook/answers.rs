//! The rules that every answer of a hook must keep.

use serde_json::Value;

use crate::hook::{Answer, Call};
use crate::{ErrorCode, Status};

/// The codes that a hook has besides those of a resource type.
const OWN_CODES: [&str; 4] = ["NonCompliant", "UnsupportedTarget", "HandlerInternalFailure", "Unknown"];
const MAX_MESSAGE: usize = 4096;
const SEVERITIES: [&str; 5] = ["INFORMATIONAL", "LOW", "MEDIUM", "HIGH", "CRITICAL"];
/// The texts of an annotation, each with its most characters.
const TEXTS: [(&str, usize); 4] = [
    ("annotationName", 1024),
    ("statusMessage", 16_384),
    ("remediationMessage", 16_384),
    ("remediationLink", 5120),
];

/// What `cfn test` would refuse in an answer.
pub(super) fn fault(answer: &Answer) -> Option<&'static str> {
    let has = |key: &str| !answer.json()[key].is_null();
    let is_known = |code: &str| OWN_CODES.contains(&code) || ErrorCode::from_wire(code).is_some();
    match answer.status() {
        Status::Failed if !answer.error_code().is_some_and(is_known) => {
            Some("FAILED has no known `errorCode`")
        }
        Status::Failed if !has("message") => Some("FAILED has no `message`"),
        Status::Success | Status::InProgress if has("errorCode") => {
            Some("only FAILED may have an `errorCode`")
        }
        Status::InProgress if has("result") => Some("IN_PROGRESS has a `result`"),
        Status::Success | Status::Failed if !answer.callback_delay().is_zero() => {
            Some("only IN_PROGRESS may have a `callbackDelaySeconds`")
        }
        _ => None,
    }
}

/// What AWS's guide forbids, though no one knows what the service then does.
pub(super) fn blemish(call: &Call, answer: &Answer) -> Option<&'static str> {
    if answer.json()["clientRequestToken"] != call.request["clientRequestToken"] {
        Some("the answer does not repeat the `clientRequestToken`")
    } else if answer.message().is_some_and(|message| message.chars().count() > MAX_MESSAGE) {
        Some("the `message` is cut off after 4,096 characters")
    } else if !answer.annotations().iter().all(is_annotation) {
        Some(
            "an annotation lacks its name, has an unknown status or severity, or has a text that is too long",
        )
    } else {
        None
    }
}

fn is_annotation(annotation: &Value) -> bool {
    let is_among =
        |key: &str, listed: &[&str]| annotation[key].as_str().is_some_and(|text| listed.contains(&text));
    let fits =
        |(key, most): (&str, usize)| annotation[key].as_str().is_none_or(|text| text.chars().count() <= most);
    annotation["annotationName"].is_string()
        && is_among("status", &["PASSED", "FAILED", "SKIPPED"])
        && (annotation["severityLevel"].is_null() || is_among("severityLevel", &SEVERITIES))
        && TEXTS.into_iter().all(fits)
}
