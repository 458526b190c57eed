//! Reads the JSON and YAML that people write: properties, configurations and templates.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use cfn_schema::child_pointer;
use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput, Tag};
use serde_json::{Map, Value, json};

const MAX_BYTES: u64 = 10_000_000;
const MAX_DEPTH: usize = 100;

/// Why a file could not be read. The message names the file and, where there is one, the line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DocumentError(String);

/// A JSON or YAML file, with the line of each value.
///
/// YAML is read as CloudFormation reads it: `!Ref` and the other short tags become their long forms,
/// `yes`, `no`, `on` and `off` are booleans, and a date is a string. A number that would not print
/// as it was written, such as `007` or `1.10`, stays a string, so that no digit is lost.
#[derive(Clone, Debug)]
pub struct Document {
    value: Value,
    lines: HashMap<String, usize>,
    duplicates: Vec<(String, usize)>,
}

impl Document {
    /// Reads a UTF-8 file of at most 10 MB.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DocumentError> {
        let name = path.as_ref().display().to_string();
        let file = std::fs::File::open(path).map_err(|error| DocumentError(format!("{name}: {error}")))?;
        Self::from_reader(file, &name)
    }

    /// Reads a stream. `name` stands for it in errors; if it ends in `.json`, only JSON is accepted.
    pub fn from_reader(reader: impl Read, name: &str) -> Result<Self, DocumentError> {
        let fail = |reason: String| DocumentError(format!("{name}: {reason}"));
        let mut bytes = Vec::new();
        reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| fail(error.to_string()))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(fail("larger than the limit of 10 MB".into()));
        }
        let text = str::from_utf8(&bytes).map_err(|error| fail(format!("{error}; save it as UTF-8")))?;
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str(text) {
            // JSON is YAML, except for tabs between tokens and escaped surrogate pairs.
            Ok(value) => Ok(Reader::read(&text.replace('\t', " ")).unwrap_or(Self {
                value,
                lines: HashMap::new(),
                duplicates: Vec::new(),
            })),
            Err(error) if name.ends_with(".json") => Err(fail(format!("not valid JSON: {error}"))),
            Err(_) => Reader::read(text).map_err(fail),
        }
    }

    /// The content. Of a repeated key it holds the last value.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The content, or an error that names the first repeated key.
    pub fn into_value(self, name: &str) -> Result<Value, DocumentError> {
        match self.duplicates.first() {
            Some((pointer, line)) => {
                Err(DocumentError(format!("{name}: the key {pointer} is repeated at line {line}")))
            }
            None => Ok(self.value),
        }
    }

    /// The line, from 1, of the value at a JSON pointer or else of its nearest ancestor.
    pub fn line(&self, pointer: &str) -> Option<usize> {
        let mut ancestors = std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0));
        ancestors.find_map(|pointer| self.lines.get(pointer)).copied()
    }

    /// The pointer and line of each key that repeats an earlier one.
    pub fn duplicates(&self) -> &[(String, usize)] {
        &self.duplicates
    }
}

struct Reader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    lines: HashMap<String, usize>,
    duplicates: Vec<(String, usize)>,
    anchors: HashMap<usize, Value>,
    /// The bytes that anchors and aliases have copied, which a few lines can make astronomical.
    copied: usize,
}

impl<'t> Reader<'t> {
    fn read(text: &'t str) -> Result<Document, String> {
        let (lines, duplicates, anchors) = Default::default();
        let mut reader = Self { parser: Parser::new_from_str(text), lines, duplicates, anchors, copied: 0 };
        let mut content = None;
        loop {
            match reader.next()? {
                (Event::StreamEnd, _) => break,
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
                (event, span) => match reader.node(event, span, "", 0)? {
                    Value::Null => {}
                    _ if content.is_some() => {
                        return Err(format!("a second YAML document starts at line {}", span.start.line()));
                    }
                    value => content = Some(value),
                },
            }
        }
        Ok(Document {
            value: content.unwrap_or_default(),
            lines: reader.lines,
            duplicates: reader.duplicates,
        })
    }

    fn next(&mut self) -> Result<(Event<'t>, Span), String> {
        let event = self.parser.next().ok_or("the text ends too early")?;
        event.map_err(|error| {
            format!("not valid JSON or YAML: {} at line {}", error.info(), error.marker().line())
        })
    }

    fn node(&mut self, event: Event<'t>, span: Span, pointer: &str, depth: usize) -> Result<Value, String> {
        let line = span.start.line();
        let too_deep = || format!("nested deeper than the limit of {MAX_DEPTH} levels at line {line}");
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        self.lines.entry(pointer.into()).or_insert(line);
        let (anchor, tag) = match &event {
            Event::Scalar(_, _, anchor, tag)
            | Event::SequenceStart(anchor, tag)
            | Event::MappingStart(anchor, tag) => (*anchor, tag.clone()),
            _ => (0, None),
        };
        let function = tag.as_deref().and_then(function_name);
        let inner = function.as_ref().map_or(pointer.into(), |name| child_pointer(pointer, name));
        let value = match event {
            Event::Scalar(text, ScalarStyle::Plain, ..) if tag.is_none() => plain_scalar(&text),
            Event::Scalar(text, ..) => text.into_owned().into(),
            Event::SequenceStart(..) => self.sequence(&inner, depth + 1)?,
            Event::MappingStart(..) => self.mapping(&inner, depth + 1)?,
            Event::Alias(anchor) => {
                let value = self
                    .anchors
                    .get(&anchor)
                    .cloned()
                    .ok_or(format!("the alias at line {line} refers to itself"))?;
                if depth + nesting(&value) > MAX_DEPTH {
                    return Err(too_deep());
                }
                self.count_copy(&value, line)?;
                value
            }
            _ => return Err(format!("unexpected YAML at line {line}")),
        };
        let value = match function {
            Some(name) => json!({ name: value }),
            None => value,
        };
        if anchor != 0 {
            self.count_copy(&value, line)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn count_copy(&mut self, value: &Value, line: usize) -> Result<(), String> {
        self.copied += value.to_string().len();
        if self.copied as u64 > MAX_BYTES {
            Err(format!("aliases expand past the limit of 10 MB at line {line}"))
        } else {
            Ok(())
        }
    }

    fn sequence(&mut self, pointer: &str, depth: usize) -> Result<Value, String> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items.into()),
                (event, span) => {
                    items.push(self.node(event, span, &child_pointer(pointer, items.len()), depth)?)
                }
            }
        }
    }

    fn mapping(&mut self, pointer: &str, depth: usize) -> Result<Value, String> {
        let mut entries = Map::new();
        loop {
            let (key, line) = match self.next()? {
                (Event::MappingEnd, _) => return Ok(entries.into()),
                (Event::Scalar(key, ..), span) => (key.into_owned(), span.start.line()),
                (_, span) => return Err(format!("the key at line {} is not plain text", span.start.line())),
            };
            let child = child_pointer(pointer, &key);
            self.lines.insert(child.clone(), line);
            let (event, span) = self.next()?;
            if entries.insert(key, self.node(event, span, &child, depth)?).is_some() {
                self.duplicates.push((child, line));
            }
        }
    }
}

/// The long form of a short tag. YAML's own tags, such as `!!str`, have none.
fn function_name(tag: &Tag) -> Option<String> {
    (tag.handle == "!").then(|| match tag.suffix.as_str() {
        name @ ("Ref" | "Condition") => name.into(),
        name => format!("Fn::{name}"),
    })
}

fn plain_scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ => text
            .parse::<serde_json::Number>()
            .ok()
            .filter(|n| n.to_string() == text)
            .map_or(text.into(), Value::Number),
    }
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}
