//! The `--help` of each command.

use std::process::Command;

use crate::{assert_snapshot, files_in};

/// The help of every command, by its words after `cargo`, found by following the lists of subcommands.
pub fn of_every_command() -> Vec<(Vec<String>, String)> {
    let mut found = Vec::new();
    let mut pending = vec![vec!["cfn".to_owned()]];
    while let Some(words) = pending.pop() {
        let output =
            Command::new(env!("CARGO_BIN_EXE_cargo-cfn")).args(&words).arg("--help").output().unwrap();
        assert!(output.status.success(), "{words:?}");
        let help = String::from_utf8(output.stdout).unwrap();
        for subcommand in subcommands(&help) {
            pending.push([&words[..], &[subcommand.into()]].concat());
        }
        found.push((words, help));
    }
    found
}

/// The names under "Commands:" in a help text, without clap's own `help`.
pub fn subcommands(help: &str) -> Vec<&str> {
    let list =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    list.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect()
}

#[test]
fn each_command_has_its_help_and_no_snapshot_is_left_over() {
    let mut files = Vec::new();
    for (words, help) in of_every_command() {
        let file = format!("{}.txt", words.join("-"));
        // Editors remove the spaces that clap puts on empty lines.
        let trimmed: String = help.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
        assert_snapshot(&format!("help/{file}"), &trimmed);
        files.push(file);
    }
    files.sort();
    assert_eq!(files, files_in("help"));
}
