//! What a resource type's schema means for a stack.

use cfn_local::ResourceType;
use cfn_schema::{Difference, OnViolation, PropertyPath, Schema};
use serde_json::{Value, json};

use crate::state::{Instance, Phase, Tags};

pub(crate) const STACK_TYPE: &str = "AWS::CloudFormation::Stack";

/// What it takes to give an existing resource the wanted properties.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Nothing,
    Update,
    /// A conditionally create-only property changes, so the handler decides.
    UpdateOrReplacement,
    Replacement,
}

pub(crate) fn need(kind: &ResourceType, instance: &Instance, properties: &Value, tags: &Tags) -> Need {
    let schema = kind.schema();
    let (before, after) = (typed(schema, &instance.properties), typed(schema, properties));
    let differs = |paths: &[PropertyPath]| schema.differs_at_any(paths, &before, &after);
    // An imported resource stays the same one when its generated identifier leaves the template.
    let is_renamed = differs(&schema.primary_identifier)
        && schema.physical_id(&after).is_some_and(|name| !instance.is(&schema.type_name, &name));
    let is_changed = !schema.differences(&before, &after).is_empty();
    if differs(&schema.create_only) || is_renamed || (is_changed && !has_handler(kind, "update")) {
        Need::Replacement
    } else if differs(&schema.conditional_create_only) {
        Need::UpdateOrReplacement
    } else if is_changed
        || is_retagged(kind, instance, tags)
        || matches!(instance.phase, Phase::Updating { .. })
    {
        Need::Update
    } else {
        Need::Nothing
    }
}

/// A schema without `handlers` is taken to have them all.
fn has_handler(kind: &ResourceType, name: &str) -> bool {
    kind.provider().document().get("handlers").is_none() || kind.provider().has_handler(name)
}

/// Whether new stack tags are a reason to call UPDATE.
pub(crate) fn is_retagged(kind: &ResourceType, instance: &Instance, tags: &Tags) -> bool {
    let document = kind.provider().document();
    let flags =
        [&document["taggable"], &document["tagging"]["taggable"], &document["tagging"]["tagUpdatable"]];
    instance.tags != *tags && has_handler(kind, "update") && flags.iter().all(|flag| **flag != false)
}

pub(crate) fn deletes_first(kind: &ResourceType) -> bool {
    kind.provider().document()["replacementStrategy"] == "delete_then_create"
}

/// A model with the schema's scalar types, in which `"8"` and `8` compare equal.
pub(crate) fn typed(schema: &Schema, model: &Value) -> Value {
    let mut model = model.clone();
    schema.recast(schema.model, &mut model, OnViolation::Keep);
    model
}

/// The physical id that a template's properties ask for, if they have the whole identifier.
pub(crate) fn requested_name(schema: &Schema, properties: &Value) -> Option<String> {
    schema.physical_id(&typed(schema, properties))
}

/// The part of a model that a template sets and READ returns.
pub(crate) fn observable(schema: &Schema, model: &Value) -> Value {
    let mut model = typed(schema, model);
    schema.write_only.iter().chain(&schema.read_only).for_each(|path| path.remove(&mut model));
    model
}

/// Where a model from READ does not meet the template's properties.
pub(crate) fn unmet(schema: &Schema, properties: &Value, actual: &Value) -> Vec<Difference> {
    fn is_hollow(value: &Value) -> bool {
        value.as_object().is_some_and(|entries| entries.values().all(is_hollow))
    }
    // READ may leave out an object that holds nothing but write-only values.
    let held_only_secrets = |found: &Difference| {
        let was_hollow = properties.pointer(&found.pointer).is_none_or(is_hollow);
        found.after.is_none() && found.before.as_ref().is_some_and(is_hollow) && !was_hollow
    };
    let mut differences = schema.unmet(&observable(schema, properties), &observable(schema, actual));
    differences.retain(|found| !held_only_secrets(found));
    differences
}

/// A model with only the primary identifier of `properties`, or else an additional one.
pub(crate) fn lookup_key(schema: &Schema, properties: &Value) -> Option<Value> {
    std::iter::once(&schema.primary_identifier).chain(&schema.additional_identifiers).find_map(|paths| {
        let mut key = json!({});
        for path in paths {
            path.set(&mut key, path.get(properties)?.clone());
        }
        schema.is_identified(&key).then_some(key)
    })
}

pub(crate) fn with_identifier(schema: &Schema, properties: &Value, identifier: &Value) -> Value {
    let mut model = properties.clone();
    for path in &schema.primary_identifier {
        if let Some(part) = path.get(identifier) {
            path.set(&mut model, part.clone());
        }
    }
    model
}

/// Whether `Fn::GetAtt` can ask for `name`: a read-only property, or a dotted path into one.
pub(crate) fn has_attribute(schema: &Schema, name: &str) -> bool {
    let path = PropertyPath::new(&name.replace('.', "/"));
    schema.shape_at(&path).is_some()
        && schema.read_only.iter().any(|known| path.segments().starts_with(known.segments()))
}
