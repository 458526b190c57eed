//! Parses the JSON and YAML that people write: properties, configurations and templates.
//!
//! A text is read by `json` or, if it is not JSON, by `yaml`. Both build the tree of `node`. Depth and aliases
//! are limited, so that no text can exhaust the memory or the stack. Local stacks and hooks both read templates
//! here, so they cannot disagree on what one says.

mod control;
mod extent;
mod json;
mod node;
mod survey;
mod yaml;

use serde_json::Value;

use node::Node;
use survey::Survey;

/// A JSON or YAML text, with the line of each value and the order of its keys.
///
/// `cfn_local::Document` reads one from a file, and lists the rules and the limits.
///
/// ```
/// let parsed = cfn_schema::Parsed::from_json_or_yaml("Name: !Ref Shelf")?;
/// assert_eq!(parsed.value(), &serde_json::json!({ "Name": { "Ref": "Shelf" } }));
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Debug)]
pub struct Parsed {
    value: Value,
    /// The content as it was written, for lines and the order of keys.
    root: Node,
    survey: Survey,
}

impl Parsed {
    /// Parses JSON. The error says what is wrong and in which line.
    pub fn from_json(text: &str) -> Result<Self, String> {
        json::read(text).map(Self::new).map_err(|error| format!("not valid JSON: {error}"))
    }

    /// Parses JSON, or else YAML as CloudFormation reads it.
    pub fn from_json_or_yaml(text: &str) -> Result<Self, String> {
        json::read(text).or_else(|_| yaml::read(text)).map(Self::new)
    }

    fn new(root: Node) -> Self {
        let mut value = root.to_value();
        // The same whether or not serde_json has `preserve_order`. The text's order is in `keys`.
        value.sort_all_objects();
        Self { value, survey: Survey::of(&root), root }
    }

    /// The content. Of a repeated key it holds the last value.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The same, by value.
    pub fn into_value(self) -> Value {
        self.value
    }

    /// The line, from 1, of the value at a JSON pointer or else of its nearest ancestor.
    pub fn line(&self, pointer: &str) -> Option<usize> {
        let mut node = &self.root;
        for segment in segments(pointer)? {
            match node.child(segment) {
                Some(child) => node = child,
                None => break,
            }
        }
        Some(node.line)
    }

    /// The keys of the object at a JSON pointer, in the order of the file. Anything else has none.
    pub fn keys(&self, pointer: &str) -> Vec<&str> {
        match self.node_at(pointer) {
            Some(node) => node.keys(),
            None => Vec::new(),
        }
    }

    /// The node at a JSON pointer, with aliases followed.
    fn node_at(&self, pointer: &str) -> Option<&Node> {
        let mut node = self.root.resolved();
        for segment in segments(pointer)? {
            node = node.child(segment)?.resolved();
        }
        Some(node)
    }

    /// The pointer and line of each key that repeats an earlier one, up to the first hundred.
    pub fn duplicates(&self) -> &[(String, usize)] {
        &self.survey.duplicates
    }

    /// The pointer of each place where a YAML alias stands, in the order of the file, up to the first hundred.
    pub fn aliases(&self) -> &[String] {
        &self.survey.aliases
    }

    /// Whether the last key of a JSON pointer is written in YAML as a number without quotes, such as `007:`.
    ///
    /// In the [value](Self::value) every key is a string, with the digits as they were written.
    pub fn has_numeric_key(&self, pointer: &str) -> bool {
        let Some((parent, segment)) = pointer.rsplit_once('/') else { return false };
        let entry = self.node_at(parent).and_then(|parent| parent.entry(segment));
        entry.is_some_and(|entry| entry.has_numeric_key)
    }
}

/// The segments of a JSON pointer, still escaped. `None` if it is not one.
fn segments(pointer: &str) -> Option<impl Iterator<Item = &str>> {
    let mut parts = pointer.split('/');
    let before_first_slash = parts.next()?;
    if before_first_slash.is_empty() { Some(parts) } else { None }
}
