//! Random provider schemas, from a small pool of awkward names so that they collide.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const NAMES: [&str; 14] =
    ["A", "a", "AB", "B", "Type", "Self", "Option", "Box", "Item", "Value", "2x", "x-y", "New", "Object"];
const DEFINITIONS: [&str; 5] = ["A", "AB", "String", "Result", "Item"];

pub fn generate(seed: u64) -> Value {
    let rng = &mut Rng::with_seed(seed);
    let definitions: Map<_, _> =
        DEFINITIONS.iter().map(|name| (name.to_string(), structure(rng, 2))).collect();
    let mut properties = properties(rng, 3);
    properties.insert("Id".into(), json!({ "type": "string" }));
    json!({
        "typeName": "Test::Random::Schema",
        "definitions": definitions,
        "properties": properties,
        "additionalProperties": false,
        "primaryIdentifier": ["/properties/Id"],
    })
}

fn pick(rng: &mut Rng, names: &[&'static str]) -> &'static str {
    names[rng.usize(..names.len())]
}

fn properties(rng: &mut Rng, depth: u8) -> Map<String, Value> {
    let mut properties: Map<_, _> =
        (0..rng.u8(1..5)).map(|_| (pick(rng, &NAMES).into(), schema(rng, depth))).collect();
    // Later draws follow this order, and a seed should mean the same with any feature of serde_json.
    properties.sort_keys();
    properties
}

/// Any schema. At depth 0 it holds no other, so the recursion ends.
fn schema(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 12 }) {
        0 | 1 => json!({ "type": pick(rng, &["string", "integer", "number", "boolean", "object"]) }),
        2 => {
            json!({ "type": [pick(rng, &["integer", "boolean", "number"]), pick(rng, &["null", "string", "array"])] })
        }
        3 => {
            json!({ "type": "string", "enum": [pick(rng, &NAMES), pick(rng, &NAMES), pick(rng, &["", "*", "1"])] })
        }
        4 | 5 => json!({ "$ref": format!("#/definitions/{}", pick(rng, &DEFINITIONS)) }),
        _ => structure(rng, depth - 1),
    }
}

fn object(rng: &mut Rng, depth: u8) -> Value {
    let properties = properties(rng, depth);
    let required: Vec<_> = properties.keys().filter(|_| rng.u8(..4) == 0).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": rng.u8(..4) == 0 })
}

/// An object whose only property is `key`, which is required.
fn one_key(rng: &mut Rng, depth: u8, key: &str) -> Value {
    json!({
        "type": "object",
        "properties": { key: schema(rng, depth) },
        "required": [key],
        "additionalProperties": false,
    })
}

/// An object that requires nothing and admits no other keys.
fn closed(rng: &mut Rng, depth: u8) -> Value {
    json!({ "type": "object", "properties": properties(rng, depth), "additionalProperties": false })
}

/// A schema that holds others: an array, a map, a union or an object.
fn structure(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..8) {
        0 | 1 => json!({ "type": "array", "items": schema(rng, depth), "insertionOrder": rng.bool() }),
        2 => {
            json!({ "type": "object", "patternProperties": { "^[a-z]+$": schema(rng, depth) }, "additionalProperties": false })
        }
        3 => json!({ "oneOf": [one_key(rng, depth, "Left"), one_key(rng, depth, "Right")] }),
        4 => json!({ "anyOf": [closed(rng, depth), closed(rng, depth), { "type": "boolean" }] }),
        _ => object(rng, depth),
    }
}
