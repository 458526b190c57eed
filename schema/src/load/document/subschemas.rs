//! The grammar of a schema: where its subschemas stand, and what each keyword must hold.
//!
//! Nothing here follows a `$ref`, and all of it is safe on JSON that has not been checked.

use serde_json::Value;

use crate::child_pointer;
use crate::keywords::{BOUNDS, SIZES};

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// Keywords that hold a list of subschemas for the same value.
pub(crate) const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// Keywords that hold an object of subschemas.
pub(crate) const SCHEMA_MAPS: [&str; 4] = ["definitions", "dependencies", "patternProperties", "properties"];

/// Keywords that hold a subschema or an array of them.
pub(super) const SCHEMA_SLOTS: [&str; 12] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "propertyNames",
    "then",
];

/// The entries of an object, and none for anything else.
pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The items of an array, and none for anything else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether `value` is an array whose items all pass the test.
pub(crate) fn is_list_of(value: &Value, test: impl Fn(&Value) -> bool) -> bool {
    value.as_array().is_some_and(|list| list.iter().all(test))
}

/// Whether `value` is an array with at least one item.
pub(crate) fn is_filled_list(value: &Value) -> bool {
    !items(value).is_empty()
}

/// In draft 7, `true` and `false` are schemas too.
pub(super) fn is_schema(value: &Value) -> bool {
    value.is_object() || value.is_boolean()
}

/// Every subschema at or below `pointer`, where `schema` stands, with its pointer. Parents come first.
pub(crate) fn walk<'v>(pointer: &str, schema: &'v Value) -> Vec<(String, &'v Value)> {
    let mut found = vec![(pointer.to_owned(), schema)];
    let mut next = 0;
    while let Some((pointer, schema)) = found.get(next) {
        let children = children(pointer, schema);
        found.extend(children);
        next += 1;
    }
    found
}

/// The subschemas directly inside `schema`, with their pointers.
fn children<'v>(pointer: &str, schema: &'v Value) -> Vec<(String, &'v Value)> {
    let mut children = Vec::new();
    for (keyword, value) in entries(schema) {
        if SCHEMA_MAPS.contains(&keyword.as_str()) {
            let here = child_pointer(pointer, keyword);
            for (key, entry) in entries(value) {
                let is_list_of_names = keyword == "dependencies" && entry.is_array();
                if !is_list_of_names {
                    children.push((child_pointer(&here, key), entry));
                }
            }
        } else if SCHEMA_SLOTS.contains(&keyword.as_str()) {
            let here = child_pointer(pointer, keyword);
            if let Value::Array(list) = value {
                for (index, item) in list.iter().enumerate() {
                    children.push((child_pointer(&here, index), item));
                }
            } else {
                children.push((here, value));
            }
        }
    }
    children
}

/// What `keyword` must hold, if `value` is not that. A keyword that loading ignores may hold anything.
pub(super) fn unmet_expectation(keyword: &str, value: &Value) -> Option<&'static str> {
    let is_type = |value: &Value| value.as_str().is_some_and(|name| TYPES.contains(&name));
    let is_dependency = |value: &Value| is_schema(value) || is_list_of(value, Value::is_string);
    let is_schema_list = || is_filled_list(value) && is_list_of(value, is_schema);
    let is_count = |number: f64| number >= 0.0 && number.fract() == 0.0;
    let (holds, expectation) = match keyword {
        "$ref" | "pattern" | "format" => (value.is_string(), "a string"),
        "type" => (
            is_type(value) || (is_filled_list(value) && is_list_of(value, is_type)),
            "array, boolean, integer, null, number, object or string, or a list of these",
        ),
        "dependencies" => (
            value.as_object().is_some_and(|map| map.values().all(is_dependency)),
            "an object of schemas or lists of property names",
        ),
        "items" => (is_schema(value) || is_schema_list(), "a schema"),
        "required" => (is_list_of(value, Value::is_string), "a list of property names"),
        "enum" => (is_filled_list(value), "a list of at least one value"),
        "insertionOrder" | "uniqueItems" => (value.is_boolean(), "true or false"),
        "multipleOf" => (value.as_f64().is_some_and(|number| number > 0.0), "a number above zero"),
        _ if COMBINATORS.contains(&keyword) => (is_schema_list(), "a list of at least one schema"),
        _ if SCHEMA_MAPS.contains(&keyword) => (value.is_object(), "an object"),
        _ if SCHEMA_SLOTS.contains(&keyword) => (is_schema(value), "a schema"),
        _ if BOUNDS.contains(&keyword) => (value.is_number(), "a number"),
        _ if SIZES.contains(&keyword) => {
            (value.as_f64().is_some_and(is_count), "a whole number, zero or more")
        }
        _ => return None,
    };
    (!holds).then_some(expectation)
}
