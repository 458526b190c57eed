//! A stack's secrets and those of its requests are masked together.

use cfn_local::{Handler, ResourceType, Settings};
use cfn_schema::Provider;
use cfn_stack::{Deployment, Engine, Store};
use serde_json::{Value, json};

use crate::world::{assert_mentions, outputs};

/// Deploys one resource whose every call gives `answer`. Returns the error or else the stored outputs.
async fn deploy(parameter: &str, properties: Value, answer: Value) -> String {
    let text = json!({ "type": "string" });
    let schema = json!({
        "typeName": "Test::Vault::Lock",
        "properties": { "Name": text, "Url": text, "Password": text, "Link": text },
        "typeConfiguration": { "properties": { "ApiKey": text, "Stage": text } },
        "primaryIdentifier": ["/properties/Name"],
        "readOnlyProperties": ["/properties/Link"],
        "writeOnlyProperties": ["/properties/Password"],
    });
    let handler = Handler::function(move |_| std::future::ready(answer.clone()));
    let kind = ResourceType::new(Provider::from_value(schema, "lock.json").unwrap(), handler);
    let mut settings = Settings::default();
    settings.type_configuration = Some(json!({ "ApiKey": "key-of-the-api", "Stage": "prod" }));

    let folder = tempfile::tempdir().unwrap();
    let template = json!({
        "Parameters": { "Hidden": { "Type": "String", "NoEcho": true } },
        "Resources": { "A": { "Type": "Test::Vault::Lock", "Properties": properties } },
        "Outputs": {
            "Link": { "Value": { "Fn::GetAtt": ["A", "Link"] } },
            "Glued": { "Value": { "Fn::Sub": "x${Hidden}y" } },
            "Late": { "Value": { "Fn::Join": ["", ["pw", { "Fn::Sub": "${Hidden}-x" }]] } },
            "Apart": { "Value": { "Fn::Sub": "x:${Hidden}@y" } },
        },
    });
    std::fs::write(folder.path().join("t.json"), template.to_string()).unwrap();
    let store = Store::new(folder.path());
    let deployment = Deployment::new("vault", folder.path().join("t.json")).parameter("Hidden", parameter);
    match Engine::new(store.clone(), [kind], settings).deploy(&deployment).await {
        Ok(_) => outputs(&store.describe("vault").unwrap()).to_string(),
        Err(error) => error.to_string(),
    }
}

fn failure(message: &str) -> Value {
    json!({ "status": "FAILED", "errorCode": "InvalidRequest", "message": message })
}

#[tokio::test]
async fn a_secret_inside_another_leaves_nothing_of_the_outer_one() {
    let outer = "HEAD:inner-password:TAIL";
    let properties = json!({ "Url": { "Ref": "Hidden" }, "Password": "inner-password" });
    // A handler may have masked the inner secret itself, since its request says that it is write-only.
    for said in [outer, "HEAD:****:TAIL"] {
        let shown = deploy(outer, properties.clone(), failure(&format!("bad <{said}>"))).await;
        assert_mentions(shown, &["bad <****>"]);
    }
}

#[tokio::test]
async fn ordinary_words_stay_readable() {
    let shown = deploy("tech", json!({}), failure("the technical product of prod in us-east-1")).await;
    assert_mentions(shown, &["the technical product of **** in us-east-1"]);
}

#[tokio::test]
async fn outputs_hide_a_repeated_configuration_and_a_short_secret_inside_a_word() {
    let model = json!({ "Name": "a", "Link": "https://h/?key=key-of-the-api" });
    let shown = deploy("hunter2", json!({}), json!({ "status": "SUCCESS", "resourceModel": model })).await;
    assert_eq!(
        shown,
        json!({ "Apart": "x:****@y", "Glued": "****", "Late": "****", "Link": "https://h/?key=****" })
            .to_string()
    );
}
