//! The registry's rules, and the mistakes that it lets through.
//!
//! `cargo xtask interop validate` compares the verdicts with those of `cfn`. These tests add the places.

#[path = "../common/mod.rs"]
mod common;
mod hooks;
mod roles;
mod sections;
mod subschemas;

use cfn_schema::{ProblemKind, Provider};
use common::{sound, with};
use serde_json::{Value, json};

/// Asserts that the lint finds exactly these problems, each as its kind and its pointer.
#[track_caller]
fn assert_finds(document: &Value, expected: &[(ProblemKind, &str)]) {
    let problems = Provider::from_value(document.clone(), "thing.json").unwrap().lint();
    let found: Vec<_> = problems.iter().map(|problem| (problem.kind, problem.pointer.as_str())).collect();
    assert_eq!(found, expected, "{problems:#?} in {document}");
}

#[test]
fn lint_finds_what_the_registry_refuses_and_what_it_lets_through() {
    assert_finds(&sound(), &[]);
    let string = json!({ "type": "string" });
    let cases = [
        ("/typeName", json!("Two::Parts"), ProblemKind::Invalid, "/typeName"),
        ("/description", json!("é".repeat(11_000)), ProblemKind::Invalid, ""),
        ("/additionalProperties", json!(true), ProblemKind::Invalid, "/additionalProperties"),
        ("/readonlyProperties", json!([]), ProblemKind::Invalid, "/readonlyProperties"),
        ("/properties/a_b", string.clone(), ProblemKind::Invalid, "/properties/a_b"),
        ("/properties/A/not", string.clone(), ProblemKind::Invalid, "/properties/A/not"),
        ("/properties/A/items", json!([string]), ProblemKind::Invalid, "/properties/A/items"),
        ("/properties/A/enum", json!(["a"]), ProblemKind::Invalid, "/properties/A"),
        (
            "/handlers/read/timeoutInMinutes",
            json!(1),
            ProblemKind::Invalid,
            "/handlers/read/timeoutInMinutes",
        ),
        ("/tagging/taggable", json!(true), ProblemKind::Invalid, "/tagging"),
        (
            "/conditionalCreateOnlyProperties",
            json!(["/properties/Id"]),
            ProblemKind::Invalid,
            "/conditionalCreateOnlyProperties",
        ),
        (
            "/writeOnlyProperties",
            json!(["/properties/Gone"]),
            ProblemKind::DeadPointer,
            "/writeOnlyProperties/0",
        ),
        ("/properties/Id/default", json!(1), ProblemKind::BadDefault, "/properties/Id/default"),
        ("/properties/Id/pattern", json!("("), ProblemKind::SkippedPattern, "/properties/Id/pattern"),
        ("/properties/A/anyOf", json!([string, {}]), ProblemKind::Untyped, "/properties/A"),
        ("/createOnlyProperties", json!([]), ProblemKind::Invalid, "/createOnlyProperties"),
        ("/properties/A", json!(true), ProblemKind::Invalid, "/properties/A"),
        ("/properties/Id/description", json!(3), ProblemKind::Invalid, "/properties/Id/description"),
        ("/required", json!(["Id"]), ProblemKind::Advice, "/required"),
    ];
    for (pointer, value, kind, place) in cases {
        assert_finds(&with(pointer, value), &[(kind, place)]);
    }
}
