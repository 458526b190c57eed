//! The rules that hold the property lists, the tags and the handlers against each other.

use cfn_schema::ProblemKind::{Advice, DeadPointer, Invalid};
use serde_json::{Value, json};

use crate::{assert_finds, sound, with};

fn without_update(mut document: Value) -> Value {
    document["handlers"].as_object_mut().unwrap().remove("update");
    document
}

fn with_tags(tagging: Value) -> Value {
    let mut document = with("/properties/Tags", json!({ "type": "object" }));
    document["tagging"] = tagging;
    document
}

fn with_create_only_tags(tagging: Value) -> Value {
    let mut document = with_tags(tagging);
    document["createOnlyProperties"] = json!(["/properties/Tags"]);
    document
}

/// The sound schema with `Rules`, an array of objects that have a `Port` and a `State`.
fn with_rules() -> Value {
    let rule = json!({ "properties": { "Port": { "type": "integer" }, "State": { "type": "string" } } });
    with("/properties/Rules", json!({ "type": "array", "items": rule }))
}

#[test]
fn updatable_tags_need_an_update_handler() {
    for tagging in [json!({ "taggable": true }), json!({ "taggable": true, "tagUpdatable": true })] {
        assert_finds(&with_tags(tagging.clone()), &[]);
        assert_finds(&without_update(with_create_only_tags(tagging)), &[(Invalid, "/tagging/tagUpdatable")]);
    }
    let not_updatable = json!({ "taggable": true, "tagUpdatable": false });
    assert_finds(&without_update(with_create_only_tags(not_updatable)), &[]);
    let not_taggable = json!({ "taggable": false, "tagUpdatable": true });
    assert_finds(&without_update(with("/tagging", not_taggable)), &[]);
}

#[test]
fn the_older_taggable_without_an_update_handler_is_only_a_warning() {
    assert_finds(&without_update(with("/taggable", json!(true))), &[(Advice, "/taggable")]);
    assert_finds(&without_update(sound()), &[]);
}

#[test]
fn tag_updatable_should_say_whether_an_update_can_change_the_tags() {
    let updatable = json!({ "taggable": true });
    let not_updatable = json!({ "taggable": true, "tagUpdatable": false });
    assert_finds(&with_create_only_tags(updatable), &[(Advice, "/tagging/tagUpdatable")]);
    assert_finds(&with_tags(not_updatable.clone()), &[(Advice, "/tagging/tagUpdatable")]);
    assert_finds(&with_create_only_tags(not_updatable), &[]);
}

#[test]
fn without_an_update_handler_every_part_of_a_property_should_be_fixed() {
    let mut document = without_update(with_rules());
    assert_finds(&document, &[(Advice, "/properties/Rules")]);
    document["createOnlyProperties"] = json!(["/properties/Rules/*/Port"]);
    assert_finds(&document, &[(Advice, "/properties/Rules")]);
    document["readOnlyProperties"] = json!(["/properties/Id", "/properties/Rules/*/State"]);
    assert_finds(&document, &[]);
}

#[test]
fn an_array_as_identifier_gets_a_warning() {
    for written in [json!("array"), json!(["array", "null"])] {
        assert_finds(&with("/properties/Id/type", written), &[(Advice, "/primaryIdentifier")]);
    }
    let mut document = with_rules();
    document["additionalIdentifiers"] = json!([["/properties/Rules"]]);
    assert_finds(&document, &[(Advice, "/additionalIdentifiers")]);
}

#[test]
fn what_is_read_only_should_not_be_create_only_or_write_only() {
    for list in ["createOnlyProperties", "writeOnlyProperties"] {
        let listed = |read_only: &str, input: &str| {
            let mut document = with_rules();
            document["readOnlyProperties"] = json!(["/properties/Id", read_only]);
            document[list] = json!([input]);
            document
        };
        let place = format!("/{list}");
        assert_finds(&listed("/properties/Rules", "/properties/Rules"), &[(Advice, &place)]);
        assert_finds(&listed("/properties/Rules", "/properties/Rules/*/Port"), &[(Advice, &place)]);
        assert_finds(&listed("/properties/Rules/*/State", "/properties/Rules"), &[]);
    }
}

#[test]
fn a_conditional_pointer_overlaps_even_if_it_leads_nowhere() {
    let mut document = with("/createOnlyProperties", json!(["/properties/Gone"]));
    document["conditionalCreateOnlyProperties"] = json!(["/properties/Gone"]);
    let expected = [
        (Invalid, "/conditionalCreateOnlyProperties"),
        (DeadPointer, "/conditionalCreateOnlyProperties/0"),
        (DeadPointer, "/createOnlyProperties/0"),
    ];
    assert_finds(&document, &expected);
}
