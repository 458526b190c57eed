//! Reads the JSON and YAML files that people write, within a limit of size. `cfn-schema` parses them.

use std::io::Read;
use std::path::Path;

use cfn_schema::Parsed;
use serde_json::Value;

const MAX_BYTES: u64 = 10_000_000;
/// Editors on Windows put this before UTF-8 text.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Why a file could not be read. The message names the file and, where there is one, the line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DocumentError(String);

/// A JSON or YAML file, with the line of each value and the order of its keys.
///
/// YAML is read as CloudFormation reads it: `!Ref` and the other short tags become their long forms,
/// `yes`, `no`, `on` and `off` are booleans, and a date is a string. In both formats a number that
/// would not print as it was written, such as `1.10`, stays a string, so that no digit is lost.
///
/// JSON may nest 127 levels deep and YAML 100. A file's aliases may stand for 1 MB of memory for each
/// KB of its text, at least 4 MB and at most 64.
///
/// ```
/// use cfn_local::Document;
/// use serde_json::json;
///
/// let document = Document::from_reader("Version: 1.10\nName: !Ref Shelf".as_bytes(), "shelf.yaml")?;
/// assert_eq!(document.value(), &json!({ "Version": "1.10", "Name": { "Ref": "Shelf" } }));
/// assert_eq!(document.line("/Name"), Some(2));
/// # Ok::<(), cfn_local::DocumentError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Document(Parsed);

impl Document {
    /// Reads a UTF-8 file of at most 10 MB.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DocumentError> {
        let name = path.as_ref().display().to_string();
        Self::parse(&read_text(path.as_ref())?, &name)
    }

    /// Reads a stream. `name` stands for it in errors; if it ends in `.json`, only JSON is accepted.
    pub fn from_reader(reader: impl Read, name: &str) -> Result<Self, DocumentError> {
        Self::parse(&text_of(reader, name)?, name)
    }

    fn parse(text: &str, name: &str) -> Result<Self, DocumentError> {
        let parse = if name.ends_with(".json") { Parsed::from_json } else { Parsed::from_json_or_yaml };
        parse(text).map(Self).map_err(|reason| DocumentError(format!("{name}: {reason}")))
    }

    /// The content. Of a repeated key it holds the last value.
    pub fn value(&self) -> &Value {
        self.0.value()
    }

    /// The content, or an error that names the first repeated key.
    pub fn into_value(self, name: &str) -> Result<Value, DocumentError> {
        match self.duplicates().first() {
            Some((pointer, line)) => {
                Err(DocumentError(format!("{name}: the key {pointer} is repeated at line {line}")))
            }
            None => Ok(self.0.into_value()),
        }
    }

    /// The line, from 1, of the value at a JSON pointer or else of its nearest ancestor.
    pub fn line(&self, pointer: &str) -> Option<usize> {
        self.0.line(pointer)
    }

    /// The keys of the object at a JSON pointer, in the order of the file. Anything else has none.
    pub fn keys(&self, pointer: &str) -> Vec<&str> {
        self.0.keys(pointer)
    }

    /// The pointer and line of each key that repeats an earlier one, up to the first hundred.
    pub fn duplicates(&self) -> &[(String, usize)] {
        self.0.duplicates()
    }

    /// The pointer of each place where a YAML alias stands, in the order of the file, up to the first hundred.
    pub fn aliases(&self) -> &[String] {
        self.0.aliases()
    }

    /// Whether the last key of a JSON pointer is written in YAML as a number without quotes, such as `007:`.
    ///
    /// In the [value](Self::value) every key is a string, with the digits as they were written.
    pub fn has_numeric_key(&self, pointer: &str) -> bool {
        self.0.has_numeric_key(pointer)
    }
}

/// The content of a file in which no key is repeated.
pub(crate) fn read_value(path: &Path) -> Result<Value, DocumentError> {
    Document::read(path)?.into_value(&path.display().to_string())
}

/// The text of a UTF-8 file of at most 10 MB.
pub(crate) fn read_text(path: &Path) -> Result<String, DocumentError> {
    let name = path.display().to_string();
    let file = std::fs::File::open(path).map_err(|error| DocumentError(format!("{name}: {error}")))?;
    text_of(file, &name)
}

fn text_of(reader: impl Read, name: &str) -> Result<String, DocumentError> {
    let fail = |reason: String| DocumentError(format!("{name}: {reason}"));

    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| fail(error.to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(fail("larger than the limit of 10 MB".into()));
    }

    let text = str::from_utf8(&bytes).map_err(|error| fail(format!("{error}; save it as UTF-8")))?;
    Ok(text.trim_start_matches(BYTE_ORDER_MARK).into())
}
