//! Reads a file that `invoke` is given.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use cfn_local::Document;
use serde_json::{Value, json};

/// More than [`Document`] takes, so that it can say so.
const MOST_BYTES: u64 = 11_000_000;

pub(super) struct InputFile {
    /// What it is called in errors.
    pub name: String,
    /// An object. That of an empty file is empty.
    pub value: Value,
    /// As it is written, which is how a hook gets a template.
    pub text: String,
}

impl InputFile {
    /// `-` stands for standard input.
    pub fn read(path: &Path) -> Result<Self> {
        let mut name = path.display().to_string();
        let reader: Box<dyn Read> = if name == "-" {
            name = "standard input".into();
            Box::new(std::io::stdin())
        } else {
            Box::new(File::open(path).context(name.clone())?)
        };
        let mut bytes = Vec::new();
        reader.take(MOST_BYTES).read_to_end(&mut bytes).context(name.clone())?;

        let value = match Document::from_reader(bytes.as_slice(), &name)?.into_value(&name)? {
            Value::Null => json!({}),
            object @ Value::Object(_) => object,
            _ => bail!("{}: expected an object of properties", path.display()),
        };
        Ok(Self { name, value, text: String::from_utf8(bytes)? })
    }
}
