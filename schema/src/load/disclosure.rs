//! Works out which values of the type configuration and of write-only properties are no secret.
//!
//! A value is public if the schema spells it out, or if its author declares the property public.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::bundle::Bundle;
use super::keywords::CONFIGURATION;
use super::lists::fields_mut;
use crate::shape::Disclosure;
use crate::{Schema, Shape, ShapeId, scalar_text};

/// The registry refuses unknown keywords, so the declaration is a word in `$comment`.
const PUBLIC: &str = "cfn:public";
/// How many references and combinators are followed to find it. It protects the call stack.
const MAX_DEPTH: usize = 64;

/// A shape, with the subschemas that describe it.
struct Visit<'b> {
    shape: ShapeId,
    subschemas: Vec<&'b Value>,
    /// Elsewhere no value is masked, so nothing is stored in the run-time tables.
    is_secret: bool,
}

/// Walks the shapes and the document side by side, and fills in each field that can hold a secret.
pub(super) fn mark(bundle: &Bundle, schema: &mut Schema) {
    let mut pending = Vec::new();
    if !schema.write_only.is_empty() {
        pending.push(Visit { shape: schema.model, subschemas: vec![&bundle.document], is_secret: false });
    }
    if let Some((shape, root)) = schema.configuration.zip(bundle.document.pointer(CONFIGURATION)) {
        pending.push(Visit { shape, subschemas: vec![root], is_secret: true });
    }
    let mut seen = HashSet::new();
    while let Some(Visit { shape, subschemas, is_secret }) = pending.pop() {
        let is_leaf = schema[shape].children().is_empty();
        if is_leaf || !seen.insert((shape, is_secret)) {
            continue;
        }
        let subschemas = reachable(bundle, subschemas, false);
        let of_parts = match schema[shape] {
            Shape::Kinds(_) | Shape::Nullable(_) => subschemas.clone(),
            _ => subschemas.iter().flat_map(|subschema| of_items(subschema)).collect(),
        };
        for part in schema[shape].parts() {
            pending.push(Visit { shape: part, subschemas: of_parts.clone(), is_secret });
        }
        for field in fields_mut(schema, shape) {
            let of_field: Vec<_> =
                subschemas.iter().filter_map(|subschema| subschema["properties"].get(&field.name)).collect();
            let is_secret = is_secret || field.secret;
            if is_secret {
                field.disclosure = disclosure(bundle, &of_field);
            }
            pending.push(Visit { shape: field.shape, subschemas: of_field, is_secret });
        }
    }
}

/// The subschemas, with all that they refer to or combine, and on request those of their items.
fn reachable<'b>(bundle: &'b Bundle, mut pending: Vec<&'b Value>, with_items: bool) -> Vec<&'b Value> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    while let Some(subschema) = pending.pop() {
        if !seen.insert(std::ptr::from_ref(subschema)) {
            continue;
        }
        found.push(subschema);
        pending.extend(bundle.reference_chain(subschema).nth(1));
        for keyword in ["allOf", "anyOf", "oneOf"] {
            pending.extend(subschema[keyword].as_array().into_iter().flatten());
        }
        if with_items {
            pending.extend(of_items(subschema));
        }
    }
    found
}

/// The subschemas for an array's items and a map's values.
fn of_items(subschema: &Value) -> Vec<&Value> {
    let mut found = match &subschema["items"] {
        Value::Array(tuple) => tuple.iter().collect(),
        single => vec![single],
    };
    found.extend(subschema["patternProperties"].as_object().into_iter().flat_map(|map| map.values()));
    found.push(&subschema["additionalProperties"]);
    found.retain(|item| item.is_object());
    found
}

/// `subschemas` describe one property, each in another branch of a union.
fn disclosure(bundle: &Bundle, subschemas: &[&Value]) -> Disclosure {
    let mut declarations = Declarations { bundle, known: HashMap::new() };
    if declarations.are_all_public(subschemas.to_vec(), 0) {
        return Disclosure::All;
    }
    let mut listed = BTreeSet::new();
    for subschema in reachable(bundle, subschemas.to_vec(), true) {
        for keyword in ["const", "default", "enum"] {
            add_scalars(&subschema[keyword], &mut listed);
        }
    }
    Disclosure::Listed(listed)
}

/// Finds out what is declared public. One public branch or pattern says nothing of its neighbours.
struct Declarations<'b> {
    bundle: &'b Bundle,
    known: HashMap<*const Value, bool>,
}

impl<'b> Declarations<'b> {
    fn are_all_public(&mut self, subschemas: Vec<&'b Value>, depth: usize) -> bool {
        !subschemas.is_empty() && subschemas.into_iter().all(|one| self.is_public(one, depth + 1))
    }

    fn is_public(&mut self, subschema: &'b Value, depth: usize) -> bool {
        let address = std::ptr::from_ref(subschema);
        if let Some(is_public) = self.known.get(&address) {
            return *is_public;
        }
        // This is the answer if the subschema leads back to itself.
        self.known.insert(address, false);
        let branches = |keyword: &str| Vec::from_iter(subschema[keyword].as_array().into_iter().flatten());
        let mut also_apply = branches("allOf");
        also_apply.extend(self.bundle.reference_chain(subschema).nth(1));
        let mut alternatives = vec![branches("anyOf"), branches("oneOf")];
        // Declared properties are not among the items.
        if subschema.get("properties").is_none() {
            alternatives.push(of_items(subschema));
        }
        let is_declared = subschema["$comment"].as_str().is_some_and(|comment| comment.starts_with(PUBLIC));
        let is_public = is_declared
            || (depth < MAX_DEPTH
                && (also_apply.into_iter().any(|other| self.is_public(other, depth + 1))
                    || alternatives.into_iter().any(|each| self.are_all_public(each, depth))));
        self.known.insert(address, is_public);
        is_public
    }
}

fn add_scalars(value: &Value, listed: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_scalars(item, listed)),
        Value::Object(entries) => entries.values().for_each(|item| add_scalars(item, listed)),
        scalar => {
            listed.extend(scalar_text(scalar).map(String::from));
            // A default of 1500.0 is also given as 1500.
            listed.extend(scalar.as_f64().map(|number| number.to_string()));
        }
    }
}
