//! The properties with which the suite creates and updates, read from a folder or generated from a seed.
//!
//! Each set has two forms. The checks of `cfn test` send it as it is written. The others send what
//! CloudFormation would: the schema's types, and an update that changes no create-only value.

mod files;
mod generated;
mod overrides;
mod placeholders;

use cfn_schema::{PropertyPath, Schema, Validator, Violation};
use serde_json::Value;

use super::error::SetupError;
use crate::comparison::typed;
pub(super) use files::read;
pub(super) use generated::generate;
pub use generated::sample_inputs;
pub(super) use overrides::Overrides;
pub(super) use placeholders::Exports;

/// One set of inputs. It is valid for the schema.
pub(super) struct Inputs {
    /// The start of the files' names, such as `inputs_1`. `None` if the set was generated.
    pub name: Option<String>,
    /// With scalars in the schema's types.
    pub create: Value,
    /// Likewise, and with the create-only values and the identifier of `create`.
    pub update: Value,
    pub written_create: Value,
    pub written_update: Value,
    /// Why `cfn test` fails each of its checks that sends the update, if it does.
    pub update_fault: Option<String>,
}

impl Inputs {
    fn new(schema: &Schema, name: Option<String>, written_create: Value, written_update: Value) -> Self {
        let create = typed(schema, &written_create);
        let update = keeping_fixed(schema, &create, typed(schema, &written_update));
        Self { name, create, update, written_create, written_update, update_fault: None }
    }

    /// Whether a number or a boolean is written as a string. AWS's Go plugin returns all of them so, and
    /// passes `cfn test` only with such inputs.
    pub fn has_quoted_scalars(&self) -> bool {
        is_quoted_somewhere(&self.written_create, &self.create)
            || is_quoted_somewhere(&self.written_update, &self.update)
    }

    /// A warning if the update as it is written would make CloudFormation replace the resource.
    pub fn doubt(&self, schema: &Schema) -> Option<String> {
        let written = typed(schema, &self.written_update);
        let mut changed = Vec::new();
        for path in &schema.create_only {
            // For files, `update_fault` speaks of the identifier.
            let is_said = self.name.is_some() && schema.primary_identifier.contains(path);
            if !is_said && schema.differs_at(path, &self.create, &written) {
                changed.push(path.to_string());
            }
        }
        if changed.is_empty() {
            return None;
        }

        let source = self.name.as_ref().map_or("overrides.json".into(), |name| format!("{name}_update.json"));
        Some(format!(
            "{source} changes or leaves out the create-only {}. CloudFormation would replace the resource, \
             and never send that UPDATE. Only the checks of `cfn test` send a changed value.",
            changed.join(", ")
        ))
    }
}

fn is_quoted_somewhere(written: &Value, typed: &Value) -> bool {
    match (written, typed) {
        (Value::String(_), Value::Number(_) | Value::Bool(_)) => true,
        (Value::Array(written), Value::Array(typed)) => {
            written.iter().zip(typed).any(|(written, typed)| is_quoted_somewhere(written, typed))
        }
        (Value::Object(written), _) => {
            written.iter().any(|(key, child)| is_quoted_somewhere(child, &typed[key]))
        }
        _ => false,
    }
}

/// Fails unless the schema accepts `properties`. `source` says where they are from.
fn require_valid(
    schema: &Schema,
    validator: &Validator,
    source: &str,
    properties: &Value,
) -> Result<(), SetupError> {
    let violations = validator.check(schema, &mut properties.clone());
    if violations.is_empty() {
        return Ok(());
    }
    Err(SetupError(format!("{source} does not fit the schema: {}", Violation::list(&violations))))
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
