//! Makes an error of an answer that is no success. `docs/rest-services.md` publishes the codes.

use serde_json::Value;

use super::response::Response;
use crate::runtime::Caller;
use crate::transport::retry_after;
use crate::{Error, ErrorCode};

/// The most that a message quotes of an answer.
const MAX_EXPLANATION_BYTES: usize = 600;

/// The keys under which services explain an error, in lower case and without underscores.
const EXPLAINING_KEYS: [&str; 13] = [
    "title",
    "message",
    "messages",
    "msg",
    "error",
    "errors",
    "errormessage",
    "errormessages",
    "errordescription",
    "errorsummary",
    "description",
    "detail",
    "details",
];

pub(super) fn refusal(response: &Response, caller: &Caller) -> Error {
    let delay =
        response.header("retry-after").and_then(|header| retry_after(header, response.header("date")));
    let is_rate_limited = delay.is_some() || response.header("x-ratelimit-remaining") == Some("0");
    let code = match response.status() {
        429 => ErrorCode::Throttling,
        // Some services throttle with a 403.
        403 if is_rate_limited => ErrorCode::Throttling,
        400 | 413 | 414 | 422 => ErrorCode::InvalidRequest,
        401 => ErrorCode::InvalidCredentials,
        402 => ErrorCode::ServiceLimitExceeded,
        403 => ErrorCode::AccessDenied,
        408 => ErrorCode::NetworkFailure,
        409 | 423 => ErrorCode::ResourceConflict,
        // The server will never do this.
        501 | 505 => ErrorCode::GeneralServiceException,
        500.. => ErrorCode::ServiceInternalError,
        _ => ErrorCode::GeneralServiceException,
    };

    let mut message = format!("HTTP {}", response.status());
    if let Some(reason) = response.status.canonical_reason() {
        message += &format!(" {reason}");
    }
    // Masking comes first: a secret that has been cut or respaced would not be recognised.
    let explanation = on_one_line(&caller.mask(explanation(response)));
    if !explanation.is_empty() {
        message += &format!(": {explanation}");
    }
    Error::new(code, message).with_http_status(response.status()).with_retry_after(delay)
}

/// What a JSON answer has under the usual keys, or else the whole body.
fn explanation(response: &Response) -> String {
    let json: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let mut parts = Vec::new();
    for wanted in EXPLAINING_KEYS {
        for (key, value) in json.as_object().into_iter().flatten() {
            if key.replace('_', "").eq_ignore_ascii_case(wanted) {
                parts.extend(texts(value));
            }
        }
    }
    if parts.is_empty() { response.text() } else { parts.join("; ") }
}

/// A string as it is, and each item of a list. An object stays JSON, since its keys often name the faulty fields.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) if !text.is_empty() => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(entries) if !entries.is_empty() => vec![value.to_string()],
        _ => Vec::new(),
    }
}

/// The text with single spaces in place of line breaks and control characters, cut to length.
fn on_one_line(text: &str) -> String {
    let mut line = String::new();
    for word in text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
        if line.len() > MAX_EXPLANATION_BYTES {
            line.truncate(line.floor_char_boundary(MAX_EXPLANATION_BYTES));
            return line + "...";
        }
    }
    line
}
