//! The differences that only `cfn test` minds. It compares the items of an unordered array by their JSON text,
//! and the lengths of all arrays.

use cfn_schema::{Difference, Schema};
use serde_json::Value;

/// What `cfn test` would refuse in an `actual` model that meets the `expected` one.
pub(super) fn further_differences(schema: &Schema, expected: &Value, actual: &Value) -> Vec<Difference> {
    // The exact comparison reports an unordered item that has gained a key as missing.
    let mut differences = schema.differences(expected, actual);
    differences.retain(|difference| difference.before.is_some() || is_item(&difference.pointer, actual));
    if !differences.is_empty() {
        return differences;
    }

    let mut respelled = schema.differences(&with_fractions_marked(expected), &with_fractions_marked(actual));
    // Only in an unordered array is a whole item reported as missing.
    respelled.retain(|difference| difference.after.is_none() && is_item(&difference.pointer, expected));
    respelled
}

fn is_item(pointer: &str, model: &Value) -> bool {
    let (parent, _) = pointer.rsplit_once('/').unwrap_or_default();
    model.pointer(parent).is_some_and(Value::is_array)
}

/// The value with each number such as `40.0` as text, so that it differs from `40`.
fn with_fractions_marked(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => format!("{number}, written with its fraction").into(),
        Value::Array(items) => items.iter().map(with_fractions_marked).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, child)| (key.clone(), with_fractions_marked(child))).collect()
        }
        other => other.clone(),
    }
}
