//! Reads what one subschema says by itself, without its reference and its combinators.
//!
//! Each keyword that gives a value its structure is interpreted here. Children stay unread, as terms.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::subschemas::items;
use super::terms::{Fit, TermId, Terms};
use super::view::{ArrayView, Listed, ObjectView, Others, View, kind};
use crate::keywords::BOUNDS;

/// The view of the subschema `id` alone.
pub(super) fn read(terms: &mut Terms, id: TermId) -> View {
    let schema = terms.schema(id);
    let values = listed_values(schema);
    let stated_kinds = if terms.is_root(id) {
        Some(kind::OBJECT)
    } else {
        kinds_of_type(&schema["type"]).or_else(|| values.map(kinds_of_values))
    };
    let mut view = View {
        origin: id,
        kinds: stated_kinds.or_else(|| inferred_kinds(schema)),
        is_inferred: stated_kinds.is_none(),
        ..View::default()
    };
    let strings = strings_among(values.unwrap_or_default());
    if !strings.is_empty() {
        view.listed = Some(Rc::new(Listed { origin: id, values: strings }));
    }
    if view.has_kind(kind::ARRAY) {
        view.array = Some(Rc::new(array(terms, id, schema)));
    }
    if view.has_kind(kind::OBJECT) {
        view.object = Some(Rc::new(object(terms, id, schema)));
    }
    view
}

/// Whether the subschema says that the order of its items does not count.
pub(super) fn is_unordered(schema: &Value) -> bool {
    schema["insertionOrder"] == false
}

fn array(terms: &mut Terms, id: TermId, schema: &Value) -> ArrayView {
    let mut array = ArrayView {
        origin: id,
        items: terms.child(id, "items"),
        prefix: Vec::new(),
        unordered: is_unordered(schema),
        attribute_list: schema["arrayType"] == "AttributeList",
    };
    if schema["items"].is_array() {
        array.prefix = terms.children(id, "items");
        let rest = terms.child(id, "additionalItems");
        let is_full = schema["maxItems"].as_u64().is_some_and(|most| most <= array.prefix.len() as u64);
        // A tuple's items have a common type only if nothing undescribed can follow them.
        if rest.is_some() || is_full || schema["additionalItems"] == false {
            let every_item = array.prefix.iter().copied().chain(rest).collect();
            array.items = terms.combine(Fit::Any, every_item, id, "Item");
        }
    }
    array
}

fn object(terms: &mut Terms, id: TermId, schema: &Value) -> ObjectView {
    let properties = BTreeMap::from_iter(terms.keyed_children(id, "properties"));
    let is_closed = schema["additionalProperties"] == false;
    let rest = terms.child(id, "additionalProperties");
    let mut values = terms.children(id, "patternProperties");
    // Beside declared properties, patterns type the other keys only if nothing else is admitted.
    if !is_closed && rest.is_none() && !properties.is_empty() {
        values.clear();
    }
    values.extend(rest);
    let others = match terms.combine(Fit::Any, values, id, "Value") {
        Some(values) => Others::Typed(values),
        None if is_closed => Others::Closed,
        None => Others::Open,
    };
    let required = strings_among(items(&schema["required"]));
    ObjectView { origin: id, properties, required, others, ..ObjectView::default() }
}

/// The values of `enum`, or else the one of `const`.
fn listed_values(schema: &Value) -> Option<&[Value]> {
    match &schema["enum"] {
        Value::Array(values) => Some(values),
        _ => schema.get("const").map(std::slice::from_ref),
    }
}

fn strings_among(values: &[Value]) -> BTreeSet<String> {
    values.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The kinds that the value of `type` names; `None` if it is absent.
fn kinds_of_type(written: &Value) -> Option<u8> {
    if let Value::Array(names) = written {
        return Some(names.iter().filter_map(kinds_of_type).fold(0, |kinds, kind| kinds | kind));
    }
    Some(match written.as_str()? {
        "null" => kind::NULL,
        "boolean" => kind::BOOLEAN,
        "integer" => kind::INTEGER,
        "number" => kind::NUMBER,
        "string" => kind::STRING,
        "array" => kind::ARRAY,
        _ => kind::OBJECT,
    })
}

fn kinds_of_values(values: &[Value]) -> u8 {
    let mut kinds = 0;
    for value in values {
        kinds |= match value {
            Value::Null => kind::NULL,
            Value::Bool(_) => kind::BOOLEAN,
            Value::Number(number) if number.is_i64() => kind::INTEGER,
            Value::Number(_) => kind::NUMBER,
            Value::String(_) => kind::STRING,
            Value::Array(_) => kind::ARRAY,
            Value::Object(_) => kind::OBJECT,
        };
    }
    kinds
}

/// The kind that the keywords of a subschema without a `type` were evidently written for.
fn inferred_kinds(schema: &Value) -> Option<u8> {
    let has_any = |keywords: &[&str]| keywords.iter().any(|keyword| schema.get(keyword).is_some());
    if has_any(&["properties", "patternProperties", "additionalProperties"]) {
        Some(kind::OBJECT)
    } else if has_any(&["items"]) {
        Some(kind::ARRAY)
    } else if has_any(&["pattern", "minLength", "maxLength"]) {
        Some(kind::STRING)
    } else if has_any(&BOUNDS) || has_any(&["multipleOf"]) {
        Some(kind::NUMBER)
    } else {
        None
    }
}
