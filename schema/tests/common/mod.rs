//! The schema that the tests of loading and of the lint start from.

use serde_json::{Value, json};

/// A schema in which the lint finds nothing.
pub fn sound() -> Value {
    let handler = json!({ "permissions": [] });
    json!({
        "typeName": "Test::Loading::Thing",
        "description": "A thing.",
        "properties": { "Id": { "type": "string" } },
        "additionalProperties": false,
        "primaryIdentifier": ["/properties/Id"],
        "readOnlyProperties": ["/properties/Id"],
        "handlers": { "create": handler, "read": handler, "update": handler, "delete": handler },
    })
}

/// The sound schema, with `value` at `pointer`.
pub fn with(pointer: &str, value: Value) -> Value {
    let mut document = sound();
    cfn_schema::PropertyPath::new(pointer).set(&mut document, value);
    document
}
