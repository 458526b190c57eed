//! Reads the sets of inputs in a folder, and finds what `cfn test` would refuse in them.

use std::collections::BTreeSet;
use std::path::Path;

use cfn_schema::{Provider, Schema, Validator};
use serde_json::Value;

use super::{Exports, Inputs, require_valid};
use crate::contract::error::SetupError;

/// Each set in `folder`, in the order of their names. A set without an update file updates to the same values.
pub(in crate::contract) fn read(
    folder: &Path,
    provider: &Provider,
    validator: &Validator,
    exports: &Exports,
) -> Result<Vec<Inputs>, SetupError> {
    let schema = provider.schema();
    let names = set_names(folder)?;
    let file_of = |name: &str, action: &str| folder.join(format!("{name}_{action}.json"));
    let update_file_of = |name: &str| {
        // Without that handler, `cfn init` still leaves an update file, which nothing needs.
        Some(file_of(name, "update")).filter(|file| provider.has_handler("update") && file.exists())
    };
    let read_valid = |file: &Path| {
        let properties = exports.read(file)?;
        require_valid(schema, validator, &file.display().to_string(), &properties)?;
        Ok(properties)
    };

    let mut files = Vec::from_iter(names.iter().map(|name| file_of(name, "create")));
    files.extend(names.iter().filter_map(|name| update_file_of(name)));
    exports.require_all_for(&files)?;

    let mut sets = Vec::new();
    for name in names {
        let create = read_valid(&file_of(&name, "create"))?;
        let update = update_file_of(&name).map(|file| read_valid(&file)).transpose()?;
        let update_fault = match &update {
            Some(update) => identifier_fault(schema, &name, &create, update),
            None => Some(format!("There is no {name}_update.json, and `cfn test` fails without one.")),
        };

        let update = update.unwrap_or_else(|| create.clone());
        sets.push(Inputs { update_fault, ..Inputs::new(schema, Some(name), create, update) });
    }
    Ok(sets)
}

/// The `NAME` of each `NAME_create.json`. There is at least one.
fn set_names(folder: &Path) -> Result<BTreeSet<String>, SetupError> {
    let entries = folder.read_dir().map_err(|error| SetupError(format!("{}: {error}", folder.display())))?;

    let mut names = BTreeSet::new();
    for entry in entries.flatten() {
        if let Some(name) = entry.file_name().to_str().and_then(|file| file.strip_suffix("_create.json")) {
            names.insert(name.to_owned());
        }
    }

    if names.is_empty() {
        return Err(SetupError(format!("{} has no inputs_1_create.json", folder.display())));
    }
    Ok(names)
}

/// `cfn test` wants the update file to repeat each part of the identifier that is create-only.
fn identifier_fault(schema: &Schema, name: &str, create: &Value, update: &Value) -> Option<String> {
    for path in schema.primary_identifier.iter().filter(|path| schema.create_only.contains(path)) {
        let fault = match path.get(update) {
            None => "leaves out",
            Some(value) if Some(value) != path.get(create) => "changes",
            Some(_) => continue,
        };
        let remedy = if schema.read_only.contains(path) {
            "It is read-only too, so take it out of `createOnlyProperties`".into()
        } else {
            format!("Give it the same value there and in {name}_create.json")
        };
        return Some(format!(
            "{name}_update.json {fault} the create-only identifier {path}, which `cfn test` refuses. {remedy}."
        ));
    }
    None
}
