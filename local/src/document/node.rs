//! The tree that both parsers build: a file's values as they were written, with their lines.
//!
//! An alias shares the node of its anchor, so the tree stays as small as the file. What it would take
//! as a [`Value`] is known before any of that is spent.

use std::sync::Arc;

use cfn_schema::child_pointer;
use serde_json::{Map, Number, Value};

/// What an object takes for its first few entries. serde_json's map reserves room for eleven at once.
const OBJECT_BYTES: usize = 640;
/// At most this many repeated keys are reported, or as many as have pointers of this size together.
const MAX_DUPLICATES: usize = 100;
const MAX_DUPLICATE_BYTES: usize = 256 * 1024;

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

#[derive(Debug)]
pub(super) struct Object {
    /// In the order of the file, repeated keys included.
    entries: Vec<(String, Node)>,
    /// The indices of `entries`, sorted by key and then by index.
    by_key: Vec<usize>,
}

impl Object {
    /// Where a key is written for the last time.
    fn position(&self, key: &str) -> Option<usize> {
        let end = self.by_key.partition_point(|index| self.entries[*index].0.as_str() <= key);
        self.by_key[..end].last().copied().filter(|index| self.entries[*index].0 == key)
    }
}

impl Content {
    pub fn object(mut entries: Vec<(String, Node)>) -> Self {
        entries.shrink_to_fit();
        let mut by_key: Vec<_> = (0..entries.len()).collect();
        by_key.sort_by_key(|index| &entries[*index].0);
        Self::Object(Arc::new(Object { entries, by_key }))
    }
}

/// A number if `text` is one that prints the same again, and otherwise a string, so that no digit is lost.
pub(super) fn number_or_string(text: &str) -> Value {
    let number = text.parse::<Number>().ok().filter(|number| number.to_string() == text);
    number.map_or_else(|| text.into(), Value::Number)
}

/// What a node takes once its aliases are expanded.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// About its memory as a [`Value`].
    pub bytes: usize,
    /// How many arrays and objects lie within each other.
    pub levels: usize,
}

impl Extent {
    pub const ARRAY: Self = Self { bytes: size_of::<Value>(), levels: 1 };
    pub const OBJECT: Self = Self { bytes: size_of::<Value>() + OBJECT_BYTES, levels: 1 };

    pub fn of_scalar(value: &Value) -> Self {
        Self { bytes: size_of::<Value>() + value.as_str().map_or(0, str::len), levels: 0 }
    }

    pub fn add_item(&mut self, item: Self) {
        self.bytes += item.bytes;
        self.levels = self.levels.max(item.levels + 1);
    }

    pub fn add_entry(&mut self, key: &str, value: Self) {
        self.bytes += size_of::<String>() + key.len();
        self.add_item(value);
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
            Content::Object(object) => {
                let key = segment.replace("~1", "/").replace("~0", "~");
                Some(&object.entries[object.position(&key)?].1)
            }
            Content::Scalar(_) | Content::Alias(_) => None,
        }
    }

    /// An object's keys in the order of the file. A repeated one stands where its value comes from.
    pub fn keys(&self) -> Vec<&str> {
        let Content::Object(object) = &self.content else { return Vec::new() };
        let keys = object.entries.iter().map(|(key, _)| key.as_str()).enumerate();
        keys.filter(|(index, key)| object.position(key) == Some(*index)).map(|(_, key)| key).collect()
    }

    /// Expands the aliases. Of a repeated key the last value stays.
    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::Array(items) => items.iter().map(Self::to_value).collect(),
            Content::Object(object) => {
                let mut map = Map::new();
                for (key, node) in &object.entries {
                    map.insert(key.clone(), node.to_value());
                }
                map.into()
            }
            Content::Alias(anchored) => anchored.to_value(),
        }
    }

    /// The pointer and line of the first keys that repeat an earlier one.
    pub fn duplicates(&self) -> Vec<(String, usize)> {
        let mut search = DuplicateSearch::default();
        search.visit(self);
        search.found
    }
}

#[derive(Default)]
struct DuplicateSearch {
    /// It grows and shrinks in place, since a copy for each child would be quadratic under a long key.
    pointer: String,
    found: Vec<(String, usize)>,
    found_bytes: usize,
}

impl DuplicateSearch {
    fn visit(&mut self, node: &Node) {
        let length = self.pointer.len();
        match &node.content {
            Content::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.pointer += &child_pointer("", index);
                    self.visit(item);
                    self.pointer.truncate(length);
                }
            }
            Content::Object(object) => {
                let mut seen = std::collections::HashSet::new();
                for (key, child) in &object.entries {
                    self.pointer += &child_pointer("", key);
                    if !seen.insert(key) {
                        self.report(child.line);
                    }
                    self.visit(child);
                    self.pointer.truncate(length);
                }
            }
            // What an alias stands for is searched where it is written.
            Content::Scalar(_) | Content::Alias(_) => {}
        }
    }

    fn report(&mut self, line: usize) {
        if self.found.len() < MAX_DUPLICATES && self.found_bytes < MAX_DUPLICATE_BYTES {
            self.found_bytes += self.pointer.len();
            self.found.push((self.pointer.clone(), line));
        }
    }
}
