//! Writes a value, or a part of it, as text that is the same exactly when the values count as equal.
//!
//! The order of keys does not count, nor that of an array with `insertionOrder: false`, nor whether a
//! number is written `8` or `8.0`. The text is only for comparing, and may hold secrets: never show it.

use serde_json::Value;

use crate::scalar::normalised_json;
use crate::{Schema, Shape, ShapeId};

impl Schema {
    /// The canonical text of `value`. Its shape `id` is `None` where the schema does not describe it.
    pub(crate) fn canonical(&self, id: Option<ShapeId>, value: &Value) -> String {
        let shape = id.and_then(|id| self.container(id, value));
        let mut parts = Vec::new();
        match value {
            Value::Array(items) => {
                let array = shape.and_then(Shape::as_array);
                for (index, item) in items.iter().enumerate() {
                    let item_shape = array.map(|array| array.item(index));
                    parts.push(self.canonical(item_shape, item));
                }
                if array.is_some_and(|array| array.unordered) {
                    parts.sort();
                }
                format!("[{}]", parts.join(","))
            }
            Value::Object(entries) => {
                for (key, child) in entries {
                    let child_shape = shape.and_then(|shape| shape.property(key));
                    parts.push(format!("{key:?}:{}", self.canonical(child_shape, child)));
                }
                parts.sort();
                format!("{{{}}}", parts.join(","))
            }
            scalar => {
                let text = normalised_json(scalar);
                // Nothing restores the types of free-form values, so there "2" stands for 2.
                let is_free_form = id.is_none_or(|id| self[id] == Shape::Any);
                if is_free_form && (scalar.is_number() || scalar.is_boolean()) {
                    return format!("\"{text}\"");
                }
                text
            }
        }
    }

    /// The canonical text of all that `value` has at `paths`, and where; `None` if it has nothing there.
    pub(crate) fn canonical_at(
        &self,
        id: Option<ShapeId>,
        paths: &[&[String]],
        value: &Value,
    ) -> Option<String> {
        if paths.is_empty() {
            return None;
        }
        if paths.iter().any(|path| path.is_empty()) {
            return Some(self.canonical(id, value));
        }
        let shape = id.and_then(|id| self.container(id, value));
        // A value of the wrong kind stands where the path's values should be, so it counts as a whole.
        if shape.is_none() && !value.is_null() && id.is_some_and(|id| self.is_only_container(id)) {
            return Some(self.canonical(None, value));
        }
        let mut parts = Vec::new();
        match value {
            Value::Array(items) => {
                let array = shape.and_then(Shape::as_array);
                let is_unordered = array.is_some_and(|array| array.unordered);
                for (index, item) in items.iter().enumerate() {
                    let item_shape = array.map(|array| array.item(index));
                    let below = paths_below(paths, &index.to_string());
                    if let Some(part) = self.canonical_at(item_shape, &below, item) {
                        parts.push(if is_unordered { part } else { format!("{index}:{part}") });
                    }
                }
            }
            Value::Object(entries) => {
                for (key, child) in entries {
                    let child_shape = shape.and_then(|shape| shape.property(key));
                    if let Some(part) = self.canonical_at(child_shape, &paths_below(paths, key), child) {
                        parts.push(format!("{key:?}:{part}"));
                    }
                }
            }
            _ => {}
        }
        if parts.is_empty() {
            return None;
        }
        parts.sort();
        Some(format!("({})", parts.join(",")))
    }

    /// Whether the shape admits only arrays, or only objects.
    fn is_only_container(&self, id: ShapeId) -> bool {
        match &self[id] {
            Shape::Nullable(inner) => self.is_only_container(*inner),
            shape => shape.is_object() || shape.as_array().is_some(),
        }
    }
}

/// What is left of the paths that lead through this key or index. None of `paths` may be empty.
fn paths_below<'p>(paths: &[&'p [String]], place: &str) -> Vec<&'p [String]> {
    let leading_through = paths.iter().filter(|path| path[0] == "*" || path[0] == place);
    leading_through.map(|path| &path[1..]).collect()
}
