//! The properties with which the suite creates and updates, read from a folder or generated from a seed.
//!
//! What is read or generated is valid for the schema. The update then takes its create-only values and its
//! identifier from the create, since CloudFormation never sends an UPDATE that changes those.

use std::collections::BTreeSet;
use std::path::Path;

use cfn_schema::{PropertyPath, Provider, Schema, Validator, Violation};
use serde_json::Value;

use super::error::SetupError;
use crate::{Document, Instances, Style};

/// The styles in which inputs are generated, one try each. The fullest come first, since they test the most.
const STYLES: [Style; 8] = [
    Style::Full,
    Style::Full,
    Style::Full,
    Style::Random,
    Style::Random,
    Style::Random,
    Style::Minimal,
    Style::Minimal,
];

/// One set of inputs, with scalars in the schema's types.
pub(super) struct Inputs {
    /// The start of the files' names, such as `inputs_1`. `None` if the set was generated.
    pub name: Option<String>,
    pub create: Value,
    pub update: Value,
}

/// Each set in `folder`, in the order of their names. A set without an update file updates to the same values.
pub(super) fn read(folder: &Path, schema: &Schema, validator: &Validator) -> Result<Vec<Inputs>, SetupError> {
    let mut sets = Vec::new();
    for name in set_names(folder)? {
        let create = read_file(&folder.join(format!("{name}_create.json")), schema, validator)?;

        let update_file = folder.join(format!("{name}_update.json"));
        let update =
            if update_file.exists() { read_file(&update_file, schema, validator)? } else { create.clone() };
        let update = keeping_fixed(schema, &create, update);

        sets.push(Inputs { name: Some(name), create, update });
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

fn read_file(path: &Path, schema: &Schema, validator: &Validator) -> Result<Value, SetupError> {
    let name = path.display().to_string();
    let properties = Document::read(path).and_then(|document| document.into_value(&name));
    let mut properties = properties.map_err(|error| SetupError(error.to_string()))?;

    let violations = validator.check(schema, &mut properties);
    if !violations.is_empty() {
        return Err(SetupError(format!("{name} does not fit the schema: {}", Violation::list(&violations))));
    }
    Ok(properties)
}

/// The properties for CREATE and for UPDATE that the suite generates from a seed.
pub fn sample_inputs(provider: &Provider, seed: u64) -> Result<(Value, Value), SetupError> {
    let validator = Validator::new(provider.constraints()).map_err(SetupError)?;
    let inputs = generate(provider, &validator, seed)?;
    Ok((inputs.create, inputs.update))
}

/// The first valid instance is the create, and the next that makes a valid update is the update.
pub(super) fn generate(provider: &Provider, validator: &Validator, seed: u64) -> Result<Inputs, SetupError> {
    let schema = provider.schema();
    let instances = Instances::new(provider).map_err(SetupError)?;
    let is_valid = |model: &Value| validator.check(schema, &mut model.clone()).is_empty();

    let mut valid_models = (0..)
        .zip(STYLES)
        .filter_map(|(offset, style)| instances.generate(style, seed.wrapping_add(offset)))
        .map(|model| without_read_only(schema, model))
        .filter(is_valid);

    let Some(create) = valid_models.next() else {
        return Err(SetupError(
            "no valid input could be generated; write inputs/inputs_1_create.json".into(),
        ));
    };
    let update = valid_models.map(|model| keeping_fixed(schema, &create, model)).find(is_valid);
    Ok(Inputs { name: None, update: update.unwrap_or_else(|| create.clone()), create })
}

fn without_read_only(schema: &Schema, mut model: Value) -> Value {
    for path in &schema.read_only {
        path.remove(&mut model);
    }
    model
}

/// The paths at which a change makes CloudFormation replace the resource instead of updating it.
pub(super) fn fixed_paths(schema: &Schema) -> impl Iterator<Item = &PropertyPath> {
    schema.create_only.iter().chain(&schema.primary_identifier)
}

/// `update`, with the values of `create` that an UPDATE never changes.
fn keeping_fixed(schema: &Schema, create: &Value, mut update: Value) -> Value {
    for path in fixed_paths(schema) {
        if !schema.differs_at(path, create, &update) {
            continue;
        }
        // Nothing pairs the items of two collections, so one with a fixed value inside is taken whole.
        let whole = PropertyPath::new(path.to_string().split("/*").next().unwrap_or_default());
        match whole.get(create) {
            Some(value) => whole.set(&mut update, value.clone()),
            None => whole.remove(&mut update),
        }
    }
    update
}
