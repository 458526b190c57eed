//! The rules for subschemas, and how they depend on where one stands.

use cfn_schema::ProblemKind::{Advice, Invalid};
use serde_json::{Value, json};

use crate::{assert_finds, with};

/// The sound schema, with one more property: `A`.
fn with_a(schema: Value) -> Value {
    with("/properties/A", schema)
}

fn map_of(values: &Value) -> Value {
    with_a(json!({ "type": "object", "patternProperties": { "a": values } }))
}

fn array_containing(item: &Value) -> Value {
    with_a(json!({ "type": "array", "contains": item }))
}

#[test]
fn a_repeated_item_is_refused() {
    let cases = [
        (json!({ "type": "string", "enum": ["a", "b", "a"] }), "/properties/A/enum/2"),
        (json!({ "type": "array", "enum": [[1], [1.0]] }), "/properties/A/enum/1"),
        (json!({ "type": ["string", "string"] }), "/properties/A/type/1"),
        (json!({ "required": ["B", "B"] }), "/properties/A/required/1"),
        (json!({ "dependencies": { "B": ["C", "C"] } }), "/properties/A/dependencies/B/1"),
    ];
    for (schema, place) in cases {
        assert_finds(&with_a(schema), &[(Invalid, place)]);
    }
    assert_finds(&with_a(json!({ "type": ["boolean", "integer"], "enum": [1, true] })), &[]);
}

#[test]
fn a_relationship_names_a_type_and_a_top_level_property() {
    let related = |relationship: &Value| with_a(json!({ "type": "string", "relationshipRef": relationship }));
    let whole = json!({
        "typeName": "Test::Other::Thing",
        "propertyPath": "/properties/Id",
        "publisherId": "0123456789ab",
        "majorVersion": 1,
    });
    assert_finds(&related(&whole), &[]);
    let place = "/properties/A/relationshipRef";
    assert_finds(&related(&json!({})), &[(Invalid, place), (Invalid, place)]);

    let faults = [
        ("typeName", json!("Thing")),
        ("propertyPath", json!("/properties/Inner/Id")),
        ("publisherId", json!("short")),
        ("majorVersion", json!(0)),
        ("version", json!(1)),
    ];
    for (key, value) in faults {
        let mut relationship = whole.clone();
        relationship[key] = value;
        assert_finds(&related(&relationship), &[(Invalid, &format!("{place}/{key}"))]);
    }
}

#[test]
fn all_of_draft_7_is_allowed_below_contains_and_pattern_properties() {
    let beyond_the_registry = json!({ "const": "a", "not": { "const": "b" }, "readOnly": true });
    assert_finds(&array_containing(&beyond_the_registry), &[]);
    assert_finds(&map_of(&beyond_the_registry), &[]);
    assert_finds(&array_containing(&json!(true)), &[]);
}

#[test]
fn a_mistake_that_the_registry_does_not_look_for_is_a_warning() {
    let misspelt = json!({ "type": "string", "maxlength": 1 });
    assert_finds(&array_containing(&misspelt), &[(Advice, "/properties/A/contains/maxlength")]);
    assert_finds(&map_of(&misspelt), &[(Advice, "/properties/A/patternProperties/a/maxlength")]);

    let against_draft_7 = json!({ "type": "string", "title": 1 });
    assert_finds(&array_containing(&against_draft_7), &[(Invalid, "/properties/A/contains/title")]);
    assert_finds(&map_of(&against_draft_7), &[(Advice, "/properties/A/patternProperties/a/title")]);
}

#[test]
fn a_property_that_is_named_like_a_keyword_relaxes_nothing() {
    for name in ["additionalProperties", "contains", "patternProperties"] {
        let pointer = format!("/properties/{name}");
        assert_finds(&with(&pointer, json!(true)), &[(Invalid, &pointer)]);
    }
}

#[test]
fn a_keyword_of_another_type_gets_a_warning() {
    let cases = [
        (json!("array"), "maxLength", json!(1)),
        (json!("boolean"), "pattern", json!("a")),
        (json!("object"), "insertionOrder", json!(false)),
        (json!("string"), "minimum", json!(1)),
        (json!(["integer", "null"]), "additionalProperties", json!(false)),
    ];
    for (written, keyword, value) in cases {
        let schema = json!({ "type": written, keyword: value });
        assert_finds(&with_a(schema), &[(Advice, &format!("/properties/A/{keyword}"))]);
    }
    assert_finds(&with_a(json!({ "type": ["integer", "string"], "minimum": 1, "maxLength": 9 })), &[]);
    assert_finds(&with_a(json!({ "maxLength": 9 })), &[]);
    assert_finds(&with("/type", json!("RESOURCE")), &[]);
}

#[test]
fn an_array_type_is_refused_on_a_property_that_is_not_just_an_array() {
    let array = json!({ "type": "array", "arrayType": "Standard" });
    let string = json!({ "type": "string", "arrayType": "Standard" });
    assert_finds(&with_a(array.clone()), &[]);
    assert_finds(&with_a(string.clone()), &[(Invalid, "/properties/A/arrayType")]);

    let listed = json!({ "type": ["array", "string"], "arrayType": "Standard" });
    assert_finds(&with_a(listed), &[(Invalid, "/properties/A/arrayType")]);
    let union = json!({ "oneOf": [array, { "type": "string" }] });
    assert_finds(&with_a(union), &[(Invalid, "/properties/A/oneOf/0/arrayType")]);

    let mut document = with("/definitions/Text", string);
    assert_finds(&document, &[(Advice, "/definitions/Text/arrayType")]);
    document["properties"]["A"] = json!({ "$ref": "#/definitions/Text" });
    assert_finds(&document, &[(Invalid, "/definitions/Text/arrayType")]);
}

#[test]
fn what_cfn_cannot_read_is_reported() {
    let default = |value: Value| with_a(json!({ "type": "object", "default": value }));
    assert_finds(&default(json!({ "$ref": "#/gone" })), &[(Invalid, "/properties/A/default/$ref")]);
    assert_finds(&default(json!({ "enum": 1 })), &[(Advice, "/properties/A/default/enum")]);
    assert_finds(&default(json!({ "$ref": "#", "pattern": "a", "enum": [] })), &[]);

    let string = json!({ "type": "string" });
    assert_finds(&with("/properties/pattern", string.clone()), &[(Advice, "/properties/pattern")]);
    assert_finds(&map_of(&json!(true)), &[(Advice, "/properties/A/patternProperties/a")]);
    let tuple = json!({ "type": "array", "items": [string], "additionalItems": string });
    assert_finds(&map_of(&tuple), &[(Advice, "/properties/A/patternProperties/a/items")]);
}
