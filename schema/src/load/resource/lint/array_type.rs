//! The rule that a property of the model with an `arrayType` has the one type `array`.
//!
//! `cfn` checks this after it has followed references and merged the branches of each object, and only for
//! properties. Anywhere else a stray `arrayType` is merely a keyword of another type.

use std::collections::BTreeSet;

use serde_json::Value;

use super::report::Report;
use crate::child_pointer;
use crate::load::document::reference_target;
use crate::load::document::subschemas::{COMBINATORS, entries, items};

/// A subschema with its pointer.
type Placed<'d> = (String, &'d Value);

/// Reports each `arrayType` that `cfn` refuses.
pub(super) fn check(document: &Value, report: &mut Report) {
    let mut refused = BTreeSet::new();
    let mut visited = BTreeSet::new();
    let mut pending = vec![String::new()];
    while let Some(pointer) = pending.pop() {
        for (pointer, schema) in merged_parts(document, pointer) {
            if !visited.insert(pointer.clone()) {
                continue;
            }
            if schema["type"] == "array" {
                pending.push(child_pointer(&pointer, "items"));
            } else if counts_as_object(schema) {
                for property in children(&pointer, schema, "properties") {
                    refused.extend(misplaced(&merged_parts(document, property.clone())));
                    pending.push(property);
                }
                pending.extend(children(&pointer, schema, "patternProperties"));
            }
        }
    }
    for place in refused {
        let message = "`arrayType` is only for a property whose one `type` is array";
        report.invalid(&place, message, "Remove it, or write \"type\": \"array\" beside it and in no branch");
    }
}

/// The place of the `arrayType` among the parts of one property, if their types do not allow it.
fn misplaced(parts: &[Placed<'_>]) -> Option<String> {
    let (holder, _) = parts.iter().find(|(_, part)| part.get("arrayType").is_some())?;
    // `cfn` sets an object with properties aside as a type of its own, and does not check that.
    if parts.iter().any(|(_, part)| counts_as_object(part) && part.get("properties").is_some()) {
        return None;
    }
    let types: Vec<_> = parts.iter().filter_map(|(_, part)| part.get("type")).collect();
    let is_allowed = types.is_empty() || types == ["array"];
    (!is_allowed).then(|| child_pointer(holder, "arrayType"))
}

/// The subschemas that `cfn` merges into one at `pointer`. It ignores whatever stands beside a `$ref`.
fn merged_parts(document: &Value, pointer: String) -> Vec<Placed<'_>> {
    let mut parts = Vec::new();
    let mut visited = BTreeSet::new();
    let mut pending = vec![pointer];
    while let Some(pointer) = pending.pop() {
        let Some(schema) = document.pointer(&pointer) else { continue };
        if !visited.insert(pointer.clone()) {
            continue;
        }
        if let Some(target) = reference_target(schema) {
            pending.push(target.into());
            continue;
        }
        if counts_as_object(schema) {
            for keyword in COMBINATORS {
                let list = child_pointer(&pointer, keyword);
                pending.extend((0..items(&schema[keyword]).len()).map(|index| child_pointer(&list, index)));
            }
        }
        parts.push((pointer, schema));
    }
    parts
}

fn counts_as_object(schema: &Value) -> bool {
    schema.get("type").is_none_or(|written| written == "object")
}

/// The pointers of the subschemas in the object under `keyword`.
fn children(pointer: &str, schema: &Value, keyword: &str) -> Vec<String> {
    let object = child_pointer(pointer, keyword);
    entries(&schema[keyword]).map(|(name, _)| child_pointer(&object, name)).collect()
}
