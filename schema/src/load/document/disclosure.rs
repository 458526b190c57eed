//! Works out which values of secret properties are public all the same.
//!
//! A value is public if the schema spells it out, or if its author declares the property public. Any other
//! stays secret, also where the search for a declaration has to give up.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::bundle::{Bundle, Root};
use super::subschemas::{COMBINATORS, entries, items};
use crate::shape::Disclosure;
use crate::{Shape, ShapeId, scalar_text};

/// The registry refuses unknown keywords, so the declaration is a word in `$comment`.
const PUBLIC: &str = "cfn:public";
/// How many references and combinators are followed to find a declaration. It protects the call stack.
const MAX_DEPTH: usize = 64;

/// A root that can hold secrets.
pub(crate) struct SecretRoot {
    pub root: Root,
    pub shape: ShapeId,
    /// Whether all of it is secret, as a configuration is. If not, only the fields that are marked so are.
    pub is_wholly_secret: bool,
}

/// A shape, with the subschemas that describe it.
struct Visit<'b> {
    shape: ShapeId,
    subschemas: Vec<&'b Value>,
    /// Whether it lies within a secret. Elsewhere no value is masked, so the run-time tables store nothing.
    is_secret: bool,
}

/// Walks the shapes and the document side by side, and fills in each field that can hold a secret.
pub(crate) fn mark(bundle: &Bundle, shapes: &mut [Shape], roots: &[SecretRoot]) {
    let mut pending = Vec::new();
    for secret in roots {
        let subschemas = Vec::from_iter(bundle.document.pointer(secret.root.pointer));
        pending.push(Visit { shape: secret.shape, subschemas, is_secret: secret.is_wholly_secret });
    }
    let mut seen = HashSet::new();
    while let Some(Visit { shape: id, subschemas, is_secret }) = pending.pop() {
        let shape = &mut shapes[id.0];
        let is_leaf = shape.children().is_empty();
        if is_leaf || !seen.insert((id, is_secret)) {
            continue;
        }
        let subschemas = reachable(bundle, subschemas, false);
        let of_parts = match shape {
            // The members of a union are other forms of the same value.
            Shape::Kinds(_) | Shape::Nullable(_) => subschemas.clone(),
            _ => subschemas.iter().flat_map(|subschema| of_items(subschema)).collect(),
        };
        for part in shape.parts() {
            pending.push(Visit { shape: part, subschemas: of_parts.clone(), is_secret });
        }
        for field in shape.fields_mut() {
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

/// The subschemas, with all that they refer to or combine, and those of their items if `with_items`.
fn reachable<'b>(bundle: &'b Bundle, mut pending: Vec<&'b Value>, with_items: bool) -> Vec<&'b Value> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    while let Some(subschema) = pending.pop() {
        if !seen.insert(std::ptr::from_ref(subschema)) {
            continue;
        }
        found.push(subschema);
        pending.extend(bundle.referent(subschema));
        for keyword in COMBINATORS {
            pending.extend(items(&subschema[keyword]));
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
    found.extend(entries(&subschema["patternProperties"]).map(|(_, values)| values));
    found.push(&subschema["additionalProperties"]);
    found.retain(|item| item.is_object());
    found
}

/// What may be shown of a property. Each of `subschemas` describes it, in another branch of a union.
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
    /// Whether a subschema is public, by its address.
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
        let is_declared = subschema["$comment"].as_str().is_some_and(|comment| comment.starts_with(PUBLIC));
        let is_public = is_declared || (depth < MAX_DEPTH && self.is_public_by_its_parts(subschema, depth));
        self.known.insert(address, is_public);
        is_public
    }

    /// Of the subschemas that all apply, one public one is enough. Of alternatives, each must be public.
    fn is_public_by_its_parts(&mut self, subschema: &'b Value, depth: usize) -> bool {
        let branches = |keyword: &str| Vec::from_iter(items(&subschema[keyword]));
        let mut also_apply = branches("allOf");
        also_apply.extend(self.bundle.referent(subschema));
        if also_apply.into_iter().any(|other| self.is_public(other, depth + 1)) {
            return true;
        }
        let mut alternatives = vec![branches("anyOf"), branches("oneOf")];
        // Public items make an array or map public, but say nothing of the properties declared beside them.
        if subschema.get("properties").is_none() {
            alternatives.push(of_items(subschema));
        }
        alternatives.into_iter().any(|group| self.are_all_public(group, depth))
    }
}

/// Adds the text of each scalar in `value`.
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
