//! What the suite takes from a project's files: placeholders, overrides and the type configuration.

use std::fs;
use std::sync::Mutex;

use cfn_local::contract::Suite;
use serde_json::{Value, json};

use crate::service::{properties, recorded};
use crate::{assert_mentions, full_inputs, inputs, only};

/// The properties of the first request for this action.
fn first(requests: &Mutex<Vec<Value>>, action: &str) -> Value {
    properties(requests.lock().unwrap().iter().find(|request| request["action"] == action).unwrap()).clone()
}

#[tokio::test(start_paused = true)]
async fn a_placeholder_is_filled_with_text_inside_quotes_and_with_json_outside() {
    let folder = full_inputs();
    let create = r#"{ "Name": "one", "Tier": "\"{{ app:Tier-1 }}/{{a_b}}{{}}", "Size": {{Size}} }"#;
    fs::write(folder.path().join("inputs_1_create.json"), create).unwrap();
    let (resource, requests) = recorded(|_| ());

    let suite = only(&resource, "create_delete").inputs(folder.path());
    suite.export("app:Tier-1", r#"a", \ {{Size}}"#).export("Size", "8").run().await.unwrap().assert_passed();
    let expected = json!({ "Name": "one", "Tier": r#""a", \ {{Size}}/{{a_b}}{{}}"#, "Size": 8 });
    assert_eq!(first(&requests, "CREATE"), expected);
}

#[tokio::test]
async fn unfilled_placeholders_stop_the_run_and_are_all_named() {
    let folder = inputs(
        &json!({ "Name": "{{Name}}", "Tier": "{{Low}}" }),
        &json!({ "Name": "{{Name}}", "Tier": "{{High}}" }),
    );
    let (resource, requests) = recorded(|_| ());
    let error = Suite::new(&resource).inputs(folder.path()).export("Name", "one").run().await.unwrap_err();
    assert_mentions(&error, &["{{Low}} in ", "inputs_1_update.json: --export High=VALUE"]);
    assert!(!error.to_string().contains("{{Name}}") && requests.lock().unwrap().is_empty());
}

/// The first CREATE and UPDATE that are generated with these overrides, or the error.
async fn overridden(overrides: &str) -> Result<[Value; 2], String> {
    let file = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    fs::write(&file, overrides).unwrap();
    let (resource, requests) = recorded(|_| ());
    let suite = only(&resource, "update_read").seed(1).overrides(file.path()).export("Tier", "gold");
    suite.run().await.map_err(|error| error.to_string())?.assert_passed();
    Ok([first(&requests, "CREATE"), first(&requests, "UPDATE")])
}

#[tokio::test(start_paused = true)]
async fn overrides_replace_or_add_and_those_of_create_serve_both() {
    let overrides = r#"{ "CREATE": { "/Tier": "{{Tier}}", "/Tags/new": "x", "/Rules/0/Note": "n" } }"#;
    for sent in overridden(overrides).await.unwrap() {
        assert_eq!([&sent["Tier"], &sent["Tags"]["new"], &sent["Rules"][0]["Note"]], ["gold", "x", "n"]);
    }

    let both = overridden(r#"{ "CREATE": { "/Size": 1 }, "UPDATE": { "/Size": 2 } }"#).await.unwrap();
    assert_eq!(both.map(|sent| sent["Size"].clone()), [1, 2]);
}

#[tokio::test(start_paused = true)]
async fn faulty_overrides_stop_the_run() {
    let cases = [
        (r#"{ "create": {} }"#, "only have the objects CREATE and UPDATE"),
        ("[]", "only have the objects CREATE and UPDATE"),
        (r#"{ "CREATE": { "Size": 1 } }"#, r#""Size" must begin with a slash"#),
        (r#"{ "CREATE": { "/Items/99": true } }"#, "no place for /Items/99"),
        (r#"{ "CREATE": { "/Sise": 1 } }"#, "CREATE of overrides.json, the generated input does not fit"),
        (r#"{ "UPDATE": { "/Size": "big" } }"#, "UPDATE of overrides.json, the generated input does not fit"),
        (r#"{ "CREATE": { "/Tier": "{{Other}}" } }"#, "--export Other=VALUE"),
    ];
    for (overrides, message) in cases {
        assert_mentions(overridden(overrides).await.unwrap_err(), &[message]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_type_configuration_is_held_to_its_schema_before_any_call() {
    let configurable = |schema: &mut Value| {
        schema["definitions"] = json!({ "Url": { "type": "string", "pattern": "^http" } });
        let settings = json!({ "ApiUrl": { "$ref": "#/definitions/Url" }, "Retries": { "type": "integer" } });
        schema["typeConfiguration"] =
            json!({ "properties": settings, "required": ["Retries"], "additionalProperties": false });
    };
    let cases = [
        (None, "the type configuration cannot be read"),
        (Some(r#"{ "Retries": 1, "ApiURL": "secret" }"#), "/ApiURL: the schema has no such property"),
        (Some(r#"{ "Retries": 1, "ApiUrl": "secret" }"#), "/ApiUrl: does not match the pattern"),
        (Some("{}"), "/Retries: this property is required"),
    ];
    let folder = full_inputs();
    let file = folder.path().join("configuration.json");
    let (resource, requests) = recorded(configurable);
    let suite = || only(&resource, "create_delete").inputs(folder.path()).type_configuration_file(&file);
    for (text, message) in cases {
        if let Some(text) = text {
            fs::write(&file, text).unwrap();
        }
        let error = suite().run().await.unwrap_err().to_string();
        assert!(error.contains(message) && !error.contains("secret"), "{error}");
    }
    assert!(requests.lock().unwrap().is_empty());

    let unconfigured = only(&resource, "create_taggable").inputs(folder.path()).run().await.unwrap();
    assert_mentions(unconfigured, &["warning: inputs", "requires a type configuration"]);

    fs::write(&file, r#"{ "Retries": "3" }"#).unwrap();
    suite().run().await.unwrap().assert_passed();
    assert_eq!(requests.lock().unwrap()[0]["requestData"]["typeConfiguration"], json!({ "Retries": "3" }));
}

#[tokio::test(start_paused = true)]
async fn an_override_gives_a_required_value_that_cannot_be_generated() {
    let (resource, _) = recorded(|schema| {
        schema["properties"]["Tier"]["pattern"] = "^(?=.*gold)(?=.*leaf).{8}$".into();
        schema["required"] = json!(["Name", "Tier"]);
    });
    let suite = || only(&resource, "update_read").seed(1);
    assert_mentions(suite().run().await.unwrap_err(), &["no valid input could be generated"]);

    let file = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    fs::write(&file, r#"{ "CREATE": { "/Tier": "goldleaf" }, "UPDATE": { "/Name": "other" } }"#).unwrap();
    let report = suite().overrides(file.path()).run().await.unwrap();
    report.assert_passed();
    assert_mentions(report, &["overrides.json changes or leaves out the create-only /Name"]);
}
