//! Gathers the files of a package, under the names that the registry expects.
//!
//! The layout is that of AWS's `cfn` with its Go plugin. Hidden files in the project's folders are left out.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use cfn_schema::{Extension, HookSchema, Provider};
use serde_json::{Map, Value, json};

use super::archive::{self, Entries};
use crate::project::{CONFIG_FILE, Project};
use crate::targets;

/// What the registry's own CLI and its Go plugin put in a package, besides the handler and the schema.
const EXTRAS: [&str; 6] = ["Cargo.lock", "Cargo.toml", "build.rs", "inputs", "overrides.json", "src"];

/// Every entry of the outer zip.
pub fn gather(project: &Project, schema: &Extension, config: &Value, bootstrap: &[u8]) -> Result<Entries> {
    let provider = schema.provider();
    let mut entries = Entries::new();
    if let Some(hook) = schema.hook() {
        add_targets(&mut entries, hook)?;
    }
    for name in EXTRAS {
        add_tree(&mut entries, &project.root, name)?;
    }

    let metadata = json!({ "plugin-name": "rust", "plugin-tool-version": env!("CARGO_PKG_VERSION") });
    add_json(&mut entries, CONFIG_FILE, config);
    add_json(&mut entries, ".cfn_metadata.json", &metadata);
    if let Some(schema) = configuration_schema(project, provider) {
        add_json(&mut entries, "configuration-schema.json", &schema);
    }

    entries.insert("schema.json".into(), schema_text(provider)?.into());
    entries.insert("handler.zip".into(), archive::handler(bootstrap)?);
    Ok(entries)
}

/// The schemas of a hook's targets, once as files and once more in the list that `cfn` writes.
fn add_targets(entries: &mut Entries, hook: &HookSchema) -> Result<()> {
    let mut list = Map::new();
    for target in hook.target_schemas()? {
        let type_name = &target.schema().type_name;
        entries.insert(targets::file_name(type_name), schema_text(&target)?.into());
        let facts = json!({
            "IsCfnRegistrySupportedType": true,
            "Schema": target.document(),
            "SchemaFileAvailable": true,
            "TargetName": type_name,
            "TargetType": "RESOURCE",
            "TypeName": type_name,
        });
        list.insert(type_name.clone(), facts);
    }
    add_json(entries, "target-info.json", &list.into());
    Ok(())
}

/// `cfn` would fetch the schemas that are missing, and nobody knows whether the registry needs them.
pub fn warning_of_targets(hook: &HookSchema) -> Result<Option<String>> {
    let present = hook.target_schemas()?;
    let missing = targets::missing(hook, &present).join(", ");
    let name = hook.type_name();
    Ok((!missing.is_empty())
        .then(|| format!("{name}: the package has no schema of {missing}; run `cargo cfn targets`")))
}

/// The schema as one file: as it was written, unless it refers to others.
pub fn schema_text(provider: &Provider) -> Result<String> {
    const BYTE_ORDER_MARK: char = '\u{feff}';
    let written = match provider.files() {
        [only] if only.is_file() => fs::read_to_string(only)?,
        _ => String::new(),
    };
    // A pipe or standard input has nothing left for a second reading.
    if written.is_empty() {
        return Ok(format!("{:#}\n", provider.document()));
    }
    Ok(written.trim_start_matches(BYTE_ORDER_MARK).into())
}

/// The schema's `typeConfiguration` as a document of its own, with the definitions that it may refer to.
fn configuration_schema(project: &Project, provider: &Provider) -> Option<Value> {
    let document = provider.document();
    let mut schema = document.get("typeConfiguration")?.as_object()?.clone();
    let definitions = document.get("definitions").cloned().unwrap_or(json!({}));

    schema.insert("typeName".into(), project.type_name.as_str().into());
    schema.insert("definitions".into(), definitions);
    Some(schema.into())
}

fn add_json(entries: &mut Entries, name: &str, json: &Value) {
    entries.insert(name.into(), format!("{json:#}\n").into());
}

/// Adds the file or folder `name`, if there is one. Within a folder it skips the names that begin with a
/// dot, and it follows no link to a folder.
fn add_tree(entries: &mut Entries, root: &Path, name: &str) -> Result<()> {
    let path = root.join(name);
    let unreadable = || format!("{} cannot be read", path.display());

    if path.is_file() {
        entries.insert(name.into(), fs::read(&path).with_context(unreadable)?);
    } else if path.is_dir() && !path.is_symlink() {
        for entry in path.read_dir().with_context(unreadable)? {
            let child = entry?.file_name().to_string_lossy().into_owned();
            if !child.starts_with('.') {
                add_tree(entries, root, &format!("{name}/{child}"))?;
            }
        }
    }
    Ok(())
}
