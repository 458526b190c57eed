//! Broken schemas, unusual files and the limits of the loader.

mod common;

use cfn_schema::{ProblemKind, Provider};
use common::{sound, with};
use serde_json::{Map, Value, json};

/// Loads a file with this content, beside an `other.json` that has a good and a bad definition.
fn load_bytes(bytes: impl AsRef<[u8]>) -> Result<Provider, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("thing.json"), bytes).unwrap();
    std::fs::write(folder.path().join("other.json"), r#"{ "Bad": { "type": "text" }, "Good": {} }"#).unwrap();
    Provider::load(folder.path().join("thing.json")).map_err(|error| error.to_string())
}

#[test]
fn a_broken_schema_is_refused_with_its_file_place_and_remedy() {
    let cases = [
        (
            "/properties/A/$ref",
            json!("#/definitions/Gone"),
            "thing.json at /properties/A/$ref: the reference #/definitions/Gone leads to nothing. Add",
        ),
        ("/properties/A/$ref", json!("https://example.com/a.json"), "https://example.com/a.json is remote"),
        ("/properties/A/$ref", json!("gone.json#/A"), "gone.json#/A names no file"),
        ("/properties/A/$ref", json!("other.json#/Bad"), "other.json at /Bad/type: "),
        ("/properties/A/$ref", json!("#/description"), "at /description: this is not a schema"),
        (
            "/properties/A/required",
            json!(true),
            "/properties/A/required: `required` has a value of the wrong kind. Make it a list",
        ),
        ("/properties/A\u{1b}\n", json!(1), "/properties/A\\u{1b}\\n: this is not a schema"),
        ("/primaryIdentifier", json!(["/properties/Gone"]), "/primaryIdentifier/0: "),
        ("/primaryIdentifier", json!([]), "no primary identifier"),
        ("/typeName", json!(null), "/typeName: "),
    ];
    for (pointer, value, expected) in cases {
        let error = load_bytes(with(pointer, value).to_string()).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    assert!(load_bytes("{\n\"a\": 1,\n}").unwrap_err().contains("line 3"));
    assert!(load_bytes(b"\xff\xfe{\0").unwrap_err().contains("Save it as UTF-8"));
}

#[test]
fn every_file_that_was_read_is_listed_for_cargo_to_watch() {
    let provider = load_bytes(with("/properties/A/$ref", json!("other.json#/Good")).to_string()).unwrap();
    assert!(provider.files().iter().map(|file| file.file_name().unwrap()).eq(["thing.json", "other.json"]));
    assert_eq!(provider.document()["properties"]["A"]["$ref"], "#/definitions/Good");
}

#[test]
fn a_schema_saved_on_windows_loads() {
    let text = format!("\u{feff}{:#}", sound()).replace('\n', "\r\n");
    assert_eq!(load_bytes(text).unwrap().document(), &sound());
}

/// A schema with a circle of definitions. `link` makes each one from a reference to the next.
fn chain(length: usize, link: impl Fn(Value) -> Value) -> String {
    let to = |index: usize| json!({ "$ref": format!("#/definitions/D{index}") });
    let definitions: Map<_, _> =
        (0..length).map(|index| (format!("D{index}"), link(to((index + 1) % length)))).collect();
    let mut document = with("/definitions", definitions.into());
    document["properties"]["First"] = to(0);
    document.to_string()
}

#[test]
fn limits_of_size_and_depth_are_stated() {
    assert!(load_bytes(vec![b' '; 10_000_001]).unwrap_err().contains("10 MB"));
    assert!(load_bytes("[".repeat(100_000)).unwrap_err().contains("limit of 127 levels"));
    assert!(load_bytes(chain(5_000, |next| next)).unwrap_err().contains("limit of 64 levels"));
    assert!(
        load_bytes(chain(5_000, |next| json!({ "properties": { "Next": next } })))
            .unwrap_err()
            .contains("nest deeper than the limit")
    );
}

#[test]
fn branches_that_share_their_parts_do_not_multiply() {
    let doubling = |next: Value| {
        let extended = json!({ "allOf": [next, { "properties": { "B": next } }] });
        json!({ "oneOf": [{ "properties": { "Next": next, "A": next } }, { "properties": { "Next": extended } }] })
    };
    assert!(load_bytes(chain(30, doubling)).unwrap().schema().shapes().count() < 1_000);
}

/// A schema whose merged unions make about 2^`length` types.
///
/// Under each `Left`, `D0` may begin a chain of `length` definitions. So any subset of that chain can apply
/// at one position, and each subset is a type.
fn multiplying(length: usize) -> Provider {
    let to = |index: usize| json!({ "$ref": format!("#/definitions/D{index}") });
    let step = |left: Value, right: Value| json!({ "properties": { "Left": left, "Right": right } });
    let mut definitions: Map<_, _> =
        (1..length).map(|index| (format!("D{index}"), step(to(index + 1), to(index + 1)))).collect();
    definitions
        .insert("D0".into(), json!({ "anyOf": [step(to(0), to(0)), { "properties": { "Left": to(1) } }] }));
    definitions.insert(format!("D{length}"), json!({ "properties": { "End": { "type": "string" } } }));
    let mut document = with("/definitions", definitions.into());
    document["properties"]["First"] = to(0);
    Provider::from_value(document, "thing.json").unwrap()
}

#[test]
fn lint_warns_when_unions_multiply_into_thousands_of_types() {
    assert_eq!(multiplying(5).lint(), []);
    let provider = multiplying(11);
    assert!(provider.schema().shapes().count() > 1_000);
    let [advice] = &provider.lint()[..] else { panic!("{:?}", provider.lint()) };
    assert_eq!(advice.kind, ProblemKind::Advice);
    assert_eq!(advice.pointer, "/definitions/D0");
}
