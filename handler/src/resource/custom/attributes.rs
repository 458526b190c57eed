//! Turns a model's read-only values into what `Fn::GetAtt` can reach: one flat map of strings.

use cfn_schema::{Schema, scalar_text};
use serde_json::{Map, Value};

/// The attributes by name. Each is a string or a list of strings.
pub(super) type Attributes = Map<String, Value>;

/// The read-only values of `model`. A nested one is named by its keys and indices, joined with dots.
pub(super) fn of(schema: &Schema, model: &Value) -> Attributes {
    let mut attributes = Attributes::new();
    for path in &schema.read_only {
        follow(path.segments(), model, "", &mut attributes);
    }
    attributes
}

/// Adds what `segments` lead to from `value`, whose own name is `name`.
fn follow(segments: &[String], value: &Value, name: &str, attributes: &mut Attributes) {
    let Some((segment, rest)) = segments.split_first() else {
        return flatten(value, name, attributes);
    };
    for (key, child) in children(value) {
        if segment == "*" || *segment == key {
            follow(rest, child, &dotted(name, &key), attributes);
        }
    }
}

fn flatten(value: &Value, name: &str, attributes: &mut Attributes) {
    if let Some(attribute) = as_attribute(value) {
        attributes.insert(name.into(), attribute);
        return;
    }
    for (key, child) in children(value) {
        flatten(child, &dotted(name, &key), attributes);
    }
}

/// A scalar as a string, or a list of scalars as a list of strings.
fn as_attribute(value: &Value) -> Option<Value> {
    let text = |scalar| scalar_text(scalar).map(Value::from);
    match value {
        Value::Array(items) => items.iter().map(text).collect(),
        scalar => text(scalar),
    }
}

fn children(value: &Value) -> Vec<(String, &Value)> {
    match value {
        Value::Object(entries) => entries.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        _ => Vec::new(),
    }
}

fn dotted(parent: &str, key: &str) -> String {
    if parent.is_empty() { key.into() } else { format!("{parent}.{key}") }
}
