//! Measures what a value costs to work with, which can be far more than its text suggests.
//!
//! The figures are estimates. They serve limits that lie far above real use.

use serde_json::Value;

/// What an object takes for its first few entries. serde_json's map reserves room for eleven at once.
const OBJECT_BYTES: usize = 640;

/// About the memory that a value takes.
pub(crate) fn weight(value: &Value) -> usize {
    let content = match value {
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(entries) => {
            OBJECT_BYTES + entries.iter().map(|(key, value)| key.len() + weight(value)).sum::<usize>()
        }
        scalar => scalar.as_str().map_or(0, str::len),
    };
    size_of::<Value>() + content
}

/// About the total length of the JSON pointers to everything in `value`, whose own is `own_length` long.
///
/// The parser makes each of them. Each repeats the keys above it, so one long key over many values makes
/// this quadratic.
pub(super) fn pointer_bytes(value: &Value, own_length: usize) -> usize {
    let below = match value {
        Value::Array(items) => {
            let segment = "/".len() + items.len().to_string().len();
            items.iter().map(|item| pointer_bytes(item, own_length + segment)).fold(0, usize::saturating_add)
        }
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| pointer_bytes(value, own_length + "/".len() + key.len()))
            .fold(0, usize::saturating_add),
        // Each placeholder of an `Fn::Sub` is a reference with a pointer of its own.
        Value::String(text) => own_length.saturating_mul(text.matches("${").count()),
        _ => 0,
    };
    own_length.saturating_add(below)
}
