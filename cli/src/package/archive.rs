//! Zip files that depend on nothing but their content.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

pub type Entries = BTreeMap<String, Vec<u8>>;

/// `handler.zip`.
pub fn handler(bootstrap: &[u8]) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(9));
    zip([("bootstrap", bootstrap)], options.unix_permissions(0o755))
}

/// The outer zip, which `cfn` leaves uncompressed.
pub fn package(entries: &Entries) -> Result<Vec<u8>> {
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).unix_permissions(0o644);
    zip(entries.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())), options)
}

fn zip<'e>(
    entries: impl IntoIterator<Item = (&'e str, &'e [u8])>,
    options: SimpleFileOptions,
) -> Result<Vec<u8>> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(name, options.last_modified_time(DateTime::default()).system(System::Unix))?;
        writer.write_all(bytes)?;
    }
    Ok(writer.finish()?.into_inner())
}

/// Adds the file or folder `name`, if there is one. Hidden files and linked folders stay at home.
pub fn add_tree(entries: &mut Entries, root: &Path, name: &str) -> Result<()> {
    let path = root.join(name);
    let unreadable = || format!("{} cannot be read", path.display());
    if path.is_file() {
        entries.insert(name.into(), std::fs::read(&path).with_context(unreadable)?);
    } else if path.is_dir() && !path.is_symlink() {
        for entry in path.read_dir().with_context(unreadable)? {
            let child = entry?.file_name().to_string_lossy().into_owned();
            if !child.starts_with('.') {
                add_tree(entries, root, &format!("{name}/{child}"))?;
            }
        }
    }
    Ok(())
}
