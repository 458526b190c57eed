//! Recasting, comparing and masking.

use cfn_schema::{OnViolation, PropertyPath, Provider, Schema, Secrets, Violation, mask_presigned_urls};
use serde_json::{Value, json};

/// A property for each kind of value, named after it.
fn schema() -> Schema {
    let pair = json!({
        "properties": { "Key": { "type": "string" }, "Size": { "type": "number" }, "Secret": { "type": "string" } },
        "required": ["Key"],
        "additionalProperties": false,
    });
    let document = json!({
        "typeName": "Test::Values::Thing",
        "properties": {
            "string": { "type": "string" },
            "integer": { "type": "integer" },
            "number": { "type": "number" },
            "boolean": { "type": "boolean" },
            "loose": { "type": "object" },
            "hidden": { "items": { "enum": ["public"] } },
            "list": { "items": pair },
            "set": { "items": pair, "insertionOrder": false },
            "attributes": { "items": pair, "arrayType": "AttributeList" },
        },
        "additionalProperties": false,
        "primaryIdentifier": ["/properties/string", "/properties/number"],
        "writeOnlyProperties": ["/properties/list/*/Secret", "/properties/hidden"],
    });
    Provider::from_value(document, "thing.json").unwrap().schema().clone()
}

/// The recast model, and its violations on one line.
fn recast(mut model: Value, mode: OnViolation) -> (Value, String) {
    let schema = schema();
    let violations = schema.recast(schema.model, &mut model, mode);
    (model, Violation::list(&violations))
}

#[test]
fn scalars_are_recast_by_their_declared_type() {
    let cases = [
        ("boolean", json!("TrUe"), json!(true)),
        ("integer", json!("010"), json!(10)),
        ("integer", json!(5.0), json!(5)),
        ("number", json!("8"), json!(8)),
        ("number", json!("1e3"), json!(1000.0)),
        ("number", json!("18446744073709551615"), json!(u64::MAX)),
        ("string", json!(5), json!("5")),
        ("string", json!(true), json!("true")),
        ("string", json!(""), json!("")),
    ];
    for (key, sent, expected) in cases {
        assert_eq!(
            recast(json!({ key: sent }), OnViolation::Keep),
            (json!({ key: expected }), String::new())
        );
    }
}

#[test]
fn what_would_change_a_value_is_refused() {
    let cases = json!([
        ["boolean", "1"],
        ["boolean", 0],
        ["integer", "5.0"],
        ["integer", 5.7],
        ["integer", " 1"],
        ["integer", 1e19],
        ["number", "NaN"],
        ["number", "1e999"],
        ["string", []],
        ["loose", "{}"],
        ["list", [null]]
    ]);
    for case in cases.as_array().unwrap() {
        let key = case[0].as_str().unwrap();
        let (kept, violations) = recast(json!({ key: case[1] }), OnViolation::Keep);
        assert!(kept[key] == case[1] && violations.starts_with(&format!("/{key}")), "{case}: {violations}");
    }
}

#[test]
fn null_and_an_empty_number_are_absent() {
    let sent =
        json!({ "string": null, "integer": "", "boolean": "", "unknown": null, "loose": { "a": null } });
    assert_eq!(recast(sent, OnViolation::Keep), (json!({ "loose": { "a": null } }), String::new()));
}

#[test]
fn dropping_takes_along_only_what_cannot_stand() {
    let (model, violations) =
        recast(json!({ "list": [{ "Key": [] }, { "Key": "b", "Size": "big" }] }), OnViolation::Drop);
    assert_eq!(model, json!({ "list": [{ "Key": "b" }] }));
    assert!(violations.contains("/list/0/Key: ") && violations.contains("/list/1/Size: "), "{violations}");
}

fn lines(differences: Vec<cfn_schema::Difference>) -> Vec<String> {
    differences.iter().map(ToString::to_string).collect()
}

#[test]
fn differences_honour_order_only_where_it_counts_and_mask_secrets() {
    let before = json!({
        "set": [{ "Key": "a" }, { "Key": "b", "Size": 8 }],
        "list": [{ "Key": "a", "Secret": "one" }],
        "loose": { "n": "2" },
    });
    let after = json!({
        "set": [{ "Key": "b", "Size": 8.0 }, { "Key": "c" }],
        "list": [{ "Key": "a", "Secret": "two" }, { "Key": "b", "Secret": "x" }],
        "loose": { "n": 2 },
    });
    let expected = [
        r#"/list/0/Secret: "****" -> "****""#,
        r#"/list/1: (absent) -> {"Key":"b","Secret":"****"}"#,
        r#"/set/0: {"Key":"a"} -> (absent)"#,
        r#"/set/1: (absent) -> {"Key":"c"}"#,
    ];
    assert_eq!(lines(schema().differences(&before, &after)), expected);
    assert!(!schema().differs_at(&PropertyPath::new("/set/*/Size"), &before, &after));
}

#[test]
fn the_values_of_one_item_belong_together_in_an_unordered_array() {
    let item = |(key, size): (&str, u8)| json!({ "Key": key, "Size": size });
    let set = |items: [(&str, u8); 2]| json!({ "set": items.map(item) });
    let paths = ["/set/*/Key", "/set/*/Size"].map(PropertyPath::new);
    let before = set([("a", 1), ("b", 2)]);
    assert!(schema().differs_at_any(&paths, &before, &set([("a", 2), ("b", 1)])));
    assert!(!schema().differs_at_any(&paths, &before, &set([("b", 2), ("a", 1)])));
}

#[test]
fn unmet_allows_added_keys_and_added_attributes_but_no_other_type() {
    let expected = json!({
        "integer": 12,
        "set": [{ "Key": "a" }, { "Key": "a", "Size": 1 }],
        "attributes": [{ "Key": "a" }],
    });
    let actual = json!({
        "integer": "12",
        "string": "new",
        "set": [{ "Key": "a", "Size": 1, "Secret": "s" }, { "Key": "a", "Size": 2 }],
        "attributes": [{ "Key": "z" }, { "Key": "a" }],
    });
    assert_eq!(lines(schema().unmet(&expected, &actual)), [r#"/integer: 12 -> "12""#]);
}

#[test]
fn overlapping_secrets_leave_nothing_and_short_ones_are_left_alone() {
    let mut secrets = Secrets::default();
    secrets.add_all(&json!(["abcdef", "defghi", "cdef", "xyz", 123_456, true]));
    assert_eq!(secrets.mask("<abcdefghi> xyz 123456 true".into()), "<****> xyz **** true");
}

#[test]
fn only_signed_query_strings_are_masked() {
    let text = "why? https://h/a?page=2 and \"https://h/b?v=1&X-Amz-Signature=f00\" é?";
    assert_eq!(mask_presigned_urls(text), "why? https://h/a?page=2 and \"https://h/b?****\" é?");
}

#[test]
fn a_value_that_the_schema_lists_is_no_secret() {
    assert_eq!(schema().secret_scalars(&json!({ "hidden": ["public", "unlisted"] })), ["unlisted"]);
}

#[test]
fn a_number_has_one_physical_id() {
    assert_eq!(schema().physical_id(&json!({ "string": "1.0", "number": 8.0 })).unwrap(), "1.0|8");
}
