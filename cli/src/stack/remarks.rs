//! Keeps the warnings, the invented values and the verdicts of hooks of a command, for its JSON result.

use std::sync::{Mutex, MutexGuard, PoisonError};

use cfn_stack::{HookResult, Invention, Progress};
use serde_json::{Value, json};

/// The engine's observer fills this while the command runs.
#[derive(Default)]
pub struct Remarks(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    warnings: Vec<String>,
    inventions: Vec<Invention>,
    hook_results: Vec<HookResult>,
}

impl Remarks {
    pub fn keep(&self, progress: Progress) {
        match progress {
            Progress::Warning(message) => self.kept().warnings.push(message.into()),
            Progress::Invented(invention) => self.kept().inventions.push(invention.clone()),
            Progress::Hook(result) => self.kept().hook_results.push(result.clone()),
            _ => {}
        }
    }

    /// `result` is an object.
    pub fn added_to(&self, mut result: Value) -> Value {
        let kept = self.kept();
        result["warnings"] = json!(kept.warnings);
        result["Invented"] = json!(kept.inventions);
        if !kept.hook_results.is_empty() {
            result["HookResults"] = json!(kept.hook_results);
        }
        result
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
