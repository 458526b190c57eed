//! What is refused before any request, and which function a custom resource goes to.

use cfn_local::custom::Function;
use cfn_local::{Handler, ResourceType};
use cfn_schema::Provider;
use cfn_stack::{Engine, Error, Status};
use serde_json::{Value, json};

use super::lab::{Lab, things};
use crate::world::{World, assert_mentions, outputs, resources, schema};

fn mute_handler() -> Handler {
    Handler::function(async |_| Value::Null)
}

#[tokio::test]
async fn a_bad_declaration_is_refused_with_its_place() {
    let too_long = format!("A Custom::{} {{ServiceToken: fn}}", "x".repeat(61));
    let cases = [
        ("A Custom::Thing {}", ["/A/Properties/ServiceToken", "needs a ServiceToken"]),
        ("A Custom::Thing {ServiceToken: [fn]}", ["/A/Properties/ServiceToken", "needs a ServiceToken"]),
        ("A Custom::Thing {ServiceToken: fn, ServiceTimeout: 0}", ["/ServiceTimeout", "1 to 3600"]),
        ("A Custom::Thing {ServiceToken: fn, ServiceTimeout: 3601}", ["/ServiceTimeout", "1 to 3600"]),
        ("A Custom::Thing {ServiceToken: fn, ServiceTimeout: 1.5}", ["/ServiceTimeout", "1 to 3600"]),
        ("A Custom::Shop::Safe {ServiceToken: fn}", ["/A/Type", "1 to 60 letters"]),
        ("A Custom:: {ServiceToken: fn}", ["/A/Type", "1 to 60 letters"]),
        (&too_long, ["/A/Type", "1 to 60 letters"]),
        ("A Custom::afe {ServiceToken: fn}", ["--custom Custom::afe=COMMAND", "--mock A=VALUE"]),
    ];
    let lab = Lab::new();
    for (line, parts) in cases {
        let error = lab.deploy(&resources(&[line])).await.unwrap_err();
        assert!(matches!(error, Error::Invalid(_)), "{line}: {error}");
        assert_mentions(error, &parts);
    }
    lab.deploy(&things(&["A {ServiceTimeout: 3600}", "B {ServiceTimeout: '60'}"])).await.unwrap();
    assert_eq!(lab.sent(), ["Create A", "Create B"]);
}

#[tokio::test]
async fn neither_the_token_nor_the_type_can_change() {
    let lab = Lab::starting_from(&things(&["A {}"])).await;
    for (line, message) in [
        ("A Custom::Thing {ServiceToken: other}", "Modifying service token is not allowed"),
        ("A Custom::Safe {ServiceToken: fn}", "Update of resource type is not permitted"),
    ] {
        assert_mentions(lab.deploy(&resources(&[line])).await.unwrap_err(), &[message]);
    }
    assert_eq!(lab.status(), Status::CreateComplete);
}

#[tokio::test]
async fn a_token_that_changes_during_the_deployment_rolls_it_back() {
    let template = |zone: &str| {
        resources(&[&format!("F Node {{Zone: {zone}}}"), "A Custom::Thing {ServiceToken: !GetAtt F.Arn}"])
    };
    let lab = Lab::starting_from(&template("east")).await;
    let error = lab.deploy(&template("west")).await.unwrap_err();
    assert_mentions(error, &["UPDATE_ROLLBACK_COMPLETE", "Modifying service token"]);
    assert_eq!(lab.sent(), [""; 0]);
}

#[tokio::test]
async fn two_namesakes_are_an_error_unless_a_function_is_given() {
    let mut document = schema("Box");
    document["typeName"] = "Other::Store::Box".into();
    let provider = Provider::from_value(document, "schema.json").unwrap();
    let mut world = World::with_more_types(vec![ResourceType::new(provider, mute_handler())]);
    let deployment = world.shop(&resources(&["A Custom::Box {ServiceToken: fn}"]));
    let error = world.engine.plan(&deployment).await.unwrap_err();
    assert_mentions(error, &["Custom::Box could mean Other::Store::Box or Test::Shop::Box"]);

    world.engine = world.engine.with_custom("Custom::Box", Function::new(mute_handler()));
    assert_mentions(world.engine.deploy(&deployment).await.unwrap_err(), &["without uploading"]);
}

#[tokio::test]
async fn a_missing_or_misnamed_function_is_refused_before_any_request() {
    let lab = Lab::starting_from(&things(&["A {}"])).await;
    let engine = Engine::new(lab.store.clone(), [], Default::default())
        .with_custom("Thing", Function::new(mute_handler()));
    assert_mentions(engine.delete("shop", &[]).await.unwrap_err(), &["--custom Custom::Thing=COMMAND"]);
    let error = engine.plan(&lab.shop(&things(&["A {}"]))).await.unwrap_err();
    assert_mentions(error, &["a function is given for Thing"]);
    assert_eq!(lab.status(), Status::CreateComplete);
}

#[tokio::test]
async fn a_mock_comes_before_a_function_and_is_held_to_no_rule() {
    let lab = Lab::new();
    let template =
        resources(&["A Custom::Thing {}", "B Custom::Not.Valid {}"]) + "Outputs: {Ip: {Value: !GetAtt A.Ip}}";
    for ip in ["one", "two"] {
        let stack = lab.engine.deploy(&lab.shop(&template).mock("A.Ip", ip).mock("B", "b")).await.unwrap();
        assert_eq!(outputs(&stack), json!({ "Ip": ip }));
    }
    assert_mentions(lab.deploy(&things(&["A {}"])).await.unwrap_err(), &["between a mock and a real"]);

    lab.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(lab.sent(), [""; 0]);
    assert!(!std::fs::read_to_string(lab.journal("shop")).unwrap().contains(r#"{"version":2}"#));
}
