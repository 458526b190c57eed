//! The differences that only `cfn test` minds.
//!
//! It compares the lengths of arrays, and the items of an unordered array by their JSON text. In such an item
//! it does not look into a further array.

use cfn_schema::{Difference, Schema, Shape, ShapeId};
use serde_json::Value;

/// What `cfn test` would refuse in an `actual` model that meets the `expected` one.
pub(super) fn further_differences(schema: &Schema, expected: &Value, actual: &Value) -> Vec<Difference> {
    let as_seen = |model| as_seen(schema, Some(schema.model), model);
    // The exact comparison reports an unordered item that has gained a key as missing.
    let mut differences = schema.differences(&as_seen(expected), &as_seen(actual));
    differences.retain(|difference| difference.before.is_some() || is_item(&difference.pointer, actual));

    // Neither side has a write-only value, so the real ones can be shown.
    for Difference { pointer, before, after, .. } in &mut differences {
        for (shown, model) in [(before, expected), (after, actual)] {
            if shown.is_some() {
                *shown = model.pointer(pointer).cloned();
            }
        }
    }
    differences
}

fn is_item(pointer: &str, model: &Value) -> bool {
    let (parent, _) = pointer.rsplit_once('/').unwrap_or_default();
    model.pointer(parent).is_some_and(Value::is_array)
}

/// The value with each item of an unordered array reduced to what `cfn test` sees of it.
fn as_seen(schema: &Schema, id: Option<ShapeId>, value: &Value) -> Value {
    let shape = id.and_then(|id| schema.container(id, value));
    match (shape, value) {
        (Some(Shape::Array(array)), Value::Array(items)) if array.unordered => {
            items.iter().map(item_as_seen).collect()
        }
        (Some(Shape::Array(array)), Value::Array(items)) => items
            .iter()
            .enumerate()
            .map(|(index, item)| as_seen(schema, Some(array.item(index)), item))
            .collect(),
        (Some(shape), Value::Object(entries)) => entries
            .iter()
            .map(|(key, child)| {
                (key.clone(), as_seen(schema, shape.field(key).map(|field| field.shape), child))
            })
            .collect(),
        _ => value.clone(),
    }
}

fn item_as_seen(value: &Value) -> Value {
    match value {
        // As text, `40.0` differs from `40`.
        Value::Number(number) if number.is_f64() => format!("{number} with a fraction").into(),
        Value::Array(_) => Value::Null,
        Value::Object(entries) => {
            entries.iter().map(|(key, child)| (key.clone(), item_as_seen(child))).collect()
        }
        other => other.clone(),
    }
}
