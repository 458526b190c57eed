//! The rules for the roles that a schema's lists give its properties: identifier, read-only and so on.

use serde_json::Value;

use super::report::Report;
use crate::load::document::subschemas::items;
use crate::load::resource::provider::Provider;
use crate::{PropertyPath, Schema, Shape, ShapeId, child_pointer};

/// Finds roles that contradict each other, the property's type or the handlers.
pub(super) fn check(provider: &Provider, report: &mut Report) {
    check_conditional(provider.document(), report);
    check_identifiers(provider.schema(), report);
    check_read_only(provider.schema(), report);
    if !provider.may_call("update") {
        check_nothing_is_changeable(provider.schema(), report);
    }
}

/// Whether no update can change the value at `path`, since it is read-only or create-only.
pub(super) fn is_fixed(schema: &Schema, path: &PropertyPath) -> bool {
    fixed_paths(schema).any(|outer| is_within(path, outer))
}

fn fixed_paths(schema: &Schema) -> impl Iterator<Item = &PropertyPath> {
    schema.read_only.iter().chain(&schema.create_only)
}

/// Whether `path` is `outer`, or leads into it.
fn is_within(path: &PropertyPath, outer: &PropertyPath) -> bool {
    path.segments().starts_with(outer.segments())
}

/// `cfn` compares the pointers as they are written, even those that lead nowhere.
fn check_conditional(document: &Value, report: &mut Report) {
    let conditional = items(&document["conditionalCreateOnlyProperties"]);
    for (list, role) in [("createOnlyProperties", "create-only"), ("readOnlyProperties", "read-only")] {
        let shared = conditional.iter().filter(|written| items(&document[list]).contains(written));
        for written in shared.filter_map(Value::as_str) {
            let message = format!("{written} is also {role}");
            report.invalid("/conditionalCreateOnlyProperties", &message, "Remove it from one list");
        }
    }
}

fn check_identifiers(schema: &Schema, report: &mut Report) {
    for path in &schema.primary_identifier {
        if schema.write_only.contains(path) {
            let message = format!("{path} is also part of the identifier");
            report.invalid("/writeOnlyProperties", &message, "Remove it from one list");
        }
        if !is_fixed(schema, path) {
            let message = format!("{path} identifies the resource but could be updated");
            report.advice("/primaryIdentifier", &message, "Make it read-only or create-only");
        }
        check_not_array(schema, "/primaryIdentifier", path, report);
    }
    for path in schema.additional_identifiers.iter().flatten() {
        check_not_array(schema, "/additionalIdentifiers", path, report);
    }
}

fn check_not_array(schema: &Schema, place: &str, identifier: &PropertyPath, report: &mut Report) {
    let any_array = Value::Array(Vec::new());
    let container = schema.shape_at(identifier).and_then(|shape| schema.container(shape, &any_array));
    if let Some(Shape::Array(_)) = container {
        let message = format!("{identifier} is an array, but an identifier is passed on as one string");
        report.advice(place, &message, "Identify the resource by strings or numbers");
    }
}

/// A template cannot give a read-only value, and READ must return it.
fn check_read_only(schema: &Schema, report: &mut Report) {
    let inputs = [
        ("/createOnlyProperties", "create-only", &schema.create_only),
        ("/writeOnlyProperties", "write-only", &schema.write_only),
    ];
    for (place, role, paths) in inputs {
        // The other way round is sound: an input may well have a part that the service fills in.
        for path in paths.iter().filter(|path| schema.read_only.iter().any(|outer| is_within(path, outer))) {
            let message = format!("{path} is {role}, but being read-only it cannot be given");
            report.advice(place, &message, "Remove it from one list");
        }
    }
    for field in schema[schema.model].fields() {
        let is_read_only = schema.read_only.iter().any(|path| path.segments() == [field.name.as_str()]);
        if field.required && is_read_only {
            let message = format!("{} is required, but being read-only it cannot be given", field.name);
            report.advice("/required", &message, "Remove it from `required`");
        }
    }
}

/// For a type without an update handler, where any change replaces the resource whatever the lists say.
fn check_nothing_is_changeable(schema: &Schema, report: &mut Report) {
    for field in schema[schema.model].fields() {
        if is_changeable(schema, &PropertyPath(vec![field.name.clone()]), field.shape) {
            let message = format!(
                "{} is not create-only, but there is no `update` handler, so a change replaces the resource",
                field.name
            );
            let remedy = "List it under `createOnlyProperties`, or declare that handler";
            report.advice(&child_pointer("/properties", &field.name), &message, remedy);
        }
    }
}

/// Whether the lists let an update change the value at `path`, or any part of it.
fn is_changeable(schema: &Schema, path: &PropertyPath, shape: ShapeId) -> bool {
    let mut pending = vec![(path.clone(), shape)];
    while let Some((path, shape)) = pending.pop() {
        if is_fixed(schema, &path) {
            continue;
        }
        // This also ends the search in a recursive schema, since the listed paths are finite.
        if !fixed_paths(schema).any(|inner| is_within(inner, &path)) {
            return true;
        }
        let child = |segment: &str| PropertyPath([path.segments(), &[segment.to_owned()]].concat());
        match &schema[shape] {
            Shape::Array(array) => pending.push((child("*"), array.items)),
            Shape::Nullable(inner) => pending.push((path.clone(), *inner)),
            object if !object.fields().is_empty() => {
                pending.extend(object.fields().iter().map(|field| (child(&field.name), field.shape)));
            }
            _ => return true,
        }
    }
    false
}
