//! Which type configuration a handler gets.

use cfn_local::{Action, Handler, Operation, ResourceType, Settings};
use cfn_schema::Provider;
use serde_json::{Value, json};

/// A type that answers with the configuration that it got, in its model and in its message.
fn echo() -> ResourceType {
    let schema = json!({
        "typeName": "Test::Echo::Thing",
        "properties": { "Id": {} },
        "primaryIdentifier": ["/properties/Id"],
    });
    let handler = Handler::function(async |request: Value| {
        let key = &request["requestData"]["typeConfiguration"]["Key"];
        let length = key.as_str().map(str::len);
        json!({ "status": "SUCCESS", "resourceModel": { "Id": length }, "message": format!("got {key}") })
    });
    ResourceType::new(Provider::from_value(schema, "thing.json").unwrap(), handler)
}

#[tokio::test]
async fn a_types_own_configuration_is_sent_and_masked_unless_the_settings_have_one() {
    let configured = echo().with_type_configuration(json!({ "Key": "own-secret" }));
    let read = || Operation::new(Action::Read, json!({}));
    let mut settings = Settings::default();

    let event = read().run(&configured, &settings, |_| ()).await.unwrap();
    assert_eq!(event.model().unwrap()["Id"], "own-secret".len());
    assert_eq!(event.message(), Some(r#"got "****""#));
    assert!(!format!("{configured:?}").contains("own-secret"));
    assert_eq!(configured.secrets(&settings).mask("own-secret".into()), "****");

    settings.type_configuration = Some(json!({ "Key": "the-shared-secret" }));
    let event = read().run(&configured, &settings, |_| ()).await.unwrap();
    assert_eq!(event.model().unwrap()["Id"], "the-shared-secret".len());
}

#[test]
fn a_skeleton_has_every_key_and_no_default_and_fits_the_schema() {
    let access = json!({
        "properties": {
            "ApiKey": { "type": "string", "pattern": "^[0-9a-f]{8}$" },
            "ApiUrl": { "type": "string", "default": "https://production.example.com" },
        },
    });
    let schema = json!({
        "typeName": "Test::Echo::Thing",
        "definitions": { "Access": access },
        "properties": { "Id": {} },
        "primaryIdentifier": ["/properties/Id"],
        "typeConfiguration": { "properties": { "Access": { "$ref": "#/definitions/Access" } } },
    });
    let provider = Provider::from_value(schema, "thing.json").unwrap();

    let skeleton = cfn_local::sample_type_configuration(&provider).unwrap();
    assert_eq!(skeleton["Access"]["ApiUrl"], "FILL-IN");
    assert_eq!(skeleton["Access"]["ApiKey"].as_str().unwrap().len(), 8);
    assert_eq!(cfn_local::check_type_configuration(&provider, &skeleton), Ok(()));
    assert_eq!(cfn_local::sample_type_configuration(echo().provider()), None);
}
