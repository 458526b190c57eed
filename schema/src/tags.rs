//! A model's own tags, which are a map or a list of pairs.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{Schema, scalar_text};

fn text(value: &Value) -> Option<String> {
    scalar_text(value).map(String::from)
}

/// Schemas spell the pair `Key`, `TagKey`, `MapKey` or `key`, and likewise the value.
fn pair(tag: &Value) -> Option<(String, String)> {
    let part =
        |ending| text(tag.as_object()?.iter().find(|(name, _)| name.to_lowercase().ends_with(ending))?.1);
    Some((part("key").or_else(|| part("name"))?, part("value").unwrap_or_default()))
}

impl Schema {
    /// The tags in the model's `tagProperty`.
    pub fn tags(&self, model: &Value) -> BTreeMap<String, String> {
        let mut tags = BTreeMap::new();
        for property in self.tag_property.iter().flat_map(|path| path.select(model)) {
            match property {
                Value::Object(map) => {
                    tags.extend(map.iter().filter_map(|(key, value)| Some((key.clone(), text(value)?))))
                }
                Value::Array(list) => tags.extend(list.iter().filter_map(pair)),
                _ => {}
            }
        }
        tags
    }

    /// A returned model without the system tags and without those whose key `is_from_stack`.
    pub fn without_stack_tags(&self, model: &Value, is_from_stack: impl Fn(&str) -> bool) -> Value {
        let (mut model, is_own) =
            (model.clone(), |key: &str| !key.starts_with("aws:cloudformation:") && !is_from_stack(key));
        if let Some(path) = &self.tag_property {
            path.for_each_mut(&mut model, |property| match property {
                Value::Object(map) => map.retain(|key, _| is_own(key)),
                Value::Array(list) => list.retain(|tag| pair(tag).is_none_or(|(key, _)| is_own(&key))),
                _ => {}
            });
        }
        model
    }
}
