//! The schema of a hook.

use cfn_schema::{HookSchema, ProblemKind, Provider};
use serde_json::{Value, json};

fn sound() -> Value {
    json!({
        "typeName": "Test::Shop::Guard",
        "description": "Guards the shop.",
        "typeConfiguration": { "properties": {}, "additionalProperties": false },
        "handlers": { "preCreate": { "targetNames": ["AWS::S3::*", "Custom::Seed", "STACK"], "permissions": [] } },
        "additionalProperties": false,
    })
}

fn load(document: Value) -> Result<HookSchema, cfn_schema::LoadError> {
    HookSchema::from_value(document, "absent/guard.json")
}

#[test]
fn each_fault_is_found_at_its_place() {
    assert!(load(sound()).unwrap().lint().is_empty());
    let handler = |targets: Value, permissions: Value| json!({ "preUpdate": { "targetNames": targets, "permissions": permissions } });
    let first_target = "/handlers/preUpdate/targetNames/0";
    for (key, value, pointer, is_error) in [
        ("properties", json!({}), "/properties", true),
        ("additionalProperties", json!(true), "/additionalProperties", true),
        ("typeConfiguration", json!({ "properties": {} }), "/typeConfiguration", true),
        ("handlers", json!({ "create": {} }), "/handlers/create", true),
        (
            "handlers",
            handler(json!(["STACK"]), json!(["cloudformation:*"])),
            "/handlers/preUpdate/permissions/0",
            true,
        ),
        ("handlers", handler(json!(["AWS::*?"]), json!([])), first_target, true),
        ("handlers", handler(json!(["AWS:S3:Bucket"]), json!([])), first_target, false),
        ("handlers", handler(json!(["CHANGE_SET"]), json!([])), first_target, false),
        ("handlers", json!({}), "/handlers", false),
    ] {
        let mut document = sound();
        document[key] = value;
        let problems = load(document).unwrap().lint();
        let found: Vec<_> =
            problems.iter().map(|one| (one.pointer.as_str(), one.kind == ProblemKind::Invalid)).collect();
        assert_eq!(found, [(pointer, is_error)]);
    }
}

#[test]
fn targets_that_cannot_be_read_are_not_taken_for_none() {
    let mut document = sound();
    document["handlers"]["preCreate"]["targetNames"] = "AWS::S3::Bucket".into();
    assert_eq!(load(document).unwrap_err().problem().pointer, "/handlers/preCreate/targetNames");
}

#[test]
fn neither_kind_loads_as_the_other() {
    assert!(Provider::from_value(sound(), "guard.json").unwrap_err().to_string().contains("hook"));
    let resource =
        json!({ "typeName": "A1::B2::C3", "properties": {}, "primaryIdentifier": ["/properties/Id"] });
    assert!(load(resource).unwrap_err().to_string().contains("not the schema of a hook"));
}
