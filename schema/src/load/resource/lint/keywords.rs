//! The registry's vocabulary: which keywords it knows at each place.
//!
//! It is narrower than what loads. The loader takes all of draft 7, and ignores any other keyword.

use std::sync::LazyLock;

use serde_json::Value;

use super::report::Report;
use super::values;
use crate::child_pointer;
use crate::keywords::assertions;
use crate::load::document::subschemas::entries;

/// The keys of the document itself.
pub(super) const TOP_LEVEL: &[&str] = &[
    "$comment",
    "$id",
    "$schema",
    "additionalIdentifiers",
    "additionalProperties",
    "allOf",
    "anyOf",
    "conditionalCreateOnlyProperties",
    "createOnlyProperties",
    "definitions",
    "deprecatedProperties",
    "description",
    "documentationUrl",
    "handlers",
    "nonPublicDefinitions",
    "nonPublicProperties",
    "oneOf",
    "primaryIdentifier",
    "properties",
    "propertyTransform",
    "readOnlyProperties",
    "replacementStrategy",
    "required",
    "resourceLink",
    "sourceUrl",
    "taggable",
    "tagging",
    "title",
    "type",
    "typeConfiguration",
    "typeName",
    "writeOnlyProperties",
];

/// The keys of `typeConfiguration`.
pub(super) const CONFIGURATION: &[&str] = &[
    "additionalProperties",
    "allOf",
    "anyOf",
    "deprecatedProperties",
    "description",
    "oneOf",
    "properties",
    "required",
];

/// The keys of `handlerSchema`.
pub(super) const LIST_FILTER: &[&str] = &["allOf", "anyOf", "oneOf", "properties", "required"];

/// The keys of any other subschema: these, and the assertions.
pub(super) static SUBSCHEMA: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let others = [
        "$comment",
        "$ref",
        "additionalProperties",
        "allOf",
        "anyOf",
        "arrayType",
        "contains",
        "default",
        "dependencies",
        "description",
        "examples",
        "format",
        "insertionOrder",
        "items",
        "oneOf",
        "pattern",
        "patternProperties",
        "properties",
        "relationshipRef",
        "required",
        "title",
    ];
    others.into_iter().chain(assertions()).collect()
});

/// The keys of a subschema at a place where the registry does not narrow draft 7.
pub(super) static ANY_SUBSCHEMA: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let annotations = ["$id", "$schema", "contentEncoding", "contentMediaType", "definitions"];
    [&SUBSCHEMA, BANNED, &annotations].concat()
});

/// The keys of `handlers`.
pub(super) const HANDLERS: &[&str] = &["create", "read", "update", "delete", "list"];

/// The keys of each handler but `list`.
pub(super) const HANDLER: &[&str] = &["permissions", "timeoutInMinutes"];

/// The keys of the handler `list`.
pub(super) const LIST_HANDLER: &[&str] = &["handlerSchema", "permissions", "timeoutInMinutes"];

/// The keys of `tagging`.
pub(super) const TAGGING: &[&str] =
    &["cloudFormationSystemTags", "permissions", "tagOnCreate", "tagProperty", "tagUpdatable", "taggable"];

/// The keys of `relationshipRef`.
pub(super) const RELATIONSHIP: &[&str] = &["majorVersion", "propertyPath", "publisherId", "typeName"];

/// The keys of `resourceLink`.
pub(super) const RESOURCE_LINK: &[&str] = &["$comment", "mappings", "templateUri"];

/// Keywords of draft 7 that the registry refuses. They are no misspellings, and get another remedy.
const BANNED: &[&str] =
    &["if", "then", "else", "not", "propertyNames", "additionalItems", "readOnly", "writeOnly"];

/// Reports each `known` key of `object` that holds the wrong kind of value, and each other key.
pub(super) fn check(pointer: &str, object: &Value, known: &[&str], report: &mut Report) {
    for (key, value) in entries(object) {
        let place = child_pointer(pointer, key);
        if known.contains(&key.as_str()) {
            values::check(&place, key, value, report);
        } else {
            let (message, remedy) = explain_unknown(key, known);
            report.invalid(&place, &message, &remedy);
        }
    }
}

/// Reports that `object` lacks `key`. What is no object at all is reported by [`check`] of its parent.
pub(super) fn require(pointer: &str, object: &Value, key: &str, remedy: &str, report: &mut Report) {
    if object.is_object() && object.get(key).is_none() {
        report.invalid(pointer, &format!("`{key}` is missing"), remedy);
    }
}

/// The message and the remedy for a key that is not among the `known` ones.
fn explain_unknown(key: &str, known: &[&str]) -> (String, String) {
    if let Some(meant) = known.iter().find(|keyword| keyword.eq_ignore_ascii_case(key)) {
        (format!("`{key}` is not a keyword"), format!("Write `{meant}`"))
    } else if key.ends_with("Only") {
        (format!("`{key}` is not allowed"), format!("List the property under `{key}Properties`"))
    } else if BANNED.contains(&key) {
        (format!("the registry does not allow `{key}`"), "Check this in the handler".into())
    } else if SUBSCHEMA.contains(&key) {
        (format!("the registry does not allow `{key}` here"), "Remove it".into())
    } else {
        (format!("`{key}` is not a keyword here"), "Remove it, or correct its spelling".into())
    }
}
