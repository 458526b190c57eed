//! The tree that both parsers build: a file's values as they were written, with their lines.
//!
//! An alias shares the node of its anchor, so the tree stays as small as the file. Repeated keys are all
//! kept, in the order of the file.

use std::sync::Arc;

use serde_json::{Map, Number, Value};

#[derive(Clone, Debug)]
pub(super) struct Node {
    /// The line of the value or, in an object, of its key.
    pub line: usize,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Scalar(Value),
    Array(Arc<[Node]>),
    Object(Arc<Object>),
    Alias(Arc<Node>),
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: String,
    /// Whether the key is written as a number, which only YAML allows.
    pub has_numeric_key: bool,
    pub node: Node,
}

impl Entry {
    /// An entry whose key is written as text.
    pub fn new(key: String, node: Node) -> Self {
        Self { key, has_numeric_key: false, node }
    }
}

#[derive(Debug)]
pub(super) struct Object {
    /// In the order of the file, repeated keys included.
    entries: Vec<Entry>,
    /// The indices of `entries`, sorted by key and then by index.
    by_key: Vec<usize>,
}

impl Object {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The index in `entries` at which a key is written for the last time.
    fn position(&self, key: &str) -> Option<usize> {
        let end = self.by_key.partition_point(|index| self.entries[*index].key.as_str() <= key);
        self.by_key[..end].last().copied().filter(|index| self.entries[*index].key == key)
    }
}

impl Content {
    pub fn object(mut entries: Vec<Entry>) -> Self {
        entries.shrink_to_fit();
        let mut by_key: Vec<_> = (0..entries.len()).collect();
        by_key.sort_by_key(|index| &entries[*index].key);
        Self::Object(Arc::new(Object { entries, by_key }))
    }
}

/// A number if `text` is one that prints the same again, and otherwise a string, so that no digit is lost.
pub(super) fn number_or_string(text: &str) -> Value {
    match text.parse::<Number>() {
        Ok(number) if number.to_string() == text => Value::Number(number),
        _ => text.into(),
    }
}

impl Node {
    /// What an alias stands for, and any other node itself.
    pub fn resolved(&self) -> &Self {
        match &self.content {
            Content::Alias(anchored) => anchored,
            _ => self,
        }
    }

    /// The node under one segment of a JSON pointer. An alias has none of its own.
    pub fn child(&self, segment: &str) -> Option<&Self> {
        match &self.content {
            Content::Array(items) => items.get(segment.parse::<usize>().ok()?),
            Content::Object(_) => Some(&self.entry(segment)?.node),
            Content::Scalar(_) | Content::Alias(_) => None,
        }
    }

    /// An object's entry under one segment of a JSON pointer. Of a repeated key it is the last.
    pub fn entry(&self, segment: &str) -> Option<&Entry> {
        let Content::Object(object) = &self.content else { return None };
        let key = segment.replace("~1", "/").replace("~0", "~");
        Some(&object.entries[object.position(&key)?])
    }

    /// An object's keys in the order of the file. A repeated one stands where its value comes from.
    pub fn keys(&self) -> Vec<&str> {
        let Content::Object(object) = &self.content else { return Vec::new() };
        let mut keys = Vec::new();
        for (index, entry) in object.entries.iter().enumerate() {
            if object.position(&entry.key) == Some(index) {
                keys.push(entry.key.as_str());
            }
        }
        keys
    }

    /// Expands the aliases. Of a repeated key the last value stays.
    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::Array(items) => items.iter().map(Self::to_value).collect(),
            Content::Object(object) => {
                let mut map = Map::new();
                for Entry { key, node, .. } in &object.entries {
                    map.insert(key.clone(), node.to_value());
                }
                map.into()
            }
            Content::Alias(anchored) => anchored.to_value(),
        }
    }
}
