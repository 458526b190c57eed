//! Finds resource schemas in a folder, in a zip, or in a zip that it downloads.
//!
//! A schema is known by its `typeName`, since collections name their files in different ways.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cfn_schema::{Provider, is_type_name};
use glob::Pattern;
use serde::Deserialize;
use tempfile::NamedTempFile;
use zip::ZipArchive;

use crate::package::schema_text;

/// The loader's own limit for a file.
const MOST_BYTES: u64 = 10_000_000;
/// AWS's zip has about 3 MB.
const LARGEST_DOWNLOAD: &str = "100M";
const DOWNLOAD_SECONDS: &str = "300";

/// A schema that loads, as one file.
pub struct TargetSchema {
    pub type_name: String,
    pub text: String,
}

/// The schemas of the `wanted` types, sorted by name. Each name or pattern must find one.
pub fn fetch(source: &str, wanted: &[String]) -> Result<Vec<TargetSchema>> {
    let patterns =
        wanted.iter().map(|name| Pattern::new(name).with_context(|| format!("{name} is not a pattern")));
    let mut search =
        Search { patterns: patterns.collect::<Result<_>>()?, found: BTreeMap::new(), unreadable: Vec::new() };

    let is_url = source.starts_with("https://") || source.starts_with("http://");
    // A presigned URL has its signature in the query.
    let name = if is_url { source.split('?').next().unwrap_or_default() } else { source };
    let searched = match Path::new(source) {
        _ if is_url => download(source).and_then(|zip| search.zip(zip.path())),
        folder if folder.is_dir() => search.folder(folder),
        zip => search.zip(zip),
    };
    searched.with_context(|| format!("cannot take schemas from {name}"))?;

    for pattern in &search.patterns {
        if !search.found.keys().any(|type_name| pattern.matches(type_name)) {
            let remark = search.unreadable.first().map(|first| {
                format!(
                    ". {} of its files cannot be read as a schema, such as {first}",
                    search.unreadable.len()
                )
            });
            bail!("{name} has no schema of {pattern}, so nothing was written{}", remark.unwrap_or_default());
        }
    }
    Ok(search.found.into_iter().map(|(type_name, text)| TargetSchema { type_name, text }).collect())
}

struct Search {
    patterns: Vec<Pattern>,
    /// The text of each schema, by the name of its type.
    found: BTreeMap<String, String>,
    /// The name of each file that is no schema, with the reason.
    unreadable: Vec<String>,
}

impl Search {
    fn folder(&mut self, folder: &Path) -> Result<()> {
        let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.sort();
        for path in files.iter().filter(|path| path.is_file() && is_json(&path.to_string_lossy())) {
            let file = File::open(path).with_context(|| path.display().to_string())?;
            if let Some(TargetSchema { type_name, .. }) = self.if_wanted(&path.to_string_lossy(), file)? {
                self.found.insert(type_name, schema_text(&Provider::load(path)?)?);
            }
        }
        Ok(())
    }

    fn zip(&mut self, path: &Path) -> Result<()> {
        let mut archive = ZipArchive::new(File::open(path)?).context("it is neither a folder nor a zip")?;
        // Within an empty folder, a reference to another file finds none of the user's.
        let empty = tempfile::tempdir()?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let name = entry.name()?.into_owned();
            if !is_json(&name) {
                continue;
            }
            if let Some(TargetSchema { type_name, text }) = self.if_wanted(&name, entry)? {
                let loaded =
                    Provider::from_value(serde_json::from_str(&text)?, empty.path().join("schema.json"));
                if let Err(error) = loaded {
                    let problem = error.problem();
                    bail!(
                        "its schema of {type_name} does not load: {} at {}",
                        problem.message,
                        problem.pointer
                    );
                }
                self.found.insert(type_name, text);
            }
        }
        Ok(())
    }

    /// The file as it is written, if it has a type that is wanted and has not been found yet.
    fn if_wanted(&mut self, name: &str, file: impl Read) -> Result<Option<TargetSchema>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Heading {
            type_name: String,
        }

        let mut bytes = Vec::new();
        file.take(MOST_BYTES).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        let type_name = match serde_json::from_str(text) {
            Ok(Heading { type_name }) => type_name,
            Err(error) => {
                self.unreadable.push(format!("{name}: {error}"));
                return Ok(None);
            }
        };
        // The name becomes that of a file.
        let is_wanted =
            is_type_name(&type_name) && self.patterns.iter().any(|pattern| pattern.matches(&type_name));
        let is_new = !self.found.contains_key(&type_name);
        Ok((is_wanted && is_new).then(|| TargetSchema { type_name, text: text.into() }))
    }
}

fn is_json(name: &str) -> bool {
    name.ends_with(".json")
}

/// curl knows the user's proxy and certificates, and this program then needs no TLS of its own.
fn download(url: &str) -> Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--silent", "--show-error", "--location", "--globoff"]);
    curl.args(["--max-filesize", LARGEST_DOWNLOAD, "--max-time", DOWNLOAD_SECONDS]);
    curl.arg("--output").arg(file.path()).args(["--url", url]).stdin(Stdio::null());

    let advice = "Download the zip in another way, and name the file";
    let output = curl.output().with_context(|| format!("curl could not be started. {advice}"))?;
    ensure!(output.status.success(), "{}. {advice}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(file)
}
