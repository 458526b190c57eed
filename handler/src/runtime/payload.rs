//! Admits a request's JSON, unless it is broken or nested so deeply that walking it could overflow the stack.
//!
//! The errors say where the fault is and quote nothing, since a payload holds credentials.

use serde_json::Value;

use crate::{Error, Result};

/// serde_json parses no deeper than this either.
const MAX_DEPTH: usize = 128;

/// The error for a request that CloudFormation would never send.
pub(crate) fn malformed(reason: String) -> Error {
    Error::invalid_request(format!("The request is not one of CloudFormation's: {reason}"))
}

/// Parses the bytes that Lambda sent.
pub(super) fn parse(payload: &[u8]) -> Result<Value> {
    serde_json::from_slice(payload).map_err(|error| {
        // serde_json has no error kind for its depth limit, so only the text tells.
        let text = error.to_string();
        if text.starts_with("recursion limit") {
            malformed(format!("it is nested too deeply ({text})"))
        } else {
            malformed(format!("it is not valid JSON ({text})"))
        }
    })
}

/// Applies the parser's depth limit to a value that was built in memory.
pub(super) fn limit_depth(payload: Value) -> Result<Value> {
    if !is_deeper(&payload, MAX_DEPTH) {
        return Ok(payload);
    }
    dismantle(payload);
    Err(malformed(format!("it is nested deeper than the limit of {MAX_DEPTH} levels")))
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(entries) => levels == 0 || entries.values().any(|item| is_deeper(item, levels - 1)),
        _ => false,
    }
}

/// Drops a value level by level, since dropping it whole is recursive and could overflow the stack.
fn dismantle(value: Value) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(entries) => pending.extend(entries.into_values()),
            _ => {}
        }
    }
}
