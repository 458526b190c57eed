//! Holds the checkout to the promises of the release: it may add, but never remove or change.
//!
//! Most parts describe the release and the checkout as [`Promises`], and name those that are gone.

mod api;
mod commands;
mod generated;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::shell::{self, Run};

/// The commit of the latest release.
const RELEASE: &str = "e5c511c1b5a4c5f84425e87b7fdc3297c3eb71e4";

/// Check that the crates, the generated code and the commands keep all that was released
#[derive(clap::Args)]
pub struct Args {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// At a release: add the flags and JSON keys of today's snapshots to the released ones
    #[arg(long, conflicts_with = "parts")]
    record: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    /// What the released fixtures generate, against the released goldens
    Generated,
    /// The snapshots of `--help` and `--json`, against the released flags and keys
    Commands,
    /// The library crates' features, and their API by cargo-semver-checks
    Api,
}

/// Facts that a user may rely on, each as one line of text.
type Promises = BTreeSet<String>;

pub fn run(args: &Args) -> Result<()> {
    if args.record {
        return commands::record();
    }
    let parts = if args.parts.is_empty() { Part::value_variants() } else { &args.parts };
    let mut failed = 0;
    for part in parts {
        println!("== {part:?}");
        let outcome = match part {
            Part::Generated => generated::check(),
            Part::Commands => commands::check(),
            Part::Api => api::check(),
        };
        if let Err(error) = outcome {
            eprintln!("{error:#}");
            failed += 1;
        }
    }
    println!("guard: {} passed, {failed} failed", parts.len() - failed);
    ensure!(failed == 0, "the promises of the release are not known to hold");
    Ok(())
}

/// Fails unless each of the released promises is among today's.
fn ensure_kept(released: &Promises, today: &Promises) -> Result<()> {
    ensure!(!released.is_empty(), "no released promise was found, so nothing would be checked");
    let broken: Vec<_> = released.difference(today).map(String::as_str).collect();
    ensure!(broken.is_empty(), "These were released, and are gone or changed:\n  {}", broken.join("\n  "));
    println!("All {} released promises are kept.", released.len());
    Ok(())
}

/// The files of the release, in a temporary folder.
pub fn released_tree() -> Result<tempfile::TempDir> {
    let lookup = shell::command("git", ["cat-file", "-e", &format!("{RELEASE}^{{commit}}")]).output();
    ensure!(
        lookup.is_ok_and(|lookup| lookup.status.success()),
        "git cannot find the released commit {RELEASE}. Use a clone with its history: `git fetch --unshallow`"
    );
    let tree = tempfile::tempdir()?;
    let archive = tree.path().join("release.tar");
    shell::command("git", ["archive", RELEASE, "--output"]).arg(&archive).run()?;
    shell::command("tar", ["-xf"]).arg(&archive).current_dir(tree.path()).run()?;
    Ok(tree)
}

/// The files in a folder, each with its name less the extension.
fn files_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_file() {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            files.push((name, path));
        }
    }
    Ok(files)
}
