//! The properties with which the suite creates and updates.

use std::collections::BTreeSet;
use std::path::Path;

use cfn_schema::{PropertyPath, Provider, Schema, Validator, Violation};
use serde_json::Value;

use super::SetupError;
use crate::{Document, Instances, Style};

/// Valid, recast properties.
pub(super) struct Inputs {
    /// `None` if they were generated.
    pub name: Option<String>,
    pub create: Value,
    pub update: Value,
}

pub(super) fn read(folder: &Path, schema: &Schema, validator: &Validator) -> Result<Vec<Inputs>, SetupError> {
    let entries = folder.read_dir().map_err(|error| SetupError(format!("{}: {error}", folder.display())))?;
    let set_name =
        |entry: std::fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix("_create.json")?.to_owned());
    let names: BTreeSet<_> = entries.filter_map(|entry| set_name(entry.ok()?)).collect();
    if names.is_empty() {
        return Err(SetupError(format!("{} has no inputs_1_create.json", folder.display())));
    }
    let load = |path: &Path| {
        let name = path.display().to_string();
        let value = Document::read(path).and_then(|document| document.into_value(&name));
        let mut value = value.map_err(|error| SetupError(error.to_string()))?;
        match &validator.check(schema, &mut value)[..] {
            [] => Ok(value),
            violations => {
                Err(SetupError(format!("{name} does not fit the schema: {}", Violation::list(violations))))
            }
        }
    };
    let set = |name: String| {
        let (create, update) =
            (load(&folder.join(format!("{name}_create.json")))?, folder.join(format!("{name}_update.json")));
        let update = if update.exists() { load(&update)? } else { create.clone() };
        Ok(Inputs { name: Some(name), update: keeping_fixed(schema, &create, update), create })
    };
    names.into_iter().map(set).collect()
}

pub(super) fn generate(provider: &Provider, validator: &Validator, seed: u64) -> Result<Inputs, SetupError> {
    let (schema, instances) = (provider.schema(), Instances::new(provider).map_err(SetupError)?);
    let styles = [
        Style::Full,
        Style::Full,
        Style::Full,
        Style::Random,
        Style::Random,
        Style::Random,
        Style::Minimal,
        Style::Minimal,
    ];
    let is_valid = |model: &Value| validator.check(schema, &mut model.clone()).is_empty();
    let mut models = (0..).zip(styles).filter_map(|(offset, style)| {
        let mut model = instances.generate(style, seed.wrapping_add(offset))?;
        schema.read_only.iter().for_each(|path| path.remove(&mut model));
        Some(model).filter(is_valid)
    });
    let create = models.next().ok_or_else(|| {
        SetupError("no valid input could be generated; write inputs/inputs_1_create.json".into())
    })?;
    let update = models.map(|model| keeping_fixed(schema, &create, model)).find(is_valid);
    Ok(Inputs { name: None, update: update.unwrap_or_else(|| create.clone()), create })
}

/// The paths at which a change makes CloudFormation replace the resource instead of updating it.
pub(super) fn fixed_paths(schema: &Schema) -> impl Iterator<Item = &PropertyPath> {
    schema.create_only.iter().chain(&schema.primary_identifier)
}

/// `update`, with the values of `create` that an UPDATE never changes.
fn keeping_fixed(schema: &Schema, create: &Value, mut update: Value) -> Value {
    for path in fixed_paths(schema) {
        if schema.differs_at(path, create, &update) {
            let whole = PropertyPath::new(path.to_string().split("/*").next().unwrap_or_default());
            match whole.get(create) {
                Some(value) => whole.set(&mut update, value.clone()),
                None => whole.remove(&mut update),
            }
        }
    }
    update
}
