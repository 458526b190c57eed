//! Finds the defaults of a hook's configuration, and what follows from them for its types.

use serde_json::Value;

use crate::hook::PropertyDefault;
use crate::load::Provider;
use crate::load::document::subschemas::items;
use crate::{Defaults, OnViolation, Schema, Shape};

/// Each `default` that fits its own property. The lint reports the others.
pub(super) fn defaults(provider: &Provider) -> Defaults {
    let schema = provider.schema();
    let mut defaults = Vec::new();
    for (holder, shape) in schema.shapes() {
        let Shape::Object(object) = shape else { continue };
        let written = provider.origin(holder).and_then(|origin| provider.document().pointer(&origin.pointer));
        for field in &object.fields {
            let Some(default) = written.and_then(|written| default_of(provider, written, &field.name)) else {
                continue;
            };
            let mut value = default.clone();
            if !value.is_null() && schema.recast(field.shape, &mut value, OnViolation::Keep).is_empty() {
                // Generated code must not depend on the order of the file.
                value.sort_all_objects();
                defaults.push(PropertyDefault { holder, key: field.name.clone(), value });
            }
        }
    }
    Defaults(defaults)
}

/// The default of a property that an object declares itself, or in a part of its `allOf`.
fn default_of<'p>(provider: &'p Provider, object: &'p Value, key: &str) -> Option<&'p Value> {
    let with_parts = |subschema: &'p Value| {
        let own = provider.bundle.reference_chain(subschema);
        let parts = own.flat_map(|one| [one].into_iter().chain(items(&one["allOf"])));
        parts.flat_map(|part| provider.bundle.reference_chain(part))
    };
    let declarations = with_parts(object).filter_map(|part| part["properties"].get(key));
    declarations.flat_map(with_parts).find_map(|declaration| declaration.get("default"))
}

/// `schema` as it holds once the defaults are filled in and the required settings are found present.
pub(super) fn filled(schema: &Schema, defaults: &Defaults) -> Schema {
    let mut filled = schema.clone();
    if let Some(root) = schema.configuration {
        for field in filled.shapes[root.index()].fields_mut() {
            field.always |= field.required;
        }
    }
    for PropertyDefault { holder, key, value } in &defaults.0 {
        for field in filled.shapes[holder.index()].fields_mut().iter_mut().filter(|field| field.name == *key)
        {
            // A default that holds objects may be one of a recursive definition, which has to end somewhere.
            field.always |= !has_object(value) || Some(*holder) == schema.configuration;
        }
    }
    filled
}

fn has_object(value: &Value) -> bool {
    value.is_object() || items(value).iter().any(has_object)
}
