//! What a schema says of tagging, handlers and replacement.

use cfn_schema::Provider;
use serde_json::{Value, json};

/// A schema with a `Tags` property, and these further keys.
fn provider(mut keys: Value) -> Provider {
    keys["typeName"] = json!("Test::Facts::Thing");
    keys["properties"] = json!({ "Id": { "type": "string" }, "Tags": { "type": "object" } });
    keys["primaryIdentifier"] = json!(["/properties/Id"]);
    Provider::from_value(keys, "thing.json").unwrap()
}

#[test]
fn a_type_is_taggable_unless_either_keyword_denies_it() {
    let cases = [
        (json!({}), true),
        (json!({ "tagging": { "taggable": "false" } }), true),
        (json!({ "taggable": false }), false),
        (json!({ "tagging": { "taggable": false } }), false),
        (json!({ "taggable": false, "tagging": { "taggable": true } }), false),
    ];
    for (keys, is_taggable) in cases {
        let provider = provider(keys.clone());
        assert_eq!(provider.tagging().is_taggable(), is_taggable, "{keys}");
        assert_eq!(provider.schema().tag_property.is_some(), is_taggable, "{keys}");
    }
}

#[test]
fn only_the_tagging_block_declares_tags() {
    assert!(provider(json!({ "tagging": { "taggable": true } })).tagging().is_declared());
    assert!(!provider(json!({ "taggable": true })).tagging().is_declared());
    assert!(!provider(json!({})).tagging().is_declared());
}

#[test]
fn tags_are_updatable_unless_that_alone_is_denied() {
    assert!(provider(json!({})).tagging().is_updatable());
    assert!(provider(json!({ "tagging": { "taggable": false } })).tagging().is_updatable());
    assert!(!provider(json!({ "tagging": { "tagUpdatable": false } })).tagging().is_updatable());
}

#[test]
fn any_handler_may_be_called_if_the_schema_has_no_list_of_them() {
    let silent = provider(json!({}));
    assert!(silent.may_call("update"));
    assert!(!silent.has_handler("update"));

    let listed = provider(json!({ "handlers": { "create": {} } }));
    assert!(listed.may_call("create"));
    assert!(!listed.may_call("update"));

    assert!(!provider(json!({ "handlers": {} })).may_call("update"));
}

#[test]
fn a_timeout_is_two_hours_unless_the_handler_states_one() {
    let handlers = json!({
        "create": { "timeoutInMinutes": 5 },
        "read": { "timeoutInMinutes": "5" },
        "update": { "timeoutInMinutes": 7.0 },
    });
    let provider = provider(json!({ "handlers": handlers }));
    assert_eq!(provider.timeout_minutes("create"), 5);
    assert_eq!(provider.timeout_minutes("read"), 120);
    assert_eq!(provider.timeout_minutes("delete"), 120);
    assert_eq!(provider.timeout_minutes("update"), 7);
}

#[test]
fn a_handlers_permissions_are_the_strings_in_its_list() {
    let create = json!({ "permissions": ["s3:PutObject", 7, "s3:GetObject"] });
    let provider = provider(json!({ "handlers": { "create": create, "read": { "permissions": "s3:*" } } }));
    assert_eq!(provider.permissions("create"), ["s3:PutObject", "s3:GetObject"]);
    assert!(provider.permissions("read").is_empty());
    assert!(provider.permissions("delete").is_empty());
}

#[test]
fn a_replacement_creates_first_unless_the_schema_says_otherwise() {
    assert!(provider(json!({ "replacementStrategy": "delete_then_create" })).deletes_before_replacing());
    assert!(!provider(json!({ "replacementStrategy": "create_then_delete" })).deletes_before_replacing());
    assert!(!provider(json!({})).deletes_before_replacing());
}

#[test]
fn transformed_properties_lose_their_prefix() {
    let transforms = json!({ "/properties/Id": "a", "/properties/Tags/*": "b", "Id": "c" });
    assert_eq!(
        provider(json!({ "propertyTransform": transforms })).transformed_properties(),
        ["/Id", "/Tags/*"]
    );
    assert!(provider(json!({})).transformed_properties().is_empty());
}
