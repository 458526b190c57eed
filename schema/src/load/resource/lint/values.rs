//! What each keyword must hold, beyond what the loader has checked because it depends on it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::report::Report;
use super::text;
use crate::child_pointer;
use crate::load::document::subschemas::{entries, is_filled_list, is_list_of, items};
use crate::load::resource::facts::DELETE_THEN_CREATE;
use crate::scalar::{for_each_scalar, whole};

/// Reports a `value` that is wrong for its `keyword`. `place` is the pointer of the value.
pub(super) fn check(place: &str, keyword: &str, value: &Value, report: &mut Report) {
    let message = || format!("the registry does not allow this value for `{keyword}`");
    if let Some(expectation) = unmet_by_draft_7(keyword, value) {
        report.malformed(place, &message(), &format!("Make it {expectation}"));
    }
    if let Some(expectation) = unmet_by_registry(keyword, value) {
        report.invalid(place, &message(), &format!("Make it {expectation}"));
    }

    match keyword {
        "enum" | "required" | "type" => check_repeats(place, keyword, value, report),
        "dependencies" => {
            for (name, needed) in entries(value) {
                check_repeats(&child_pointer(place, name), keyword, needed, report);
            }
        }
        _ => {}
    }
}

/// Reports each item of `list` that equals an earlier one.
fn check_repeats(place: &str, keyword: &str, list: &Value, report: &mut Report) {
    let mut seen = BTreeSet::new();
    for (index, item) in items(list).iter().enumerate() {
        if !seen.insert(comparable_text(item)) {
            let message = format!("`{keyword}` lists this value more than once");
            report.malformed(&child_pointer(place, index), &message, "Remove the repeat");
        }
    }
}

/// The same text for values that JSON Schema takes for equal: 8 is 8.0, and keys have no order.
fn comparable_text(value: &Value) -> String {
    let mut value = value.clone();
    for_each_scalar(&mut value, &|scalar| {
        if let Some(integer) = scalar.as_number().and_then(whole) {
            *scalar = integer.into();
        }
    });
    value.sort_all_objects();
    value.to_string()
}

/// What draft 7 wants of one of its annotations, if `value` is not that.
fn unmet_by_draft_7(keyword: &str, value: &Value) -> Option<&'static str> {
    let (holds, expectation) = match keyword {
        "$comment" | "$id" | "$schema" | "contentEncoding" | "contentMediaType" | "description" | "title" => {
            (value.is_string(), "a string")
        }
        "examples" => (value.is_array(), "a list"),
        "readOnly" | "writeOnly" => (value.is_boolean(), "true or false"),
        _ => return None,
    };
    (!holds).then_some(expectation)
}

/// What the registry wants of one of its own keywords, if `value` is not that.
fn unmet_by_registry(keyword: &str, value: &Value) -> Option<&'static str> {
    let is_text = |test: fn(&str) -> bool| value.as_str().is_some_and(test);
    let (holds, expectation) = match keyword {
        "cloudFormationSystemTags" | "tagOnCreate" | "tagUpdatable" | "taggable" => {
            (value.is_boolean(), "true or false")
        }
        "create" | "delete" | "handlers" | "list" | "mappings" | "propertyTransform" | "read"
        | "relationshipRef" | "resourceLink" | "tagging" | "update" => (value.is_object(), "an object"),
        "conditionalCreateOnlyProperties"
        | "createOnlyProperties"
        | "deprecatedProperties"
        | "nonPublicDefinitions"
        | "nonPublicProperties"
        | "readOnlyProperties"
        | "writeOnlyProperties" => (is_pointer_list(value), "a list of at least one pointer, or remove it"),
        "additionalIdentifiers" => (
            is_filled_list(value) && is_list_of(value, is_pointer_list),
            "a list of lists of pointers, none empty",
        ),
        "arrayType" => (value == "Standard" || value == "AttributeList", "Standard or AttributeList"),
        "documentationUrl" | "sourceUrl" => {
            (is_text(text::is_https_url), "an https URL with a host, of at most 4096 characters")
        }
        "majorVersion" => (is_whole_in(value, 1..=10_000), "a whole number from 1 to 10000"),
        "permissions" => (is_list_of(value, Value::is_string), "a list of IAM actions, or []"),
        "propertyPath" => {
            (is_text(text::is_top_level_pointer), "a pointer to a top-level property, such as /properties/Id")
        }
        "publisherId" => {
            (is_text(text::is_publisher_id), "the publisher's id, of 12 to 40 letters or digits")
        }
        "replacementStrategy" => (
            value == "create_then_delete" || value == DELETE_THEN_CREATE,
            "create_then_delete or delete_then_create",
        ),
        "tagProperty" => (value.is_string(), "a pointer, such as /properties/Tags"),
        "templateUri" => (is_text(text::is_console_link), "an address that starts with / or https:"),
        "timeoutInMinutes" => (is_whole_in(value, 2..=2160), "a whole number from 2 to 2160"),
        "typeName" => (
            is_text(text::is_type_name),
            "Organization::Service::Resource, each part 2 to 64 letters or digits",
        ),
        _ => return None,
    };
    (!holds).then_some(expectation)
}

/// Where the pointers lead is the loader's business.
fn is_pointer_list(value: &Value) -> bool {
    is_filled_list(value) && is_list_of(value, Value::is_string)
}

fn is_whole_in(value: &Value, range: RangeInclusive<i64>) -> bool {
    value.as_number().and_then(whole).is_some_and(|number| range.contains(&number))
}
