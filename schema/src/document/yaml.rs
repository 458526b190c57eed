//! Reads YAML as CloudFormation does, from granit-parser's events.
//!
//! Short tags become their long forms, and `yes`, `no`, `on` and `off` are booleans. Depth and the expansion
//! of aliases are checked while reading, so the tree that comes out is always safe to turn into a value.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use serde_json::Value;

use super::control;
use super::extent::Extent;
use super::node::{Content, Entry, Node, number_or_string};

const MAX_DEPTH: usize = 100;
const MEGABYTE: usize = 1_000_000;

/// The memory that all aliases together may stand for. A few lines can make it astronomical, while a
/// long template may well repeat its tags for each resource.
fn alias_limit(text: &str) -> usize {
    let megabytes = text.len() / 1_000;
    // 64 MB is several times what the largest template that CloudFormation accepts takes in memory.
    megabytes.clamp(4, 64) * MEGABYTE
}

pub(super) fn read(text: &str) -> Result<Node, String> {
    let with_stand_ins = control::hide(text);
    // By default the parser is as lenient about indentation as CloudFormation. It takes a bracket that is
    // closed, or quoted text that goes on, in the column of its key, which the YAML specification forbids.
    let parser = Parser::new_from_str(with_stand_ins.as_deref().unwrap_or(text));
    let mut reader = Reader {
        parser,
        has_stand_ins: with_stand_ins.is_some(),
        anchors: HashMap::new(),
        alias_bytes: 0,
        alias_limit: alias_limit(text),
    };

    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => break,
            (Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. }, _) => {}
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
    /// Whether the parser's text has stand-ins for control characters.
    has_stand_ins: bool,
    /// The anchored nodes that have been read to their end, by anchor id.
    anchors: HashMap<usize, (Arc<Node>, Extent)>,
    /// The memory that the aliases so far stand for.
    alias_bytes: usize,
    alias_limit: usize,
}

fn check_depth(depth: usize, line: usize) -> Result<(), String> {
    if depth > MAX_DEPTH {
        return Err(too_deep(line));
    }
    Ok(())
}

fn too_deep(line: usize) -> String {
    format!("nested deeper than the limit of {MAX_DEPTH} levels at line {line}")
}

fn describe(error: &ScanError) -> String {
    let line = error.marker().line();
    match error.kind() {
        // The parser looks ahead, so it may reach its own, higher limit before we reach ours.
        ErrorKind::RecursionLimitExceeded => too_deep(line),
        _ => format!("not valid JSON or YAML: {} at line {line}", error.info()),
    }
}

impl<'t> Reader<'t> {
    /// The next event, and its line.
    fn next(&mut self) -> Result<(Event<'t>, usize), String> {
        let event = self.parser.next().ok_or("the text ends too early")?;
        match event {
            Ok((event, span)) => {
                // A node starts with its tag, which may stand a line above the rest.
                let start = span.tag_start().unwrap_or(span.start);
                Ok((event, start.line()))
            }
            Err(error) => Err(describe(&error)),
        }
    }

    /// The text of a scalar as the file has it.
    fn text(&self, parsed: &str, style: ScalarStyle) -> String {
        match style {
            // The parser gives `~` where nothing is written.
            ScalarStyle::Plain { implicit: true, .. } => String::new(),
            _ if self.has_stand_ins => control::reveal(parsed),
            _ => parsed.into(),
        }
    }

    /// Reads the node that starts with `event`.
    fn node(&mut self, event: Event<'t>, line: usize, depth: usize) -> Result<(Node, Extent), String> {
        check_depth(depth, line)?;
        let anchor = event.anchor_id();
        let is_bare = is_bare_scalar(&event);
        let function = event.tag().and_then(function_name);

        let (content, mut extent) = match event {
            Event::Scalar { value, style, .. } => {
                let text = self.text(&value, style);
                scalar(if is_bare { plain_value(&text) } else { text.into() })
            }
            Event::SequenceStart { .. } => self.sequence(depth + 1)?,
            Event::MappingStart { .. } => self.mapping(depth + 1)?,
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, line, depth)?,
            _ => return Err(format!("unexpected YAML at line {line}")),
        };
        let mut node = Node { line, content };

        // `!Ref Name` stands for the object `{ "Ref": "Name" }`.
        if let Some(function) = function {
            let argument_extent = std::mem::replace(&mut extent, Extent::OBJECT);
            extent.add_entry(&function, argument_extent);
            node = Node { line, content: Content::object(vec![Entry::new(function, node)]) };
        }

        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, (Arc::new(node.clone()), extent));
        }
        Ok((node, extent))
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<(Content, Extent), String> {
        // The parser refuses an unknown anchor, so one that is missing here belongs to an enclosing node.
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
                (Event::SequenceEnd { .. }, _) => return Ok((Content::Array(items.into()), extent)),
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
            let (event, line) = self.next()?;
            let is_bare = is_bare_scalar(&event);
            let key = match event {
                Event::MappingEnd { .. } => return Ok((Content::object(entries), extent)),
                Event::Scalar { value, style, .. } => self.text(&value, style),
                _ => return Err(format!("the key at line {line} is not plain text")),
            };
            let has_numeric_key = is_bare && is_number(&key);

            let (event, _) = self.next()?;
            let (value, value_extent) = self.node(event, line, depth)?;
            extent.add_entry(&key, value_extent);
            entries.push(Entry { key, has_numeric_key, node: value });
        }
    }
}

fn scalar(value: Value) -> (Content, Extent) {
    let extent = Extent::of_scalar(&value);
    (Content::Scalar(value), extent)
}

/// The long form of a short tag. YAML's own tags, such as `!!str`, have none.
fn function_name(tag: &Tag) -> Option<String> {
    // `!<!Ref>` and a `%TAG` directive can divide the same tag in other ways.
    let whole = [tag.handle(), tag.suffix()].concat();
    match whole.strip_prefix('!')? {
        // A lone `!` only says that a scalar is a string.
        "" => None,
        name @ ("Ref" | "Condition") => Some(name.into()),
        name => Some(format!("Fn::{name}")),
    }
}

/// Whether this is a scalar with neither quotes nor a tag, whose text therefore decides its type.
fn is_bare_scalar(event: &Event) -> bool {
    matches!(event, Event::Scalar { style: ScalarStyle::Plain { .. }, tag: None, .. })
}

/// Whether the text of a bare scalar is a decimal or hexadecimal number, such as `007`, `-1.5` or `0x1F`.
fn is_number(text: &str) -> bool {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if let Some(digits) = unsigned.strip_prefix("0x") {
        return !digits.is_empty() && digits.chars().all(|digit| digit.is_ascii_hexdigit());
    }
    // Rust would also take words such as `inf` and `nan`.
    let starts_like_a_number = unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.');
    starts_like_a_number && unsigned.parse::<f64>().is_ok()
}

/// The value of a bare scalar.
fn plain_value(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ => number_or_string(text),
    }
}
