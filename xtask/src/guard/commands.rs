//! Commands, flags and JSON keys may only be added.
//!
//! The tests of `cargo-cfn` hold the program to its snapshots. This holds the snapshots to a list of
//! what was released, which overwriting them does not touch.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Promises, ensure_kept, files_in};
use crate::shell;

fn snapshots() -> PathBuf {
    shell::repository().join("cli/tests/snapshots")
}

fn released_list() -> PathBuf {
    snapshots().join("released.txt")
}

const HEADING: &str =
    "# What the released commands promise. `cargo xtask guard --record` adds to it. Never remove a line.";

pub fn check() -> Result<()> {
    ensure_kept(&released()?, &today()?)
}

/// Adds today's promises to the released ones.
pub fn record() -> Result<()> {
    let mut promises = released()?;
    promises.extend(today()?);
    let lines: String = promises.iter().flat_map(|promise| [promise, "\n"]).collect();
    Ok(fs::write(released_list(), format!("{HEADING}\n{lines}"))?)
}

fn released() -> Result<Promises> {
    let list = fs::read_to_string(released_list()).context("the list of released promises cannot be read")?;
    Ok(list.lines().filter(|line| !line.starts_with('#')).map(String::from).collect())
}

/// What the snapshots promise.
fn today() -> Result<Promises> {
    let mut promises = Promises::new();
    for (name, file) in files_in(&snapshots().join("help"))? {
        let facts = of_help(&fs::read_to_string(file)?);
        promises.extend(facts.iter().map(|fact| format!("help/{name}: {fact}")));
    }
    for (name, file) in files_in(&snapshots().join("json"))? {
        let output =
            serde_json::from_slice(&fs::read(file)?).with_context(|| format!("{name} is not JSON"))?;
        promises.extend(of_json("", &output).iter().map(|fact| format!("json/{name}: {fact}")));
    }
    Ok(promises)
}

/// Each flag and argument in clap's help, with the values that it lists and its default.
fn of_help(help: &str) -> Vec<String> {
    let mut facts = Vec::new();
    // The flag or argument that the current line describes.
    let mut subject = String::new();
    let mut position = 0;
    for line in help.lines() {
        let text = line.trim_start();
        // Entries are indented by 2 or 6, and the lines that describe them by more.
        let is_entry = matches!(line.len() - text.len(), 2 | 6);
        let entry = text.split("  ").next().unwrap_or_default();
        if is_entry && entry.starts_with('-') {
            let takes_value = if entry.contains('<') { " VALUE" } else { "" };
            for flag in entry.split([',', ' ']).filter(|word| word.starts_with('-')) {
                facts.push(format!("{flag}{takes_value}"));
                subject = flag.into();
            }
        } else if is_entry && entry.starts_with(['<', '[']) {
            position += 1;
            subject = format!("argument {position}");
            facts.push(subject.clone());
            if entry.starts_with('[') {
                facts.push(format!("{subject} is optional"));
            }
        } else if let Some((value, _)) = text.strip_prefix("- ").and_then(|rest| rest.split_once(':')) {
            facts.push(format!("{subject} accepts {value}"));
        }

        if let Some(values) = bracketed(text, "[possible values: ") {
            facts.extend(values.split(", ").map(|value| format!("{subject} accepts {value}")));
        }
        // A default with spaces in it is prose, which may be reworded.
        if let Some(default) = bracketed(text, "[default: ").filter(|default| !default.contains(' ')) {
            facts.push(format!("{subject} defaults to {default}"));
        }
    }
    facts
}

/// The text between `opening` and the next `]`.
fn bracketed<'a>(text: &'a str, opening: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(opening)?;
    let (inside, _) = rest.split_once(']')?;
    Some(inside)
}

/// The path and the kind of each value. `*` stands for any item of an array.
fn of_json(path: &str, value: &Value) -> Vec<String> {
    let mut facts = Vec::new();
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(items) => {
            facts.extend(items.iter().flat_map(|item| of_json(&format!("{path}/*"), item)));
            "an array"
        }
        Value::Object(entries) => {
            // An object needs no line of its own, since the paths of its keys imply it.
            return entries.iter().flat_map(|(key, item)| of_json(&format!("{path}/{key}"), item)).collect();
        }
    };
    facts.push(format!("{path} is {kind}"));
    facts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn help_is_read_in_both_of_claps_layouts() {
        let help = "Usage: pot [OPTIONS] <NAME>\n\nArguments:\n  <NAME>  A name\n  [FILE]  A file [default: any file]\n\n\
                    Options:\n  -o, --output <FILE>  Like --dry-run [possible values: a, b]\n      --dry-run\n          \
                    --other is prose here\n      --mode <MODE>\n          - keep:  Keep it\n          [default: keep]\n";
        let expected = [
            "argument 1",
            "argument 2",
            "argument 2 is optional",
            "-o VALUE",
            "--output VALUE",
            "--output accepts a",
            "--output accepts b",
            "--dry-run",
            "--mode VALUE",
            "--mode accepts keep",
            "--mode defaults to keep",
        ];
        assert_eq!(of_help(help), expected);
    }

    #[test]
    fn json_is_read_as_paths_and_kinds() {
        let output = serde_json::json!({ "Pots": [{ "Size": 1 }, { "Lid": null }], "Valid": true });
        let expected =
            ["/Pots/*/Size is a number", "/Pots/*/Lid is null", "/Pots is an array", "/Valid is a boolean"];
        assert_eq!(of_json("", &output), expected);
    }
}
