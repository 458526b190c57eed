//! Fills in `{{Name}}`, which in inputs and overrides stands for the value of a stack's export.
//!
//! As in `cfn test`, this happens in the text, so a placeholder without quotes can stand for a number.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::contract::error::SetupError;
use crate::{Document, document};

/// The values of exports, by their names.
#[derive(Default)]
pub(in crate::contract) struct Exports(pub BTreeMap<String, String>);

/// The names of the placeholders that have no value.
type Unfilled = BTreeSet<String>;

impl Exports {
    /// The JSON in a file, with its placeholders filled in.
    pub fn read(&self, file: &Path) -> Result<Value, SetupError> {
        let (text, unfilled) = self.fill(&read_text(file)?);
        require_none(vec![(file, unfilled)])?;

        // A `Document` has the better errors, but turns `1.10` into a string, which `cfn test` does not.
        let name = file.display().to_string();
        let checked =
            Document::from_reader(text.as_bytes(), &name).and_then(|parsed| parsed.into_value(&name));
        checked.map_err(|error| SetupError(error.to_string()))?;
        serde_json::from_str(&text).map_err(|error| SetupError(format!("{name}: {error}")))
    }

    /// Fails if the files have placeholders without a value, and names them all.
    pub fn require_all_for(&self, files: &[PathBuf]) -> Result<(), SetupError> {
        let mut by_file = Vec::new();
        for file in files {
            let (_, unfilled) = self.fill(&read_text(file)?);
            by_file.push((file.as_path(), unfilled));
        }
        require_none(by_file)
    }

    fn fill(&self, text: &str) -> (String, Unfilled) {
        let mut filled = String::new();
        let mut unfilled = Unfilled::new();
        let mut is_in_string = false;
        let mut is_escaped = false;

        let mut rest = text;
        while let Some(character) = rest.chars().next() {
            if let Some((name, after)) = placeholder_at_start(rest) {
                match self.0.get(name) {
                    Some(value) if is_in_string => filled += &escaped(value),
                    Some(value) => filled += value,
                    None => unfilled.extend([name.into()]),
                }
                rest = after;
                continue;
            }

            is_in_string ^= character == '"' && !is_escaped;
            is_escaped = character == '\\' && !is_escaped;
            filled.push(character);
            rest = &rest[character.len_utf8()..];
        }
        (filled, unfilled)
    }
}

/// Fails with each unfilled name, and the first file that has it.
fn require_none(by_file: Vec<(&Path, Unfilled)>) -> Result<(), SetupError> {
    let mut lines = Vec::new();
    let mut said = Unfilled::new();
    for (file, unfilled) in by_file {
        for name in unfilled {
            if said.insert(name.clone()) {
                lines.push(format!("\n  {{{{{name}}}}} in {}: --export {name}=VALUE", file.display()));
            }
        }
    }
    if lines.is_empty() {
        return Ok(());
    }
    Err(SetupError(format!(
        "these placeholders have no value. Give each with --export (in a test, Suite::export), or deploy a \
         local stack that exports it in this region:{}",
        lines.concat()
    )))
}

fn read_text(file: &Path) -> Result<String, SetupError> {
    document::read_text(file).map_err(|error| SetupError(error.to_string()))
}

/// The name in the placeholder with which `text` starts, and the text after it. `{{a_b}}` and `{{a.b}}` are
/// none, since no export can have such a name.
fn placeholder_at_start(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix("{{")?;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c.is_whitespace() || c == '-' || c == ':';
    let (name, rest) = inner.split_at(inner.find(|c| !is_allowed(c))?);
    let after = rest.strip_prefix("}}")?;
    Some((name.trim(), after)).filter(|(name, _)| !name.is_empty())
}

/// `value` as it must be written between the quotes of a JSON string.
fn escaped(value: &str) -> String {
    let quoted = Value::from(value).to_string();
    quoted[1..quoted.len() - 1].into()
}
