//! Merges and compares tags, which come from the resource, its stack and CloudFormation itself.

use std::collections::BTreeMap;

use serde_json::Value;

use super::model::Resource;

/// Tag values by key.
pub type Tags = BTreeMap<String, String>;

/// What turns one set of tags into another.
///
/// ```
/// use cfn_handler::{TagChanges, Tags};
///
/// let before = Tags::from([("env".into(), "dev".into()), ("team".into(), "a".into())]);
/// let after = Tags::from([("env".into(), "prod".into())]);
/// let changes = TagChanges::between(&before, &after);
/// assert_eq!(changes.to_add, after);
/// assert_eq!(changes.to_remove, ["team"]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TagChanges {
    /// Tags that are new or have a new value.
    pub to_add: Tags,
    /// Keys that are gone.
    pub to_remove: Vec<String>,
}

impl TagChanges {
    /// The changes from `before` to `after`.
    pub fn between(before: &Tags, after: &Tags) -> Self {
        let changed = after.iter().filter(|(key, value)| before.get(*key) != Some(value));
        Self {
            to_add: changed.map(|(key, value)| (key.clone(), value.clone())).collect(),
            to_remove: before.keys().filter(|key| !after.contains_key(*key)).cloned().collect(),
        }
    }
}

/// The stack's tags, overridden by those in the model's `tagProperty`.
pub(super) fn merged<M: Resource>(stack_tags: &Tags, model: &M) -> Tags {
    let json = serde_json::to_value(model).unwrap_or_default();
    let schema = M::__tables().schema();
    if let Some(path) = &schema.tag_property
        && path.select(&json).into_iter().any(is_list_of_strings)
    {
        tracing::warn!(
            "`tags()` leaves out {path}, since strings have no key and value. Read it from the model"
        );
    }
    let mut tags = stack_tags.clone();
    tags.extend(schema.tags(&json));
    tags
}

fn is_list_of_strings(property: &Value) -> bool {
    property.as_array().is_some_and(|items| items.iter().any(Value::is_string))
}
