//! The rules for each subschema of a resource schema: the registry's part of draft 7, names and defaults.

use serde_json::Value;

use super::report::Report;
use super::scrutiny::{self, Scrutiny};
use super::{keywords, other_type, text};
use crate::child_pointer;
use crate::load::document::Bundle;
use crate::load::document::subschemas::{entries, items};
use crate::load::error::{Problem, ProblemKind};
use crate::load::resource::roots;

/// What is wrong with the subschema at `pointer` itself. Those inside it have calls of their own.
pub(super) fn problems(bundle: &Bundle, pointer: &str, schema: &Value) -> Vec<Problem> {
    let scrutiny = Scrutiny::at(pointer);
    let mut report = Report::new(bundle, scrutiny);
    if scrutiny == Scrutiny::Full {
        keywords::check(pointer, schema, keywords_at(pointer), &mut report);
        check_structure(pointer, schema, &mut report);
        check_names(pointer, schema, &mut report);
    } else {
        keywords::check(pointer, schema, &keywords::ANY_SUBSCHEMA, &mut report);
    }
    if scrutiny == Scrutiny::Unchecked {
        check_is_readable_for_cfn(pointer, schema, &mut report);
    }
    check_relationship(pointer, schema, &mut report);
    check_required(pointer, schema, &mut report);
    check_default(bundle, pointer, schema, &mut report);
    other_type::check(pointer, schema, &mut report);
    report.into_problems()
}

/// Each root has a vocabulary of its own.
fn keywords_at(pointer: &str) -> &'static [&'static str] {
    if pointer == roots::MODEL.pointer {
        keywords::TOP_LEVEL
    } else if pointer == roots::CONFIGURATION.pointer {
        keywords::CONFIGURATION
    } else if pointer == roots::LIST_FILTER.pointer {
        keywords::LIST_FILTER
    } else {
        &keywords::SUBSCHEMA
    }
}

/// Finds forms that draft 7 allows and the registry does not.
fn check_structure(pointer: &str, schema: &Value, report: &mut Report) {
    let has = |keyword| schema.get(keyword).is_some();
    if is_boolean_schema(pointer, schema) {
        let message = "the registry does not allow true or false as a schema";
        report.invalid(pointer, message, "Write an object with a `type`");
    }
    if schema.get("additionalProperties").is_some_and(|written| written != false) {
        let place = child_pointer(pointer, "additionalProperties");
        report.invalid(&place, "the registry allows only false here", "Use `patternProperties` for a map");
    }
    if schema["items"].is_array() {
        let place = child_pointer(pointer, "items");
        report.invalid(&place, "the registry does not allow tuples", "Give one schema for all items");
    }
    if schema["properties"].as_object().is_some_and(|properties| properties.is_empty()) {
        let place = child_pointer(pointer, "properties");
        report.invalid(&place, "`properties` is empty", "Declare at least one property, or remove it");
    }
    if has("properties") && has("patternProperties") {
        let message = "`properties` cannot stand beside `patternProperties`";
        report.invalid(pointer, message, "Move the map to a property of its own");
    }
    if (has("enum") || has("const")) && !has("type") {
        report.invalid(pointer, "`enum` and `const` need a `type`", "Add the type of the values");
    }
}

/// `cfn` expects an object for each subschema even where it has not checked that there is one.
fn check_is_readable_for_cfn(pointer: &str, schema: &Value, report: &mut Report) {
    if is_boolean_schema(pointer, schema) {
        report.advice(pointer, "`cfn` can crash on true or false as a schema", "Write an object");
    }
    if schema["items"].is_array() {
        let place = child_pointer(pointer, "items");
        report.advice(&place, "`cfn` can crash on a tuple", "Give one schema for all items");
    }
}

/// Whether `schema` is true or false. That is the usual value of `additionalProperties`, so not there.
fn is_boolean_schema(pointer: &str, schema: &Value) -> bool {
    schema.is_boolean() && !scrutiny::is_under_keyword(pointer, "additionalProperties")
}

/// A `relationshipRef` must name a type, and one property of it.
fn check_relationship(pointer: &str, schema: &Value, report: &mut Report) {
    let Some(relationship) = schema.get("relationshipRef") else { return };
    let place = child_pointer(pointer, "relationshipRef");
    keywords::check(&place, relationship, keywords::RELATIONSHIP, report);
    keywords::require(&place, relationship, "typeName", "Name the type that the value refers to", report);
    let remedy = "Name the property of that type, as in /properties/Id";
    keywords::require(&place, relationship, "propertyPath", remedy, report);
}

fn check_names(pointer: &str, schema: &Value, report: &mut Report) {
    for keyword in ["definitions", "properties"] {
        for (name, _) in entries(&schema[keyword]) {
            if !text::is_name(name) {
                let place = child_pointer(&child_pointer(pointer, keyword), name);
                report.invalid(&place, "this name is not allowed", "Use 1 to 64 letters and digits");
            }
        }
    }
}

/// Finds a required property that a closed object does not admit.
fn check_required(pointer: &str, schema: &Value, report: &mut Report) {
    let Some(properties) = schema.get("properties") else { return };
    if schema["additionalProperties"] != false {
        return;
    }
    for name in items(&schema["required"]).iter().filter_map(Value::as_str) {
        if properties.get(name).is_none() {
            let place = child_pointer(pointer, "required");
            let message = format!("{name} is required but not declared, so no value is valid");
            report.add(
                ProblemKind::DeadPointer,
                &place,
                &message,
                "Declare it, or remove it from `required`",
            );
        }
    }
}

/// Holds a `default` against the `type` and the `enum` beside it, or at the end of its references.
fn check_default(bundle: &Bundle, pointer: &str, schema: &Value, report: &mut Report) {
    let Some(default) = schema.get("default") else { return };
    let Some(target) = bundle.reference_chain(schema).last() else { return };
    let place = child_pointer(pointer, "default");
    if !is_of_type(default, &target["type"]) {
        let message = format!("the default is not of type {}", target["type"]);
        report.add(ProblemKind::BadDefault, &place, &message, "Change the default, or remove it");
    } else if target["enum"].as_array().is_some_and(|listed| !listed.contains(default)) {
        let message = "the default is not among the `enum` values";
        report.add(ProblemKind::BadDefault, &place, message, "Choose one of them");
    }
}

/// Whether `value` fits what is `written` under `type`: one name, a list of names, or nothing.
fn is_of_type(value: &Value, written: &Value) -> bool {
    let fits = |name: &Value| match name.as_str() {
        Some("array") => value.is_array(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Some("null") => value.is_null(),
        Some("number") => value.is_number(),
        Some("object") => value.is_object(),
        Some("string") => value.is_string(),
        _ => true,
    };
    match written {
        Value::Array(names) => names.iter().any(fits),
        name => fits(name),
    }
}
