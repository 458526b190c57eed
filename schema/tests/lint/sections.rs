//! The rules for the keys of the document, and for the sections that are no subschemas.

use cfn_schema::ProblemKind::{Advice, DeadPointer, Invalid};
use serde_json::{Value, json};

use crate::{assert_finds, with};

#[test]
fn a_key_with_the_wrong_value_is_refused_at_its_place() {
    let cases = [
        ("/$id", json!(1)),
        ("/$schema", json!(true)),
        ("/handlers/read", json!([])),
        ("/handlers/read/permissions", json!([1])),
        ("/handlers/read/timeoutInMinutes", json!(2.5)),
        ("/handlers/read/timeoutInMinutes", json!(2161)),
        ("/nonPublicDefinitions", json!([1])),
        ("/replacementStrategy", json!("replace")),
        ("/resourceLink", json!("/things")),
        ("/tagging", json!(false)),
    ];
    for (pointer, value) in cases {
        assert_finds(&with(pointer, value), &[(Invalid, pointer)]);
    }
    let tagging = json!({ "taggable": false, "permissions": [1] });
    assert_finds(&with("/tagging", tagging), &[(Invalid, "/tagging/permissions")]);
}

#[test]
fn a_whole_number_may_have_a_fraction_of_zero() {
    assert_finds(&with("/handlers/read/timeoutInMinutes", json!(5.0)), &[]);
}

#[test]
fn a_pointer_that_is_no_string_is_refused() {
    let expected = [(Invalid, "/createOnlyProperties"), (DeadPointer, "/createOnlyProperties/0")];
    assert_finds(&with("/createOnlyProperties", json!([1])), &expected);
    let expected = [(Invalid, "/additionalIdentifiers"), (DeadPointer, "/additionalIdentifiers/0/0")];
    assert_finds(&with("/additionalIdentifiers", json!([[1]])), &expected);
}

#[test]
fn a_url_needs_https_and_a_host() {
    for url in ["https://ab", "https://example.com:8443/a b", "https://a_b.example?page=1#top"] {
        assert_finds(&with("/sourceUrl", json!(url)), &[]);
    }
    let too_long = format!("https://example.com/{}", "a".repeat(4096));
    let refused =
        ["https://", "http://ab", "https://a", "https://ab.", "https://me@ab", "https://ab:x", &too_long];
    for url in refused {
        assert_finds(&with("/documentationUrl", json!(url)), &[(Invalid, "/documentationUrl")]);
    }
}

#[test]
fn an_id_under_which_cfn_follows_no_reference_gets_a_warning() {
    assert_finds(&with("/$id", json!("https://example.com/thing.json")), &[]);
    assert_finds(&with("/$id", json!("urn:example:thing")), &[(Advice, "/$id")]);
    assert_finds(&with("/$id", json!("#thing")), &[(Advice, "/$id")]);
}

/// The sound schema with `section` at `pointer`, and one more key in that section.
fn with_key(pointer: &str, mut section: Value, key: &str, value: Value) -> Value {
    section[key] = value;
    with(pointer, section)
}

#[test]
fn the_type_configuration_has_keywords_of_its_own() {
    let section = json!({ "properties": { "Key": { "type": "string" } }, "additionalProperties": false });
    let configured = |key, value| with_key("/typeConfiguration", section.clone(), key, value);

    assert_finds(&configured("deprecatedProperties", json!(["/properties/Key"])), &[]);
    assert_finds(&configured("type", json!("object")), &[(Invalid, "/typeConfiguration/type")]);
    assert_finds(&configured("title", json!("Settings")), &[(Invalid, "/typeConfiguration/title")]);
    assert_finds(
        &configured("deprecatedProperties", json!([])),
        &[(Invalid, "/typeConfiguration/deprecatedProperties")],
    );
}

#[test]
fn the_input_of_list_has_keywords_of_its_own() {
    let list = |filter: Value| with("/handlers/list", json!({ "permissions": [], "handlerSchema": filter }));
    let filter = json!({ "properties": { "Id": { "type": "string" } }, "required": ["Id"] });
    assert_finds(&list(filter.clone()), &[]);
    assert_finds(&list(json!({})), &[(Invalid, "/handlers/list/handlerSchema")]);

    let refused =
        [("type", json!("object")), ("additionalProperties", json!(false)), ("description", json!(""))];
    for (key, value) in refused {
        let mut filter = filter.clone();
        filter[key] = value;
        assert_finds(&list(filter), &[(Invalid, &format!("/handlers/list/handlerSchema/{key}"))]);
    }
}

#[test]
fn a_resource_link_needs_an_address_and_named_pointers() {
    let link = json!({ "templateUri": "/things/${Id}", "mappings": { "Id": "/Id" } });
    assert_finds(&with("/resourceLink", link.clone()), &[]);
    assert_finds(
        &with("/resourceLink", json!({})),
        &[(Invalid, "/resourceLink"), (Invalid, "/resourceLink")],
    );

    let cases = [
        ("templateUri", json!("things"), "/resourceLink/templateUri"),
        ("mappings", json!({ "a_b": "/Id" }), "/resourceLink/mappings/a_b"),
        ("mappings", json!({ "Id": 1 }), "/resourceLink/mappings/Id"),
        ("title", json!("Link"), "/resourceLink/title"),
    ];
    for (key, value, place) in cases {
        assert_finds(&with_key("/resourceLink", link.clone(), key, value), &[(Invalid, place)]);
    }
}

#[test]
fn a_transform_must_be_a_string() {
    let under_pointer = with("/propertyTransform", json!({ "/properties/Id": 1 }));
    assert_finds(&under_pointer, &[(Advice, "/propertyTransform/~1properties~1Id")]);
    let under_name = with("/propertyTransform", json!({ "Id": 1 }));
    assert_finds(&under_name, &[(DeadPointer, "/propertyTransform/Id"), (Invalid, "/propertyTransform/Id")]);
}
