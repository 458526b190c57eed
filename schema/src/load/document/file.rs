//! Reads one schema file as JSON, within limits of size and depth.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use crate::load::error::LoadError;

const MAX_BYTES: u64 = 10_000_000;
/// Some editors on Windows put this at the start of a file.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// The JSON in `file`.
pub(crate) fn read(file: &Path) -> Result<Value, LoadError> {
    let fault = |message: String, remedy: &str| LoadError::of_file(file, message, remedy);

    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|open| open.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| fault(format!("cannot be read: {error}"), "Check the path"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(fault("is larger than the limit of 10 MB".into(), "Make the schema smaller"));
    }
    let text = str::from_utf8(&bytes)
        .map_err(|error| fault(format!("is not UTF-8: {error}"), "Save it as UTF-8"))?;
    serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK)).map_err(|error| {
        // serde_json tells this error from a fault of syntax only by its text.
        if error.to_string().starts_with("recursion limit") {
            let message = format!("is nested deeper than the limit of 127 levels at line {}", error.line());
            return fault(message, "Move inner objects to `definitions`");
        }
        fault(format!("is not valid JSON: {error}"), "Correct the syntax there")
    })
}
