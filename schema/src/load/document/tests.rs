//! Loads a document that is no resource schema: it has no properties of its own, and no identifier.

use std::path::Path;

use serde_json::{Value, json};

use super::{Document, Root};
use crate::{Shape, ShapeId};

const SETTINGS: Root = Root { pointer: "/options/settings", word: Some("Settings") };
const ABSENT: Root = Root { pointer: "/absent", word: Some("Absent") };
const ROOTS: &[Root] = &[SETTINGS, ABSENT];

fn load(json: Value) -> Document {
    Document::load(json, Path::new("check.json"), ROOTS).unwrap()
}

fn shape(document: &Document, id: ShapeId) -> &Shape {
    &document.graph.shapes[id.index()]
}

fn words(document: &Document, id: ShapeId) -> &[String] {
    &document.graph.origins[id.index()].as_ref().unwrap().words
}

#[test]
fn a_root_gets_its_shapes_and_names_its_types() {
    let document = load(json!({
        "definitions": { "Limit": { "properties": { "Count": { "type": "integer" } }, "required": ["Count"] } },
        "options": { "settings": { "properties": {
            "Limit": { "$ref": "#/definitions/Limit" },
            "Mode": { "enum": ["warn", "fail"] },
        } } },
    }));
    assert_eq!(document.problems, []);
    assert_eq!(document.graph.root(ABSENT), None);
    let settings = shape(&document, document.graph.root(SETTINGS).unwrap());

    let mode = settings.field("Mode").unwrap().shape;
    assert_eq!(*shape(&document, mode), Shape::Enum(vec!["fail".into(), "warn".into()]));
    assert_eq!(words(&document, mode), ["Settings", "Mode"]);

    let limit = settings.field("Limit").unwrap().shape;
    assert_eq!(words(&document, limit), ["Limit"]);
    let count = shape(&document, limit).field("Count").unwrap();
    assert_eq!(*shape(&document, count.shape), Shape::Integer);
    assert!(count.always);
}

#[test]
fn what_lies_outside_the_roots_is_not_read_as_a_schema() {
    let document = load(json!({ "required": true, "properties": 1, "options": { "settings": {} } }));
    assert!(document.graph.root(SETTINGS).is_some());
}

#[test]
fn a_definition_that_no_root_uses_is_checked_too() {
    let json = json!({ "definitions": { "Unused": { "$ref": "#/definitions/Gone" } } });
    let error = Document::load(json, Path::new("check.json"), ROOTS).err().unwrap();
    assert_eq!(error.problem().pointer, "/definitions/Unused/$ref");
}
