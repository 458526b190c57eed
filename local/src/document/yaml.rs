//! Reads YAML as CloudFormation does, from saphyr's events.
//!
//! Short tags become their long forms, and `yes`, `no`, `on` and `off` are booleans. Depth and the expansion
//! of aliases are checked while reading, so the tree that comes out is always safe to turn into a value.

use std::collections::HashMap;
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};
use serde_json::Value;

use super::extent::Extent;
use super::node::{Content, Entry, Node, number_or_string};

const MAX_DEPTH: usize = 100;
const MEGABYTE: usize = 1_000_000;
/// saphyr's anchor id for a node without an anchor.
const NO_ANCHOR: usize = 0;

/// The memory that all aliases together may stand for. A few lines can make it astronomical, while a
/// long template may well repeat its tags for each resource.
fn alias_limit(text: &str) -> usize {
    let megabytes = text.len() / 1_000;
    // 64 MB is several times what the largest template that CloudFormation accepts takes in memory.
    megabytes.clamp(4, 64) * MEGABYTE
}

pub(super) fn read(text: &str) -> Result<Node, String> {
    let parser = Parser::new_from_str(text);
    let mut reader =
        Reader { parser, anchors: HashMap::new(), alias_bytes: 0, alias_limit: alias_limit(text) };

    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => break,
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, line) => {
                let (node, _) = reader.node(event, line, 0)?;
                let is_empty = matches!(node.content, Content::Scalar(Value::Null));
                if is_empty {
                    continue;
                }
                if root.is_some() {
                    return Err(format!("a second YAML document starts at line {line}"));
                }
                root = Some(node);
            }
        }
    }
    Ok(root.unwrap_or(Node { line: 1, content: Content::Scalar(Value::Null) }))
}

struct Reader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    /// The anchored nodes that have been read to their end, by anchor id.
    anchors: HashMap<usize, (Arc<Node>, Extent)>,
    /// The memory that the aliases so far stand for.
    alias_bytes: usize,
    alias_limit: usize,
}

fn check_depth(depth: usize, line: usize) -> Result<(), String> {
    if depth > MAX_DEPTH {
        return Err(format!("nested deeper than the limit of {MAX_DEPTH} levels at line {line}"));
    }
    Ok(())
}

impl<'t> Reader<'t> {
    /// The next event, and its line.
    fn next(&mut self) -> Result<(Event<'t>, usize), String> {
        let event = self.parser.next().ok_or("the text ends too early")?;
        match event {
            Ok((event, span)) => Ok((event, span.start.line())),
            Err(error) => {
                Err(format!("not valid JSON or YAML: {} at line {}", error.info(), error.marker().line()))
            }
        }
    }

    /// Reads the node that starts with `event`.
    fn node(&mut self, event: Event<'t>, line: usize, depth: usize) -> Result<(Node, Extent), String> {
        check_depth(depth, line)?;
        let (anchor, tag) = match &event {
            Event::Scalar(_, _, anchor, tag)
            | Event::SequenceStart(anchor, tag)
            | Event::MappingStart(anchor, tag) => (*anchor, tag.clone()),
            _ => (NO_ANCHOR, None),
        };

        let (content, mut extent) = match event {
            Event::Scalar(text, ScalarStyle::Plain, ..) if tag.is_none() => scalar(plain_value(&text)),
            Event::Scalar(text, ..) => scalar(text.into_owned().into()),
            Event::SequenceStart(..) => self.sequence(depth + 1)?,
            Event::MappingStart(..) => self.mapping(depth + 1)?,
            Event::Alias(anchor) => self.alias(anchor, line, depth)?,
            _ => return Err(format!("unexpected YAML at line {line}")),
        };
        let mut node = Node { line, content };

        // `!Ref Name` stands for the object `{ "Ref": "Name" }`.
        if let Some(function) = tag.as_deref().and_then(function_name) {
            let argument_extent = std::mem::replace(&mut extent, Extent::OBJECT);
            extent.add_entry(&function, argument_extent);
            node = Node { line, content: Content::object(vec![Entry { key: function, node }]) };
        }

        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, (Arc::new(node.clone()), extent));
        }
        Ok((node, extent))
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<(Content, Extent), String> {
        // saphyr refuses an unknown anchor, so one that is missing here belongs to an enclosing node.
        let anchored = self.anchors.get(&anchor).cloned();
        let (node, extent) = anchored.ok_or_else(|| format!("the alias at line {line} refers to itself"))?;
        check_depth(depth + extent.levels, line)?;

        self.alias_bytes += extent.bytes;
        if self.alias_bytes > self.alias_limit {
            let megabytes = self.alias_limit / MEGABYTE;
            return Err(format!("aliases expand past the limit of {megabytes} MB in memory at line {line}"));
        }
        Ok((Content::Alias(node), extent))
    }

    fn sequence(&mut self, depth: usize) -> Result<(Content, Extent), String> {
        let mut items = Vec::new();
        let mut extent = Extent::ARRAY;
        loop {
            let (item, item_extent) = match self.next()? {
                (Event::SequenceEnd, _) => return Ok((Content::Array(items.into()), extent)),
                (event, line) => self.node(event, line, depth)?,
            };
            extent.add_item(item_extent);
            items.push(item);
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<(Content, Extent), String> {
        let mut entries = Vec::new();
        let mut extent = Extent::OBJECT;
        loop {
            let (key, line) = match self.next()? {
                (Event::MappingEnd, _) => return Ok((Content::object(entries), extent)),
                (Event::Scalar(key, ..), line) => (key.into_owned(), line),
                (_, line) => return Err(format!("the key at line {line} is not plain text")),
            };
            let (event, _) = self.next()?;
            let (value, value_extent) = self.node(event, line, depth)?;
            extent.add_entry(&key, value_extent);
            entries.push(Entry { key, node: value });
        }
    }
}

fn scalar(value: Value) -> (Content, Extent) {
    let extent = Extent::of_scalar(&value);
    (Content::Scalar(value), extent)
}

/// The long form of a short tag. YAML's own tags, such as `!!str`, have none.
fn function_name(tag: &Tag) -> Option<String> {
    if tag.handle != "!" {
        return None;
    }
    match tag.suffix.as_str() {
        name @ ("Ref" | "Condition") => Some(name.into()),
        name => Some(format!("Fn::{name}")),
    }
}

/// The value of a scalar that has neither quotes nor a tag.
fn plain_value(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ => number_or_string(text),
    }
}
