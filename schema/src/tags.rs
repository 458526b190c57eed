//! Reads and filters the tags in a model, whether its schema makes them a map or a list of pairs.
//!
//! What is not recognised as a tag is passed over, and never removed.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::{Schema, scalar_text};

/// The key and the value of one item in a list of tags. A tag without a value has an empty one.
///
/// Schemas spell the key `Key`, `TagKey`, `MapKey` or `key`, and likewise the value. Some say `Name`.
fn pair(tag: &Value) -> Option<(String, String)> {
    let tag = tag.as_object()?;
    let key = text_under(tag, "key").or_else(|| text_under(tag, "name"))?;
    let value = text_under(tag, "value").unwrap_or_default();
    Some((key, value))
}

/// The text of the first property whose name has this ending, in any letter case.
fn text_under(tag: &Map<String, Value>, ending: &str) -> Option<String> {
    let (_, value) = tag.iter().find(|(name, _)| name.to_lowercase().ends_with(ending))?;
    scalar_text(value).map(String::from)
}

impl Schema {
    /// The tags in the model's `tagProperty`.
    pub fn tags(&self, model: &Value) -> BTreeMap<String, String> {
        let mut tags = BTreeMap::new();
        for property in self.tag_property.iter().flat_map(|path| path.select(model)) {
            match property {
                Value::Object(map) => {
                    for (key, value) in map {
                        if let Some(value) = scalar_text(value) {
                            tags.insert(key.clone(), value.into_owned());
                        }
                    }
                }
                Value::Array(list) => tags.extend(list.iter().filter_map(pair)),
                _ => {}
            }
        }
        tags
    }

    /// A returned model without the system tags and without those whose key `is_from_stack`.
    pub fn without_stack_tags(&self, model: &Value, is_from_stack: impl Fn(&str) -> bool) -> Value {
        let is_own = |key: &str| !key.starts_with("aws:cloudformation:") && !is_from_stack(key);
        let mut model = model.clone();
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
