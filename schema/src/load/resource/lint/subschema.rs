//! The rules for each subschema of a resource schema: the registry's part of draft 7, names and defaults.

use serde_json::Value;

use super::keywords;
use super::report::Report;
use crate::child_pointer;
use crate::load::document::Bundle;
use crate::load::document::subschemas::{entries, items};
use crate::load::error::ProblemKind;
use crate::load::resource::roots;

/// Reports what is wrong with the subschema at `pointer` itself. Those inside it have calls of their own.
pub(super) fn check(bundle: &Bundle, pointer: &str, schema: &Value, report: &mut Report) {
    let known = if pointer == roots::MODEL.pointer { keywords::TOP_LEVEL } else { &keywords::SUBSCHEMA };
    keywords::check(pointer, schema, known, report);
    check_structure(pointer, schema, report);
    check_array_type(pointer, schema, report);
    check_names(pointer, schema, report);
    check_required(pointer, schema, report);
    check_default(bundle, pointer, schema, report);
}

/// Finds forms that draft 7 allows and the registry does not.
fn check_structure(pointer: &str, schema: &Value, report: &mut Report) {
    let has = |keyword| schema.get(keyword).is_some();
    let may_be_boolean =
        pointer.ends_with("/additionalProperties") || pointer.contains("/patternProperties/");
    if !schema.is_object() && !may_be_boolean {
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
    if has("properties") && has("patternProperties") {
        let message = "`properties` cannot stand beside `patternProperties`";
        report.invalid(pointer, message, "Move the map to a property of its own");
    }
    if (has("enum") || has("const")) && !has("type") {
        report.invalid(pointer, "`enum` and `const` need a `type`", "Add the type of the values");
    }
}

fn check_array_type(pointer: &str, schema: &Value, report: &mut Report) {
    let Some(written) = schema.get("arrayType") else { return };
    let place = child_pointer(pointer, "arrayType");
    if written != "Standard" && written != "AttributeList" {
        report.invalid(&place, "this is not an array type", "Write Standard or AttributeList");
    }
    if schema["type"].as_str().is_some_and(|name| name != "array") {
        report.invalid(&place, "`arrayType` is only for arrays", "Remove it");
    }
}

fn check_names(pointer: &str, schema: &Value, report: &mut Report) {
    for keyword in ["definitions", "properties"] {
        for (name, _) in entries(&schema[keyword]) {
            if !keywords::is_name(name) {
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
