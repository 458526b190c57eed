//! The rules for the sections of a resource schema: its heading, its roots, its handlers and its links.

use serde_json::Value;

use super::report::Report;
use super::{keywords, text};
use crate::child_pointer;
use crate::load::document::subschemas::entries;
use crate::load::error::ProblemKind;
use crate::load::resource::provider::Provider;
use crate::load::resource::{pointers, roots};

/// Reports what is missing or wrong in each section. The top-level keys are checked as a subschema's.
pub(super) fn check(provider: &Provider, report: &mut Report) {
    check_heading(provider.document(), report);
    check_roots(provider.document(), report);
    check_setting_names(provider.document(), report);
    check_handlers(provider, report);
    check_resource_link(provider.document(), report);
    check_transforms(provider, report);
}

fn check_heading(document: &Value, report: &mut Report) {
    if document.get("description").is_none() {
        report.invalid("/description", "the type has no description", "Add one");
    }
    if document.get("type").is_some_and(|written| written != "RESOURCE") {
        report.invalid("/type", "the root's `type` can only be RESOURCE", "Remove it");
    }
    if document["$id"].as_str().is_some_and(|id| !text::is_base_for_references(id)) {
        let message = "`cfn` cannot follow any reference in a schema with such an `$id`";
        report.advice("/$id", message, "Write a URL or a file name, or remove it");
    }
}

/// Each root must have properties. The model and the type configuration must also be closed.
fn check_roots(document: &Value, report: &mut Report) {
    for root in roots::ALL {
        let Some(object) = document.pointer(root.pointer) else { continue };
        keywords::require(root.pointer, object, "properties", "Declare at least one property", report);
        if root.pointer != roots::LIST_FILTER.pointer {
            let remedy = "Add \"additionalProperties\": false";
            keywords::require(root.pointer, object, "additionalProperties", remedy, report);
        }
    }
}

pub(super) fn check_setting_names(document: &Value, report: &mut Report) {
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
        let remedy = "List the IAM actions that the handler needs, or []";
        keywords::require(&pointer, handler, "permissions", remedy, report);
    }
    for name in ["create", "read", "delete"] {
        if !provider.has_handler(name) {
            let message = format!("a stack cannot use a type without `{name}`");
            report.advice("/handlers", &message, "Declare that handler");
        }
    }
}

/// A `resourceLink` is the address of a resource in the console, with placeholders for its properties.
fn check_resource_link(document: &Value, report: &mut Report) {
    let link = &document["resourceLink"];
    keywords::check("/resourceLink", link, keywords::RESOURCE_LINK, report);
    keywords::require(
        "/resourceLink",
        link,
        "templateUri",
        "Give the address of the resource's page",
        report,
    );
    let remedy = "Map each placeholder of `templateUri` to a property, or write {}";
    keywords::require("/resourceLink", link, "mappings", remedy, report);

    for (name, target) in entries(&link["mappings"]) {
        let place = child_pointer("/resourceLink/mappings", name);
        if !text::is_name(name) {
            report.invalid(&place, "this name is not allowed", "Use 1 to 64 letters and digits");
        }
        if !target.is_string() {
            report.invalid(&place, "this is not a pointer", "Write it as a string, such as \"/Id\"");
        }
    }
}

fn check_transforms(provider: &Provider, report: &mut Report) {
    for written in provider.transform_keys() {
        let place = child_pointer("/propertyTransform", written);
        let shape = pointers::parse(written).and_then(|path| provider.schema().shape_at(&path));
        if shape.is_none() {
            report.add(ProblemKind::DeadPointer, &place, "this names no property", "Correct the pointer");
        }
        if !provider.document()["propertyTransform"][written].is_string() {
            // The registry checks the value only under a key that is a plain name, which no pointer is.
            let kind = if text::is_name(written) { ProblemKind::Invalid } else { ProblemKind::Advice };
            report.add(kind, &place, "this is not an expression", "Write JSONata, as a string");
        }
    }
}
