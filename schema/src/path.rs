//! Pointers into a model, in which `*` stands for every item of an array or value of a map.
//!
//! A write-only path may also pass through one item of an array, by its index.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A path from the root of a model, such as `/Rules/*/Id`.
///
/// ```
/// use cfn_schema::PropertyPath;
/// use serde_json::json;
///
/// let path = PropertyPath::new("/Rules/*/Id");
/// let mut model = json!({ "Rules": [{ "Id": "a", "Port": 80 }, { "Id": "b" }] });
/// assert_eq!(path.select(&model), ["a", "b"]);
///
/// path.remove(&mut model);
/// assert_eq!(model, json!({ "Rules": [{ "Port": 80 }, {}] }));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PropertyPath(pub(crate) Vec<String>);

/// Appends one key or index to a JSON pointer.
pub fn child_pointer(parent: &str, key: impl fmt::Display) -> String {
    format!("{parent}/{}", key.to_string().replace('~', "~0").replace('/', "~1"))
}

impl PropertyPath {
    /// Reads `/Rules/*/Id`. The first slash is optional.
    pub fn new(pointer: &str) -> Self {
        let pointer = pointer.strip_prefix('/').unwrap_or(pointer);
        Self(pointer.split('/').map(|segment| segment.replace("~1", "/").replace("~0", "~")).collect())
    }

    /// The keys, from the root down. There is at least one.
    pub fn segments(&self) -> &[String] {
        &self.0
    }

    /// Whether the path can stand for more than one value.
    pub fn has_wildcard(&self) -> bool {
        self.0.iter().any(|segment| segment == "*")
    }

    /// The value at a path without wildcards.
    pub fn get<'v>(&self, model: &'v Value) -> Option<&'v Value> {
        self.0.iter().try_fold(model, |value, key| value.get(key))
    }

    /// The value at the path, unless it is `null` or `""`, which identify nothing.
    pub(crate) fn identifying<'v>(&self, model: &'v Value) -> Option<&'v Value> {
        self.get(model).filter(|value| !value.is_null() && value.as_str() != Some(""))
    }

    /// Every value that the path stands for.
    pub fn select<'v>(&self, model: &'v Value) -> Vec<&'v Value> {
        let mut values = vec![model];
        for segment in &self.0 {
            values = values.into_iter().flat_map(|parent| children(parent, segment)).collect();
        }
        values
    }

    /// Puts `value` at a path without wildcards, making objects on the way.
    pub fn set(&self, model: &mut Value, value: Value) {
        let mut slot = model;
        for key in &self.0 {
            if !slot.is_object() {
                *slot = Value::Object(Default::default());
            }
            slot = &mut slot[key];
        }
        *slot = value;
    }

    /// Removes every value that the path stands for.
    pub fn remove(&self, model: &mut Value) {
        let Some((last, parents)) = self.0.split_last() else { return };
        visit(parents, model, &mut |parent| match (parent, last.as_str()) {
            (Value::Array(items), "*") => items.clear(),
            (Value::Object(entries), "*") => entries.clear(),
            (Value::Object(entries), key) => {
                entries.remove(key);
            }
            _ => {}
        });
    }

    /// Calls `action` with every value that the path stands for.
    pub(crate) fn for_each_mut(&self, model: &mut Value, mut action: impl FnMut(&mut Value)) {
        visit(&self.0, model, &mut action);
    }
}

/// The values in `parent` that one segment stands for.
fn children<'v>(parent: &'v Value, segment: &str) -> Vec<&'v Value> {
    match (parent, segment) {
        (Value::Array(items), "*") => items.iter().collect(),
        (Value::Object(entries), "*") => entries.values().collect(),
        (Value::Array(items), index) => {
            let item = index.parse().ok().and_then(|index: usize| items.get(index));
            Vec::from_iter(item)
        }
        (_, key) => Vec::from_iter(parent.get(key)),
    }
}

/// Calls `action` with every value that `segments` lead to from `value`.
fn visit(segments: &[String], value: &mut Value, action: &mut dyn FnMut(&mut Value)) {
    let Some((first, rest)) = segments.split_first() else { return action(value) };
    match (value, first.as_str()) {
        (Value::Array(items), "*") => items.iter_mut().for_each(|item| visit(rest, item, action)),
        (Value::Object(entries), "*") => entries.values_mut().for_each(|item| visit(rest, item, action)),
        (Value::Array(items), index) => {
            if let Some(item) = index.parse().ok().and_then(|index: usize| items.get_mut(index)) {
                visit(rest, item, action);
            }
        }
        (Value::Object(entries), key) => {
            if let Some(child) = entries.get_mut(key) {
                visit(rest, child, action);
            }
        }
        _ => {}
    }
}

impl fmt::Display for PropertyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|segment| f.write_str(&child_pointer("", segment)))
    }
}
