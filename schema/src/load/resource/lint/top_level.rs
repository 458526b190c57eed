//! The rules for a resource schema as a whole: its name and size, its handlers, its tagging and its lists.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::keywords::{self, is_type_name};
use super::report::Report;
use crate::load::document::subschemas::{entries, is_list_of};
use crate::load::error::ProblemKind;
use crate::load::resource::facts::DELETE_THEN_CREATE;
use crate::load::resource::provider::Provider;
use crate::load::resource::{pointers, roots};
use crate::{PropertyPath, Schema, child_pointer};

const REGISTRY_MAX_BYTES: usize = 60 * 1024;
const TIMEOUT_MINUTES: RangeInclusive<u64> = 2..=2160;

/// Reports what is wrong outside the subschemas.
pub(super) fn check(provider: &Provider, report: &mut Report) {
    check_heading(provider, report);
    check_size(provider.document(), report);
    check_roots(provider.document(), report);
    check_handlers(provider, report);
    check_tagging(provider, report);
    check_lists(provider.schema(), report);
    check_transforms(provider, report);
}

/// The keywords that hold one word or sentence.
fn check_heading(provider: &Provider, report: &mut Report) {
    let document = provider.document();
    if !is_type_name(&provider.schema().type_name) {
        let remedy = "Write Organization::Service::Resource, each part 2 to 64 letters or digits";
        report.invalid("/typeName", "this is not a type name", remedy);
    }
    if document.get("description").is_none() {
        report.invalid("/description", "the type has no description", "Add one");
    }
    if document.get("type").is_some_and(|written| written != "RESOURCE") {
        report.invalid("/type", "the root's `type` can only be RESOURCE", "Remove it");
    }
    let is_strategy = |written: &Value| written == "create_then_delete" || written == DELETE_THEN_CREATE;
    if !document.get("replacementStrategy").is_none_or(is_strategy) {
        let remedy = "Write create_then_delete or delete_then_create";
        report.invalid("/replacementStrategy", "this is not a strategy", remedy);
    }
}

fn check_size(document: &Value, report: &mut Report) {
    let size = size_for_cfn(document);
    if size > REGISTRY_MAX_BYTES {
        let message = format!(
            "the schema has {size} bytes as `cfn` counts them, and it takes at most {REGISTRY_MAX_BYTES}"
        );
        report.invalid("", &message, "Shorten the descriptions");
    }
}

/// The length of Python's `json.dumps`: a space after each comma and colon, and nothing but ASCII.
fn size_for_cfn(value: &Value) -> usize {
    const SEPARATOR: usize = ", ".len();
    const BRACKETS: usize = "[]".len();
    const ESCAPE: usize = r"\u0000".len();
    let parts: Vec<usize> = match value {
        Value::Array(items) => items.iter().map(size_for_cfn).collect(),
        Value::Object(map) => {
            let key_size = |key: &str| size_for_cfn(&key.into());
            map.iter().map(|(key, child)| key_size(key) + SEPARATOR + size_for_cfn(child)).collect()
        }
        scalar => {
            let escaped_size = |c: char| if c.is_ascii() { 1 } else { ESCAPE * c.len_utf16() };
            return scalar.to_string().chars().map(escaped_size).sum();
        }
    };
    let separators = SEPARATOR * parts.len().saturating_sub(1);
    BRACKETS + separators + parts.iter().sum::<usize>()
}

/// The model and the type configuration must each be a closed object with properties.
fn check_roots(document: &Value, report: &mut Report) {
    for root in [roots::MODEL, roots::CONFIGURATION] {
        let Some(object) = document.pointer(root.pointer) else { continue };
        if object.get("properties").is_none() {
            report.invalid(root.pointer, "`properties` is missing", "Declare at least one property");
        }
        if object.get("additionalProperties").is_none() {
            let remedy = "Add \"additionalProperties\": false";
            report.invalid(root.pointer, "`additionalProperties` is missing", remedy);
        }
    }
    let settings = child_pointer(roots::CONFIGURATION.pointer, "properties");
    for (name, _) in entries(document.pointer(&settings).unwrap_or(&Value::Null)) {
        if name.starts_with("CloudFormation") {
            let message = "names that start with CloudFormation are reserved";
            report.invalid(&child_pointer(&settings, name), message, "Rename it");
        }
    }
}

fn check_handlers(provider: &Provider, report: &mut Report) {
    let handlers = &provider.document()["handlers"];
    keywords::check("/handlers", handlers, keywords::HANDLERS, report);
    for (name, handler) in entries(handlers) {
        let pointer = child_pointer("/handlers", name);
        let known = if name == "list" { keywords::LIST_HANDLER } else { keywords::HANDLER };
        keywords::check(&pointer, handler, known, report);
        if !is_list_of(&handler["permissions"], Value::is_string) {
            let remedy = "List the IAM actions that it needs, or []";
            report.invalid(&pointer, "the handler has no list of `permissions`", remedy);
        }
        let is_timeout =
            |written: &Value| written.as_u64().is_some_and(|minutes| TIMEOUT_MINUTES.contains(&minutes));
        if !handler.get("timeoutInMinutes").is_none_or(is_timeout) {
            let place = child_pointer(&pointer, "timeoutInMinutes");
            report.invalid(&place, "this timeout is not allowed", "Choose 2 to 2160 minutes");
        }
    }
    for name in ["create", "read", "delete"] {
        if !provider.has_handler(name) {
            let message = format!("a stack cannot use a type without `{name}`");
            report.advice("/handlers", &message, "Declare that handler");
        }
    }
}

fn check_tagging(provider: &Provider, report: &mut Report) {
    let document = provider.document();
    let Some(tagging) = document.get("tagging") else { return };
    keywords::check("/tagging", tagging, keywords::TAGGING, report);
    if tagging.get("taggable").is_none() {
        report.invalid("/tagging", "`taggable` is missing", "Set it to true or false");
    }
    if document.get("taggable").is_some() {
        report.invalid("/taggable", "`taggable` cannot stand beside `tagging`", "Remove it");
    }
    if provider.tagging().is_declared() && provider.schema().tag_property.is_none() {
        let remedy = "Add `Tags`, or set `tagProperty`";
        report.invalid("/tagging", "the type is taggable but has no tag property", remedy);
    }
}

/// Finds properties whose roles contradict each other.
fn check_lists(schema: &Schema, report: &mut Report) {
    let mut forbid_overlap = |pointer: &str, list: &[PropertyPath], other: &[PropertyPath], role: &str| {
        for path in list.iter().filter(|path| other.contains(path)) {
            report.invalid(pointer, &format!("{path} is also {role}"), "Remove it from one list");
        }
    };
    let conditional = "/conditionalCreateOnlyProperties";
    forbid_overlap(conditional, &schema.conditional_create_only, &schema.create_only, "create-only");
    forbid_overlap(conditional, &schema.conditional_create_only, &schema.read_only, "read-only");
    forbid_overlap(
        "/writeOnlyProperties",
        &schema.write_only,
        &schema.primary_identifier,
        "part of the identifier",
    );

    for path in &schema.primary_identifier {
        let mut fixed = schema.read_only.iter().chain(&schema.create_only);
        let is_fixed = fixed.any(|outer| path.segments().starts_with(outer.segments()));
        if !is_fixed {
            let message = format!("{path} identifies the resource but could be updated");
            report.advice("/primaryIdentifier", &message, "Make it read-only or create-only");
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

fn check_transforms(provider: &Provider, report: &mut Report) {
    for written in provider.transform_keys() {
        let shape = pointers::parse(written).and_then(|path| provider.schema().shape_at(&path));
        if shape.is_none() {
            let pointer = child_pointer("/propertyTransform", written);
            report.add(ProblemKind::DeadPointer, &pointer, "this names no property", "Correct the pointer");
        }
    }
}
