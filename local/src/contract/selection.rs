//! Which checks run: those that the caller has asked for, less those that it or the project skips.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::error::SetupError;
use super::responses::Rule;
use crate::document::read_value;

/// The caller's choices, by the names of the checks.
#[derive(Default)]
pub(super) struct Selection {
    /// If there are any, no others run.
    pub only: Vec<String>,
    /// Each with its reason.
    pub skipped: BTreeMap<String, String>,
    /// Where the project keeps its own skips.
    pub file: Option<PathBuf>,
}

impl Selection {
    /// Reads the file, if there is one, and makes sure that each name is among the `known` checks.
    pub fn settle(&mut self, known: &[&str]) -> Result<(), SetupError> {
        for name in self.only.iter().chain(self.skipped.keys()) {
            require_known(name, known).map_err(SetupError)?;
        }
        let Some(file) = self.file.as_deref().filter(|file| file.exists()) else { return Ok(()) };
        for (name, reason) in stored_skips(file, known).map_err(SetupError)? {
            // To ask for a check by name is how one finds out whether its skip is still needed.
            if !self.only.contains(&name) {
                self.skipped.insert(name, reason);
            }
        }
        Ok(())
    }

    /// Why this check, or this rule for all responses, does not run.
    pub fn reason_to_skip(&self, name: &str) -> Option<&str> {
        self.skipped.get(name).map(String::as_str)
    }

    /// Whether this check is asked for.
    ///
    /// A rule for all responses makes no call. So if only such rules are asked for, every check runs for them.
    pub fn includes(&self, name: &str) -> bool {
        self.only.iter().all(|wanted| is_rule(wanted)) || self.only.iter().any(|wanted| wanted == name)
    }
}

fn is_rule(name: &str) -> bool {
    Rule::ALL.iter().any(|rule| rule.name() == name)
}

fn require_known(name: &str, names: &[&str]) -> Result<(), String> {
    if names.contains(&name) {
        return Ok(());
    }
    Err(format!("there is no check `{name}`; the checks are {}", names.join(", ")))
}

/// The file is one object, with a reason for each check that it skips.
fn stored_skips(file: &Path, known: &[&str]) -> Result<Vec<(String, String)>, String> {
    let file_name = file.display();
    let content = read_value(file).map_err(|error| error.to_string())?;
    let Some(entries) = content.as_object() else {
        return Err(format!(r#"{file_name}: write it as {{ "name_of_check": "why it is skipped" }}"#));
    };

    let mut skips = Vec::new();
    for (name, reason) in entries {
        require_known(name, known).map_err(|fault| format!("{file_name}: {fault}"))?;
        match reason.as_str().map(str::trim) {
            Some(reason) if !reason.is_empty() => skips.push((name.clone(), reason.into())),
            _ => return Err(format!("{file_name}: `{name}` needs a reason, as text")),
        }
    }
    Ok(skips)
}
