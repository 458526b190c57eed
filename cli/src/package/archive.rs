//! Writes the two zip files of a package, and that of a custom resource.
//!
//! Their bytes depend on nothing but their content: entries are sorted by name, and times, permissions and
//! the system that made them are fixed.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use anyhow::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

/// The content of each file, by its path in the zip.
pub type Entries = BTreeMap<String, Vec<u8>>;

/// A package's `handler.zip`, which holds the executable for Lambda.
pub fn handler(bootstrap: &[u8]) -> Result<Vec<u8>> {
    executable(bootstrap, 9)
}

/// The zip of a custom resource's or a Lambda hook's function. It is made for every deployment, so its compression is quicker.
pub fn function(bootstrap: &[u8]) -> Result<Vec<u8>> {
    executable(bootstrap, 2)
}

fn executable(bootstrap: &[u8], compression_level: i64) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(compression_level))
        .unix_permissions(0o755);
    zip([("bootstrap", bootstrap)], options)
}

/// The outer zip. It is not compressed, just as the one of `cfn` is not.
pub fn package(entries: &Entries) -> Result<Vec<u8>> {
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).unix_permissions(0o644);
    let entries = entries.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()));
    zip(entries, options)
}

fn zip<'e>(
    entries: impl IntoIterator<Item = (&'e str, &'e [u8])>,
    options: SimpleFileOptions,
) -> Result<Vec<u8>> {
    let reproducible = options.last_modified_time(DateTime::default()).system(System::Unix);

    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(name, reproducible)?;
        writer.write_all(bytes)?;
    }
    Ok(writer.finish()?.into_inner())
}
