//! Reads what a hook says of its targets, and the folder with their schemas.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::HookAction;
use crate::load::document::file;
use crate::load::document::subschemas::is_list_of;
use crate::load::{LoadError, Provider, is_type_name};

/// Fails if a list of targets cannot be read. To take it for empty would leave those targets unchecked.
pub(super) fn require_readable(hook: &Provider) -> Result<(), LoadError> {
    for action in HookAction::all() {
        let handler = hook.document()["handlers"].get(action.handler());
        if handler.is_some_and(|handler| !is_list_of(&handler["targetNames"], Value::is_string)) {
            let pointer = format!("/handlers/{}/targetNames", action.handler());
            let remedy = "List the targets, as in [\"AWS::SQS::Queue\", \"STACK\"]";
            return Err(hook.bundle.error(&pointer, "this is not a list of names", remedy));
        }
    }
    Ok(())
}

/// The schemas in a folder, sorted by type name. A folder that does not exist has none.
pub(super) fn read_folder(folder: &Path) -> Result<Vec<Provider>, LoadError> {
    let files = match json_files(folder) {
        Ok(files) => files,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => {
            return Err(LoadError::of_file(folder, format!("cannot be read: {error}"), "Make it a folder"));
        }
    };

    let mut targets: Vec<Provider> = Vec::new();
    for path in files {
        let target = Provider::without_identifier(file::read(&path)?, &path)?;
        let type_name = &target.schema().type_name;
        if !is_type_name(type_name) {
            let remedy = "Write Organization::Service::Resource, each part 2 to 64 letters or digits";
            return Err(target.bundle.error("/typeName", "this is not a type name", remedy));
        }
        // Their modules and their files in a package have the name in lower case.
        if let Some(twin) =
            targets.iter().find(|other| other.schema().type_name.eq_ignore_ascii_case(type_name))
        {
            let message = format!("{} has this type too", twin.files()[0].display());
            return Err(target.bundle.error("/typeName", message, "Remove one of the two"));
        }
        targets.push(target);
    }
    targets.sort_by(|one, other| one.schema().type_name.cmp(&other.schema().type_name));
    Ok(targets)
}

/// Sorted by name. Hidden files, such as an editor's, are left out.
fn json_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let name = entry?.file_name();
        let text = name.to_string_lossy();
        if text.ends_with(".json") && !text.starts_with('.') {
            files.push(folder.join(&name));
        }
    }
    files.sort();
    Ok(files)
}
