//! The registry's vocabulary: which keywords it knows at each place, what they must hold, and valid names.
//!
//! It is narrower than what loads. The loader takes all of draft 7, and ignores any other keyword.

use std::sync::LazyLock;

use serde_json::Value;

use super::report::Report;
use crate::child_pointer;
use crate::keywords::assertions;
use crate::load::document::subschemas::{entries, is_filled_list, is_list_of};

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

/// The keys of `handlers`.
pub(super) const HANDLERS: &[&str] = &["create", "read", "update", "delete", "list"];

/// The keys of each handler but `list`.
pub(super) const HANDLER: &[&str] = &["permissions", "timeoutInMinutes"];

/// The keys of the handler `list`.
pub(super) const LIST_HANDLER: &[&str] = &["handlerSchema", "permissions", "timeoutInMinutes"];

/// The keys of `tagging`.
pub(super) const TAGGING: &[&str] =
    &["cloudFormationSystemTags", "permissions", "tagOnCreate", "tagProperty", "tagUpdatable", "taggable"];

/// Keywords of draft 7 that the registry refuses. They are no misspellings, and get another remedy.
const BANNED: &[&str] =
    &["if", "then", "else", "not", "propertyNames", "additionalItems", "readOnly", "writeOnly"];

/// Whether `name` is `Organization::Service::Resource`, each part 2 to 64 letters or digits.
pub fn is_type_name(name: &str) -> bool {
    name.split("::").count() == 3 && name.split("::").all(|part| part.len() >= 2 && is_name(part))
}

/// Whether the registry allows `name` for a property or a definition.
pub(super) fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric())
}

/// Reports each `known` key of `object` that holds the wrong kind of value, and then each other key.
pub(super) fn check(pointer: &str, object: &Value, known: &[&str], report: &mut Report) {
    let mut unknown = Vec::new();
    for (key, value) in entries(object) {
        if !known.contains(&key.as_str()) {
            unknown.push(key);
        } else if let Some(expectation) = unmet_expectation(key, value) {
            let message = format!("the registry does not allow this value for `{key}`");
            report.invalid(&child_pointer(pointer, key), &message, &format!("Make it {expectation}"));
        }
    }
    for key in unknown {
        let (message, remedy) = explain_unknown(key, known);
        report.invalid(&child_pointer(pointer, key), &message, &remedy);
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
    } else {
        (format!("`{key}` is not a keyword here"), "Remove it, or correct its spelling".into())
    }
}

/// What the registry wants of a keyword that loading does not depend on, if `value` is not that.
fn unmet_expectation(keyword: &str, value: &Value) -> Option<&'static str> {
    let (holds, expectation) = match keyword {
        "$comment" | "description" | "tagProperty" | "title" => (value.is_string(), "a string"),
        "cloudFormationSystemTags" | "tagOnCreate" | "tagUpdatable" | "taggable" => {
            (value.is_boolean(), "true or false")
        }
        "documentationUrl" | "sourceUrl" => {
            (value.as_str().is_some_and(|url| url.starts_with("https://")), "an https URL")
        }
        "examples" | "permissions" => (value.is_array(), "a list"),
        "handlers" | "propertyTransform" | "relationshipRef" | "resourceLink" | "tagging"
        | "typeConfiguration" => (value.is_object(), "an object"),
        "properties" => (entries(value).next().is_some(), "hold at least one property, or remove it"),
        "additionalIdentifiers" => (
            is_filled_list(value) && is_list_of(value, is_filled_list),
            "a list of lists of pointers, none empty",
        ),
        "conditionalCreateOnlyProperties"
        | "createOnlyProperties"
        | "deprecatedProperties"
        | "nonPublicDefinitions"
        | "nonPublicProperties"
        | "readOnlyProperties"
        | "writeOnlyProperties" => (is_filled_list(value), "hold at least one pointer, or remove it"),
        _ => return None,
    };
    (!holds).then_some(expectation)
}
