//! Writes an identifier as a physical id, and reads it back. Stacks keep the id: it is a stored format.
//!
//! The id is the identifier as it displays, wherever that can be read back. `docs/custom-resources.md` has the
//! rules, and `tests/stored/custom-physical-ids-v1.json` has samples.

use cfn_schema::{OnViolation, PropertyPath, Schema};
use serde_json::{Value, json};

use super::request::Ids;
use crate::{Error, Result};

/// Begins every id that is not simply an identifier. A version follows it.
const RESERVED: &str = "cfn-handler:";
/// The id of a Create that failed without making anything.
pub(super) const NOTHING_CREATED: &str = "cfn-handler:v1:nothing-created";
/// Goes before an identifier that itself begins with [`RESERVED`].
const VERBATIM: &str = "cfn-handler:v1:id:";

/// CloudFormation's limit.
pub(super) const MAX_BYTES: usize = 1024;

/// The id for a model that has its whole primary identifier.
pub(super) fn write(schema: &Schema, model: &Value) -> String {
    let mut parts = schema.identifier_parts(model).unwrap_or_default();
    if parts.len() > 1 && parts.iter().any(|part| part.contains('|')) {
        parts = parts.iter().map(|part| part.replace('\\', r"\\").replace('|', r"\|")).collect();
    }
    let id = parts.join("|");
    if id.starts_with(RESERVED) { format!("{VERBATIM}{id}") } else { id }
}

/// Whether CloudFormation takes this id. It is measured as it is sent, so that it leaves room for a reason.
pub(super) fn fits(id: &str) -> bool {
    json!(id).to_string().len() <= MAX_BYTES + r#""""#.len()
}

/// A model with the identifier that `id` stands for, or `None` if [`write`] cannot have given that id.
pub(super) fn read(schema: &Schema, id: &str) -> Result<Option<Value>> {
    if id == NOTHING_CREATED {
        return Ok(None);
    }
    let text = match id.strip_prefix(VERBATIM) {
        Some(text) => text,
        None if id.starts_with(RESERVED) => {
            return Err(Error::internal("The physical id is from a later release of cfn-handler"));
        }
        None => id,
    };
    let paths = &schema.primary_identifier;
    let parts = split(text, paths.len());
    if parts.len() != paths.len() {
        return Ok(None);
    }
    let mut model = json!({});
    for (path, part) in paths.iter().zip(&parts) {
        path.set(&mut model, typed(schema, path, part));
    }
    Ok(schema.identifier_model(&model))
}

/// The parts of an id that should have `count` of them.
fn split(text: &str, count: usize) -> Vec<String> {
    if count == 1 {
        return vec![text.into()];
    }
    // An escaped id has more bars than its parts need, so in any other a backslash is just a backslash.
    let is_escaped = text.matches('|').count() >= count;
    let mut parts = Vec::new();
    let mut part = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' if is_escaped => part.extend(characters.next()),
            '|' => parts.push(std::mem::take(&mut part)),
            other => part.push(other),
        }
    }
    parts.push(part);
    parts
}

/// One part in the type that the schema gives it, or `null` if it cannot have that type.
fn typed(schema: &Schema, path: &PropertyPath, part: &str) -> Value {
    let Some(shape) = schema.shape_at(path) else { return Value::Null };
    // A part that is a list or an object was written as JSON.
    let readings = [Some(json!(part)), serde_json::from_str(part).ok()];
    for mut reading in readings.into_iter().flatten() {
        if schema.recast(shape, &mut reading, OnViolation::Keep).is_empty() {
            return reading;
        }
    }
    Value::Null
}

/// Whether `id` has the form that CloudFormation makes up when it has none: `STACK-LOGICAL_ID-SUFFIX`.
///
/// A real identifier may have that form too, so this alone never proves that nothing exists.
pub(super) fn looks_invented(id: &str, ids: &Ids) -> bool {
    let stack_name = ids.stack.split('/').nth(1).unwrap_or(&ids.stack);
    let Some((names, suffix)) = id.rsplit_once('-') else { return false };
    let Some((stack, logical_id)) = names.rsplit_once('-') else { return false };
    // CloudFormation shortens long names.
    stack_name.starts_with(stack)
        && ids.logical_resource.starts_with(logical_id)
        && suffix.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
