//! Every `--help`, and the whole `--json` output of every command, against the files beside this one.
//!
//! `OVERWRITE=1` rewrites those files. That cannot hide the loss of a released flag or key, since
//! `cargo xtask guard` looks for each of those in them.

mod handler;
mod help;
#[path = "../commands/hook_bootstrap.rs"]
mod hook_bootstrap;
#[path = "../commands/http.rs"]
mod http;
mod json;

use std::path::{Path, PathBuf};

use snapbox::assert::Action;
use snapbox::{Assert, Data};

/// A file or folder beside this source file.
fn beside(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots").join(name)
}

/// Compares text with a snapshot, character by character.
#[track_caller]
fn assert_snapshot(name: &str, actual: &str) {
    let action = if std::env::var_os("OVERWRITE").is_some() { Action::Overwrite } else { Action::Verify };
    // As raw text, so that nothing in a snapshot acts as a wildcard.
    let expected = Data::read_from(&beside(name), Some(snapbox::data::DataFormat::Text)).raw();
    if let Err(difference) = Assert::new().action(action).try_eq(Some(&name), actual.into(), expected) {
        panic!("{difference}\nIf the change is meant, run again with OVERWRITE=1");
    }
}

/// The names of the files in a folder beside this source file, in order.
fn files_in(folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(beside(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
