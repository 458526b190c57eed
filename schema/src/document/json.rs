//! Reads JSON, with serde_json alone.
//!
//! serde_json reports no positions, but a [`RawValue`] borrows its part of the text. That gives each
//! value its line, and each number its digits as they were written.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Result, Value};

use super::node::{Content, Entry, Node, number_or_string};

pub(super) fn read(text: &str) -> Result<Node> {
    // serde_json only skims a raw value. A full parse comes first, since it limits the depth and has the
    // better errors.
    serde_json::from_str::<Value>(text)?;

    let root = serde_json::from_str(text)?;
    let mut reader = Reader { unread: text, line: 1 };
    let line = reader.line_of(root);
    reader.node(root, line)
}

struct Reader<'t> {
    /// The text from the last value whose line was asked for.
    unread: &'t str,
    /// The line on which `unread` starts.
    line: usize,
}

impl<'t> Reader<'t> {
    /// The line on which `raw` starts. Lines are counted only forwards, so values must come in the order of
    /// the text.
    fn line_of(&mut self, raw: &'t RawValue) -> usize {
        let distance = raw.get().as_ptr().addr() - self.unread.as_ptr().addr();
        let (passed, unread) = self.unread.split_at(distance);
        self.line += passed.matches('\n').count();
        self.unread = unread;
        self.line
    }

    fn node(&mut self, raw: &'t RawValue, line: usize) -> Result<Node> {
        let text = raw.get();
        let content = match text.bytes().next() {
            Some(b'[') => self.array(text)?,
            Some(b'{') => self.object(text)?,
            Some(b'-' | b'0'..=b'9') => Content::Scalar(number_or_string(text)),
            _ => Content::Scalar(serde_json::from_str(text)?),
        };
        Ok(Node { line, content })
    }

    fn array(&mut self, text: &'t str) -> Result<Content> {
        let mut items = Vec::new();
        for item in serde_json::from_str::<Vec<&RawValue>>(text)? {
            let line = self.line_of(item);
            items.push(self.node(item, line)?);
        }
        Ok(Content::Array(items.into()))
    }

    fn object(&mut self, text: &'t str) -> Result<Content> {
        let mut entries = Vec::new();
        for (key, value) in serde_json::from_str::<Entries>(text)?.0 {
            let line = self.line_of(key);
            let key = serde_json::from_str(key.get())?;
            let node = self.node(value, line)?;
            entries.push(Entry::new(key, node));
        }
        Ok(Content::object(entries))
    }
}

/// An object's keys and values in the order of the text, repeats included. No map keeps those.
struct Entries<'t>(Vec<(&'t RawValue, &'t RawValue)>);

impl<'t> Deserialize<'t> for Entries<'t> {
    fn deserialize<D: Deserializer<'t>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_map(Self(Vec::new()))
    }
}

impl<'t> Visitor<'t> for Entries<'t> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut object: A) -> std::result::Result<Self, A::Error> {
        while let Some(entry) = object.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
