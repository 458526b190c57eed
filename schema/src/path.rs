//! Pointers into a model, in which `*` stands for every item of an array or value of a map.
//!
//! A write-only path may also pass through one item of an array, by its index.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A path from the root of a model, such as `/Rules/*/Id`.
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

    pub(crate) fn identifying<'v>(&self, model: &'v Value) -> Option<&'v Value> {
        self.get(model).filter(|value| !value.is_null() && value.as_str() != Some(""))
    }

    /// Every value that the path stands for.
    pub fn select<'v>(&self, model: &'v Value) -> Vec<&'v Value> {
        self.0.iter().fold(vec![model], |values, segment| {
            let children = |value: &'v Value| match (value, segment.as_str()) {
                (Value::Array(items), "*") => items.iter().collect(),
                (Value::Object(entries), "*") => entries.values().collect(),
                (Value::Array(items), index) => {
                    Vec::from_iter(index.parse().ok().and_then(|at: usize| items.get(at)))
                }
                _ => Vec::from_iter(value.get(segment)),
            };
            values.into_iter().flat_map(children).collect()
        })
    }

    /// Puts `value` at a path without wildcards, making objects on the way.
    pub fn set(&self, model: &mut Value, value: Value) {
        let slot = self.0.iter().fold(model, |parent, key| {
            if !parent.is_object() {
                *parent = Value::Object(Default::default());
            }
            &mut parent[key]
        });
        *slot = value;
    }

    /// Removes every value that the path stands for.
    pub fn remove(&self, model: &mut Value) {
        let Some((last, parents)) = self.0.split_last() else { return };
        visit(parents, model, &mut |parent| match (parent, last.as_str()) {
            (Value::Array(items), "*") => items.clear(),
            (Value::Object(entries), "*") => entries.clear(),
            (Value::Object(entries), key) => drop(entries.remove(key)),
            _ => {}
        });
    }

    pub(crate) fn for_each_mut(&self, model: &mut Value, mut action: impl FnMut(&mut Value)) {
        visit(&self.0, model, &mut action);
    }
}

fn visit(segments: &[String], value: &mut Value, action: &mut dyn FnMut(&mut Value)) {
    let Some((first, rest)) = segments.split_first() else { return action(value) };
    match (value, first.as_str()) {
        (Value::Array(items), "*") => items.iter_mut().for_each(|item| visit(rest, item, action)),
        (Value::Object(entries), "*") => entries.values_mut().for_each(|item| visit(rest, item, action)),
        (Value::Array(items), index) => {
            if let Some(item) = index.parse().ok().and_then(|at: usize| items.get_mut(at)) {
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
