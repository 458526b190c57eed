//! Reads YAML as CloudFormation does, from saphyr's events.

use std::collections::HashMap;
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};
use serde_json::Value;

use super::node::{Content, Extent, Node, number_or_string};

const MAX_DEPTH: usize = 100;
const MEGABYTE: usize = 1_000_000;

/// The memory that all aliases together may stand for. A few lines can make it astronomical, while a
/// long template may well repeat its tags for each resource.
fn alias_limit(text: &str) -> usize {
    let megabytes = text.len() / 1_000;
    // The most is several times what a template of CloudFormation's largest size takes.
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
                if !is_empty && root.replace(node).is_some() {
                    return Err(format!("a second YAML document starts at line {line}"));
                }
            }
        }
    }
    Ok(root.unwrap_or(Node { line: 1, content: Content::Scalar(Value::Null) }))
}

struct Reader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    anchors: HashMap<usize, (Arc<Node>, Extent)>,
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
        event.map(|(event, span)| (event, span.start.line())).map_err(|error| {
            format!("not valid JSON or YAML: {} at line {}", error.info(), error.marker().line())
        })
    }

    /// Reads the node that starts with `event`.
    fn node(&mut self, event: Event<'t>, line: usize, depth: usize) -> Result<(Node, Extent), String> {
        check_depth(depth, line)?;
        let (anchor, tag) = match &event {
            Event::Scalar(_, _, anchor, tag)
            | Event::SequenceStart(anchor, tag)
            | Event::MappingStart(anchor, tag) => (*anchor, tag.clone()),
            _ => (0, None),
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
        if let Some(function) = tag.as_deref().and_then(function_name) {
            let argument = std::mem::replace(&mut extent, Extent::OBJECT);
            extent.add_entry(&function, argument);
            node = Node { line, content: Content::object(vec![(function, node)]) };
        }
        if anchor != 0 {
            self.anchors.insert(anchor, (Arc::new(node.clone()), extent));
        }
        Ok((node, extent))
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<(Content, Extent), String> {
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
            entries.push((key, value));
        }
    }
}

fn scalar(value: Value) -> (Content, Extent) {
    let extent = Extent::of_scalar(&value);
    (Content::Scalar(value), extent)
}

/// The long form of a short tag. YAML's own tags, such as `!!str`, have none.
fn function_name(tag: &Tag) -> Option<String> {
    (tag.handle == "!").then(|| match tag.suffix.as_str() {
        name @ ("Ref" | "Condition") => name.into(),
        name => format!("Fn::{name}"),
    })
}

fn plain_value(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ => number_or_string(text),
    }
}
