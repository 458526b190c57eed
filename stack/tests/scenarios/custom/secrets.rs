//! `NoEcho`, and the write-only properties of the type that a custom resource is named after.

use cfn_local::custom::Function;
use cfn_local::{Credentials, Settings};
use cfn_stack::Engine;
use serde_json::json;

use super::lab::{Lab, things};
use crate::world::{assert_mentions, outputs, resources};

/// All that was shown so far, and all that the commands which only read would show.
fn all_output(lab: &Lab) -> String {
    let stack = lab.store.describe("shop").unwrap();
    let events = lab.store.events("shop").unwrap();
    format!("{} {stack:?} {events:?}", lab.shown())
}

#[tokio::test]
async fn no_echo_masks_the_data_everywhere_and_in_later_commands() {
    let template = |note: &str| {
        let user = format!("B {{Key: !GetAtt A.Arn, Note: {note}}}");
        things(&["A {NoEcho: true}", &user])
            + "Outputs: {Key: {Value: !GetAtt A.Arn}, Encoded: {Value: {Fn::Base64: !GetAtt A.Arn}}}"
    };
    let lab = Lab::starting_from(&template("fine")).await;
    assert_eq!(lab.backend().things["thing-2"]["Key"], "arn:thing-1");
    assert_eq!(outputs(&lab.store.describe("shop").unwrap()), json!({ "Key": "****", "Encoded": "****" }));

    let error = lab.deploy(&template("refuse")).await.unwrap_err();
    let plan = lab.engine.plan(&lab.shop(&things(&["B {}"]))).await.unwrap();
    let shown = format!("{error} {plan:?} {}", all_output(&lab));
    assert_mentions(&error, &[r#""Key":"****""#]);
    assert!(!shown.contains("arn:thing-1"), "{shown}");
}

#[tokio::test]
async fn no_echo_spares_the_physical_id_and_booleans() {
    let template = things(&["A {NoEcho: true, Data: {Id: thing-1, IsOpen: true, Key: open-sesame}}"])
        + "Outputs: {Id: {Value: !Ref A}, Key: {Value: !GetAtt A.Key}, Plain: {Value: true}}";
    let lab = Lab::starting_from(&template).await;
    let expected = json!({ "Id": "thing-1", "Key": "****", "Plain": "true" });
    assert_eq!(outputs(&lab.store.describe("shop").unwrap()), expected);
}

#[tokio::test]
async fn the_schema_of_a_namesake_masks_write_only_properties() {
    let template = |rest: &str| resources(&[&format!("A Custom::Safe {{ServiceToken: fn, {rest}}}")]);
    let lab = Lab::starting_from(&template("Password: first-horse, Login: {Token: q1}")).await;
    let changed = template("Password: second-horse, Login: {Token: q2}");
    let plan = format!("{:?}", lab.engine.plan(&lab.shop(&changed)).await.unwrap());
    assert_mentions(&plan, &["/Properties/Password", "/Properties/Login/Token"]);
    assert!(!plan.contains("horse") && !plan.contains("q1") && !plan.contains("q2"), "{plan}");

    let error = lab.deploy(&template("Password: third-horse, Note: fail")).await.unwrap_err();
    assert_mentions(&error, &[r#""Password":"****""#]);
    assert!(!all_output(&lab).contains("horse"));
}

#[tokio::test]
async fn credentials_that_the_data_repeats_are_masked() {
    let lab = Lab::new();
    let mut settings = Settings::default();
    settings.credentials = Credentials::new("key-id", "key-secret", "key-token");
    let function = Function::new(lab.handler());
    let engine = Engine::new(lab.store.clone(), [], settings).with_custom("Custom::Thing", function);

    let template = things(&["A {Data: {Key: key-secret}}"]) + "Outputs: {Key: {Value: !GetAtt A.Key}}";
    assert_eq!(outputs(&engine.deploy(&lab.shop(&template)).await.unwrap()), json!({ "Key": "****" }));
}
