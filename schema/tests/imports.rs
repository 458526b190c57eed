//! Definitions that a schema takes from other files.

use cfn_schema::{LoadError, ProblemKind, Provider};
use serde_json::{Value, json};

/// Loads a schema with these further keys, beside these files.
fn load(keys: Value, files: &[(&str, Value)]) -> Result<Provider, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content.to_string()).unwrap();
    }
    let mut document = json!({
        "typeName": "Test::Imports::Thing",
        "properties": { "A": {} },
        "primaryIdentifier": ["/properties/A"],
    });
    document.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    Provider::from_value(document, folder.path().join("thing.json"))
}

/// A subschema that is only this reference.
fn to(reference: &str) -> Value {
    json!({ "$ref": reference })
}

/// The pointer that a property's `$ref` has after loading.
fn target<'p>(provider: &'p Provider, property: &str) -> &'p str {
    &provider.document()["properties"][property]["$ref"].as_str().unwrap()[1..]
}

#[test]
fn definitions_that_are_no_object_are_an_error_wherever_the_import_stands() {
    let importer = json!({ "properties": { "A": to("other.json#/Tag") } });
    let places = [
        importer.clone(),
        json!({ "typeConfiguration": importer }),
        json!({ "handlers": { "list": { "handlerSchema": importer } } }),
    ];
    for mut keys in places {
        for definitions in [json!([]), json!("none"), json!(0)] {
            keys["definitions"] = definitions;
            let error = load(keys.clone(), &[("other.json", json!({ "Tag": {} }))]).unwrap_err();
            assert_eq!(error.problem().pointer, "/definitions", "{keys}");
        }
    }
}

#[test]
fn two_imports_of_one_name_keep_their_names_and_get_a_warning() {
    let files = [("red.json", json!({ "Tag": {} })), ("blue.json", json!({ "Tag": {} }))];
    let properties =
        json!({ "A": to("red.json#/Tag"), "B": to("blue.json#/Tag"), "C": to("blue.json#/Tag") });
    let provider = load(json!({ "properties": properties }), &files).unwrap();

    assert_eq!(target(&provider, "A"), "/definitions/Tag");
    assert_eq!(target(&provider, "B"), "/definitions/blueTag");
    let [warning] = provider.problems() else { panic!("{:?}", provider.problems()) };
    assert_eq!(warning.kind, ProblemKind::SharedName);
    assert_eq!(warning.pointer, "/properties/B/$ref");
    assert!(warning.message.contains("red.json#/Tag") && warning.message.contains("blue.json#/Tag"));
}

#[test]
fn an_import_gives_way_to_the_schemas_own_definition_without_a_warning() {
    let keys = json!({ "definitions": { "Tag": {} }, "properties": { "A": to("red.json#/Tag") } });
    let provider = load(keys, &[("red.json", json!({ "Tag": {} }))]).unwrap();
    assert_eq!(target(&provider, "A"), "/definitions/redTag");
    assert_eq!(provider.problems(), []);
}

#[test]
fn imports_that_differ_only_in_punctuation_do_not_overwrite_each_other() {
    let names = [("A", "a-b"), ("B", "a_b"), ("C", "a.b"), ("D", "ab"), ("E", "ab-")];
    let file: Value = names.iter().map(|(_, name)| (*name, json!({ "const": name }))).collect();
    let properties: Value = names.iter().map(|(key, name)| (*key, to(&format!("x.json#/{name}")))).collect();
    let provider = load(json!({ "properties": properties }), &[("x.json", file)]).unwrap();

    for (property, name) in names {
        assert_eq!(provider.document().pointer(target(&provider, property)).unwrap()["const"], name);
    }
}
