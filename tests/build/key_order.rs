//! Generates code from schemas whose keys run backwards, for `tests/goldens.rs` to compare.
//!
//! A test cannot do this itself, since its serde_json may sort the keys as it parses. A build script has
//! features of its own, and this one has `preserve_order`, as any author's build script might.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// Writes a schema into `folder` with its keys backwards, and beside it the code that it generates.
pub fn generate_backwards(schema: &Path, folder: &Path) -> Result<(), Box<dyn Error>> {
    let copy = copy_backwards(schema, folder)?;
    Ok(fs::write(copy.with_extension("rs"), cfn_codegen::generate(&copy)?)?)
}

/// Writes a JSON file into `folder` with its keys backwards, and returns the copy's path.
pub fn copy_backwards(original: &Path, folder: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let mut json: Value = serde_json::from_slice(&fs::read(original)?)?;
    json.sort_all_objects();
    let text = backwards(json).to_string();
    let parsed: serde_json::Map<String, Value> = serde_json::from_str(&text)?;
    assert!(parsed.keys().rev().is_sorted(), "serde_json has sorted the keys, so nothing would be tested");

    fs::create_dir_all(folder)?;
    let copy = folder.join(original.file_name().ok_or("a schema has no name")?);
    fs::write(&copy, text)?;
    Ok(copy)
}

fn backwards(value: Value) -> Value {
    match value {
        Value::Object(entries) => {
            entries.into_iter().rev().map(|(key, value)| (key, backwards(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(backwards).collect(),
        scalar => scalar,
    }
}
