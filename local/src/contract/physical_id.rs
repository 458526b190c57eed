//! Reads the physical id of a custom resource, in the format of `docs/custom-resources.md`.
//!
//! The suite needs the identifier behind an id, in order to READ the resource and to delete it afterwards.

use cfn_schema::{OnViolation, Schema};
use serde_json::{Value, json};

/// Begins each id that is not simply an identifier, such as that of a Create which made nothing.
const RESERVED: &str = "cfn-handler:";
/// Goes before an identifier that itself begins with [`RESERVED`].
const VERBATIM: &str = "cfn-handler:v1:id:";

/// A model with the identifier that `id` stands for, if it stands for one.
pub(super) fn identifier_of(schema: &Schema, id: &str) -> Option<Value> {
    let text = if id.starts_with(RESERVED) { id.strip_prefix(VERBATIM)? } else { id };
    let paths = &schema.primary_identifier;
    let parts = parts_of(text, paths.len());
    if parts.len() != paths.len() {
        return None;
    }

    let mut identifier = json!({});
    for (path, part) in paths.iter().zip(parts) {
        let shape = schema.shape_at(path)?;
        let fits = |value: &mut Value| schema.recast(shape, value, OnViolation::Keep).is_empty();
        let mut value = json!(part);
        // A part that is a list or an object is written as JSON.
        if !fits(&mut value) {
            value = serde_json::from_str(&part).ok()?;
        }
        path.set(&mut identifier, value);
    }
    schema.identifier_model(&identifier)
}

/// Splits an id that should have `count` parts. It is escaped only if it has more bars than those need.
fn parts_of(text: &str, count: usize) -> Vec<String> {
    if count == 1 {
        return vec![text.into()];
    }
    if text.split('|').count() <= count {
        return text.split('|').map(String::from).collect();
    }

    let mut parts = Vec::new();
    let mut part = String::new();
    let mut is_escaped = false;
    for character in text.chars() {
        match character {
            _ if std::mem::take(&mut is_escaped) => part.push(character),
            '\\' => is_escaped = true,
            '|' => parts.push(std::mem::take(&mut part)),
            _ => part.push(character),
        }
    }
    parts.push(part);
    parts
}

#[test]
fn only_an_id_with_a_bar_inside_a_part_is_unescaped() {
    assert_eq!(parts_of(r"a\|b", 1), [r"a\|b"]);
    assert_eq!(parts_of(r"a\|b", 2), [r"a\", "b"]);
    assert_eq!(parts_of(r"a\|b|c\\", 2), ["a|b", r"c\"]);
}
