//! Admits a request's JSON, unless it is broken or nested so deeply that walking it could overflow the stack.
//!
//! The errors say where the fault is and quote nothing, since a payload holds credentials.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::Error;

/// serde_json parses no deeper than this either.
const MAX_DEPTH: usize = 128;

/// The error for a request that CloudFormation would never send.
pub(crate) fn malformed(reason: String) -> Error {
    Error::invalid_request(format!("The request is not one of CloudFormation's: {reason}"))
}

/// A request's JSON, or why it was not admitted.
pub(crate) type Payload = Result<Value, Unreadable>;

/// A payload that was not admitted.
pub(crate) struct Unreadable {
    pub error: Error,
    /// Those of its top-level entries that can be read by themselves. They may say where to answer.
    #[cfg_attr(
        not(any(feature = "custom", feature = "hook")),
        expect(dead_code, reason = "the registry needs no address")
    )]
    pub remains: Value,
}

/// Parses the bytes that Lambda sent, or a request that came as text within them.
pub(crate) fn parse(payload: &[u8]) -> Payload {
    // Checking all the text at once is quicker than checking each string, which says where a fault is.
    let parsed = match std::str::from_utf8(payload) {
        Ok(text) => text.parse(),
        Err(_) => serde_json::from_slice(payload),
    };
    parsed.map_err(|error| {
        // serde_json has no error kind for its depth limit, so only the text tells.
        let text = error.to_string();
        let reason = if text.starts_with("recursion limit") {
            format!("it is nested too deeply ({text})")
        } else {
            format!("it is not valid JSON ({text})")
        };
        Unreadable { error: malformed(reason), remains: readable_entries(payload) }
    })
}

fn readable_entries(payload: &[u8]) -> Value {
    // A raw value is only skipped, which works at any depth.
    let entries: BTreeMap<String, &RawValue> = serde_json::from_slice(payload).unwrap_or_default();
    let mut readable = Map::new();
    for (key, raw) in entries {
        if let Ok(value) = serde_json::from_str(raw.get()) {
            readable.insert(key, value);
        }
    }
    readable.into()
}

/// Applies the parser's depth limit to a value that was built in memory.
pub(super) fn limit_depth(mut payload: Value) -> Payload {
    if !is_deeper(&payload, MAX_DEPTH) {
        return Ok(payload);
    }
    let mut remains = Map::new();
    for (key, value) in payload.as_object_mut().into_iter().flatten() {
        if !is_deeper(value, MAX_DEPTH - 1) {
            remains.insert(key.clone(), value.take());
        }
    }
    dismantle(payload);
    let error = malformed(format!("it is nested deeper than the limit of {MAX_DEPTH} levels"));
    Err(Unreadable { error, remains: remains.into() })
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
