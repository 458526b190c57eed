//! Where subschemas stand in a document, and what each keyword must hold.

use serde_json::Value;

use crate::child_pointer;

pub(super) const MODEL: &str = "";
pub(super) const CONFIGURATION: &str = "/typeConfiguration";
pub(super) const LIST_FILTER: &str = "/handlers/list/handlerSchema";

pub(super) const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// Keywords that hold an object of subschemas.
pub(super) const SCHEMA_MAPS: [&str; 4] = ["definitions", "dependencies", "patternProperties", "properties"];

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

/// Every subschema at or below `pointer`, parents first.
pub(super) fn subschemas<'v>(pointer: &str, schema: &'v Value) -> Vec<(String, &'v Value)> {
    let mut found = vec![(pointer.to_owned(), schema)];
    let mut next = 0;
    while let Some((pointer, schema)) = found.get(next).cloned() {
        next += 1;
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let here = || child_pointer(&pointer, keyword);
            if SCHEMA_MAPS.contains(&keyword.as_str()) {
                let entries = value.as_object().into_iter().flatten();
                let schemas = entries.filter(|(_, entry)| keyword != "dependencies" || !entry.is_array());
                found.extend(schemas.map(|(key, entry)| (child_pointer(&here(), key), entry)));
            } else if SCHEMA_SLOTS.contains(&keyword.as_str()) {
                match value.as_array() {
                    Some(list) => {
                        found.extend((0..).zip(list).map(|(i, entry)| (child_pointer(&here(), i), entry)))
                    }
                    None => found.push((here(), value)),
                }
            }
        }
    }
    found
}

/// Every subschema of a provider schema.
pub(super) fn all_subschemas(document: &Value) -> Vec<(String, &Value)> {
    let roots = [MODEL, CONFIGURATION, LIST_FILTER].into_iter();
    roots.filter_map(|root| Some(subschemas(root, document.pointer(root)?))).flatten().collect()
}

/// What `keyword` must hold, if `value` is not that.
pub(super) fn unmet_expectation(keyword: &str, value: &Value) -> Option<&'static str> {
    let is_schema = |value: &Value| value.is_object() || value.is_boolean();
    let is_type = |value: &Value| value.as_str().is_some_and(|name| TYPES.contains(&name));
    let all =
        |value: &Value, test: &dyn Fn(&Value) -> bool| value.as_array().is_some_and(|v| v.iter().all(test));
    let some = |test| all(value, test) && value.get(0).is_some();
    let (holds, expectation) = match keyword {
        "$ref" | "pattern" | "format" => (value.is_string(), "a string"),
        "type" => (
            is_type(value) || some(&is_type),
            "array, boolean, integer, null, number, object or string, or a list of these",
        ),
        "definitions" | "patternProperties" | "properties" => (value.is_object(), "an object"),
        "dependencies" => (
            value
                .as_object()
                .is_some_and(|map| map.values().all(|v| is_schema(v) || all(v, &Value::is_string))),
            "an object of schemas or lists of property names",
        ),
        "allOf" | "anyOf" | "oneOf" => (some(&is_schema), "a list of at least one schema"),
        "items" => (is_schema(value) || some(&is_schema), "a schema"),
        _ if SCHEMA_SLOTS.contains(&keyword) => (is_schema(value), "a schema"),
        "required" => (all(value, &Value::is_string), "a list of property names"),
        "enum" => (some(&|_| true), "a list of at least one value"),
        "insertionOrder" | "uniqueItems" => (value.is_boolean(), "true or false"),
        "exclusiveMaximum" | "exclusiveMinimum" | "maximum" | "minimum" => (value.is_number(), "a number"),
        "multipleOf" => (value.as_f64().is_some_and(|number| number > 0.0), "a number above zero"),
        "maxItems" | "maxLength" | "maxProperties" | "minItems" | "minLength" | "minProperties" => {
            (value.as_f64().is_some_and(|n| n >= 0.0 && n.fract() == 0.0), "a whole number, zero or more")
        }
        _ => return None,
    };
    (!holds).then_some(expectation)
}
