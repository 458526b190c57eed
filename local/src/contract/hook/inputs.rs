//! Reads the inputs of `cfn test` for a hook: for each handler, what must pass and what must fail.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use cfn_schema::{CHANGE_SET, HookAction, HookSchema, STACK};
use serde_json::Value;

use crate::contract::SetupError;
use crate::contract::inputs::Exports;
use crate::hook::covers;

/// One target of one file.
#[derive(Clone)]
pub(super) struct Case {
    file: String,
    /// What the names of its set's files begin with, such as `inputs_1`.
    pub set: String,
    pub action: HookAction,
    pub target_name: String,
    pub model: Value,
    pub must_pass: bool,
}

impl Case {
    pub fn is_resource(&self) -> bool {
        ![STACK, CHANGE_SET].contains(&self.target_name.as_str())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} in {}", self.action, self.target_name, self.file)
    }
}

/// Every case in the folder, and remarks on what is not tried.
pub(super) fn read(
    folder: &Path,
    schema: &HookSchema,
    exports: &Exports,
) -> Result<(Vec<Case>, Vec<String>), SetupError> {
    let mut cases = Vec::new();
    let mut remarks = BTreeSet::new();
    for set in set_names(folder)? {
        for action in HookAction::all().filter(|action| !schema.targets(*action).is_empty()) {
            for must_pass in [true, false] {
                let file = file_of(folder, &set, action, must_pass)?;
                let Value::Object(models) = exports.read(&file)? else {
                    return Err(SetupError(format!(
                        "{}: expected an object with a key for each target",
                        file.display()
                    )));
                };
                let patterns = schema.targets(action);
                for pattern in
                    patterns.iter().filter(|pattern| !models.keys().any(|name| covers(pattern, name)))
                {
                    let fault = format!("{} has no input for the target {pattern}", file.display());
                    if !pattern.contains(['*', '?']) {
                        return Err(SetupError(fault));
                    }
                    remarks.insert(format!(
                        "{fault}, so that is not tried. `cfn test` wants one for each type that fits."
                    ));
                }

                let name = file.file_name().unwrap_or_default().to_string_lossy();
                let is_target = |name: &String| patterns.iter().any(|pattern| covers(pattern, name));
                for (target_name, model) in models.into_iter().filter(|(name, _)| is_target(name)) {
                    if !model.is_object() {
                        return Err(SetupError(format!(
                            "{}: the input for {target_name} is not an object",
                            file.display()
                        )));
                    }
                    cases.push(Case {
                        file: name.to_string(),
                        set: set.clone(),
                        action,
                        target_name,
                        model,
                        must_pass,
                    });
                }
            }
        }
    }

    if cases.is_empty() {
        return Err(SetupError(format!(
            "no file in {} has an input for any of the hook's targets",
            folder.display()
        )));
    }
    // The order of a file's keys depends on a feature of serde_json.
    cases.sort_by_cached_key(|case| {
        (case.set.clone(), case.action, !case.must_pass, case.target_name.clone())
    });
    Ok((cases, remarks.into_iter().collect()))
}

/// The `inputs_N` of each file that is for a handler. There is at least one.
fn set_names(folder: &Path) -> Result<BTreeSet<String>, SetupError> {
    let entries = folder.read_dir().map_err(|error| SetupError(format!("{}: {error}", folder.display())))?;
    let mut names = BTreeSet::new();
    for entry in entries.flatten() {
        let file = entry.file_name().to_string_lossy().into_owned();
        let set = HookAction::all().find_map(|action| file.strip_suffix(&ending(action)));
        names.extend(
            set.filter(|set| !set.starts_with('.')).map(|set| set.trim_end_matches("_invalid").to_owned()),
        );
    }
    if names.is_empty() {
        return Err(SetupError(format!("{} has no inputs_1_pre_create.json", folder.display())));
    }
    Ok(names)
}

/// `_pre_create.json` and the like.
fn ending(action: HookAction) -> String {
    format!("_pre_{}.json", action.to_string().to_lowercase())
}

/// What must fail may also stand in one file for all handlers.
fn file_of(folder: &Path, set: &str, action: HookAction, must_pass: bool) -> Result<PathBuf, SetupError> {
    let own = folder.join(format!("{set}{}{}", if must_pass { "" } else { "_invalid" }, ending(action)));
    let shared = (!must_pass).then(|| folder.join(format!("{set}_invalid.json")));
    let found = [own.clone()].into_iter().chain(shared).find(|file| file.exists());
    found.ok_or_else(|| {
        let verdict = if must_pass { "pass" } else { "refuse" };
        SetupError(format!("{} is missing. It has what `{}` must {verdict}", own.display(), action.handler()))
    })
}
