//! Create, Update and Delete when all goes well, and what plans, drift and import make of them.

use cfn_stack::{ChangeAction, Deployment, DriftStatus, Engine, Replacement};
use serde_json::json;

use super::lab::{Lab, things};
use crate::world::{assert_mentions, outputs, resources};

const NOTHING: [&str; 0] = [];

#[tokio::test]
async fn ref_is_the_id_and_get_att_is_a_flat_key_of_the_data() {
    let lab = Lab::new();
    let template = things(&["A {Size: 8, Open: false, Data: {Net.Ip: ten, Zones: [x, y]}}"])
        + "Outputs: {Id: {Value: !Ref A}, Ip: {Value: !GetAtt A.Net.Ip}, \
           Zones: {Value: !Join [+, !GetAtt A.Zones]}}";
    let stack = lab.deploy(&template).await.unwrap();
    assert_eq!(outputs(&stack), json!({ "Id": "thing-1", "Ip": "ten", "Zones": "x+y" }));

    let request = lab.backend().requests[0].clone();
    assert_eq!(request["StackId"], stack.stack_id);
    assert_eq!(request["ResourceType"], "Custom::Thing");
    assert_eq!(request["ServiceToken"], "fn");
    assert_eq!(request["ResourceProperties"]["Size"], "8");
    assert_eq!(request["ResourceProperties"]["Open"], "false");

    lab.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(lab.backend().requests[1]["ResourceProperties"], request["ResourceProperties"]);
    assert_eq!(lab.sent(), ["Create A", "Delete A thing-1"]);
}

#[tokio::test]
async fn a_key_that_the_data_lacks_fails_the_stack_even_if_it_is_a_path_there() {
    let lab = Lab::new();
    let template = things(&["A {Data: {Net: {Ip: ten}}}", "B {Ip: !GetAtt A.Net.Ip}"]);
    assert_mentions(lab.deploy(&template).await.unwrap_err(), &["doesn't contain Net.Ip key in A"]);
    assert_eq!(lab.sent(), ["Create A", "Delete A thing-1"]);
}

#[tokio::test]
async fn only_a_change_of_properties_sends_an_update() {
    let lab = Lab::starting_from(&things(&["A {Size: 1}"])).await;
    let retagged = lab.shop(&things(&["A {Size: '1'}, Metadata: {New: yes}"])).tags([("team", "blue")]);
    assert!(lab.engine.plan(&retagged).await.unwrap().changes.is_empty());
    lab.engine.deploy(&retagged).await.unwrap();
    assert_eq!(lab.sent(), NOTHING);

    lab.deploy(&things(&["A {Size: 2}"])).await.unwrap();
    assert_eq!(lab.updates_of("Size"), json!([["1", "2"]]));
    assert_eq!(lab.sent(), ["Update A thing-1"]);
}

#[tokio::test]
async fn a_new_id_is_a_replacement_whose_old_id_is_deleted_last() {
    let template = |zone: &str| things(&[&format!("A {{Zone: {zone}}}"), "B {Peer: !GetAtt A.Arn}"]);
    let lab = Lab::starting_from(&template("east")).await;
    lab.deploy(&template("west")).await.unwrap();

    assert_eq!(lab.backend().things["thing-2"]["Peer"], "arn:thing-3");
    assert_eq!(lab.backend().requests[2]["ResourceProperties"]["Zone"], "east");
    assert_eq!(lab.sent(), ["Update A thing-1", "Update B thing-2", "Delete A thing-1"]);
}

#[tokio::test]
async fn policies_and_retain_keep_a_resource_without_a_request() {
    let template = |zone: &str| {
        let replaced = format!("A {{Zone: {zone}}}, UpdateReplacePolicy: Retain");
        things(&[&replaced, "B {}, DeletionPolicy: Retain", "C {}"])
    };
    let lab = Lab::starting_from(&template("east")).await;
    lab.deploy(&template("west")).await.unwrap();
    lab.engine.delete("shop", &["C"]).await.unwrap();
    assert_eq!(lab.sent(), ["Update A thing-1", "Delete A thing-4"]);
}

#[tokio::test]
async fn resources_may_share_an_id_and_each_gets_its_delete() {
    let lab = Lab::starting_from(&things(&["A {Id: done}", "B {Id: done}"])).await;
    let other = Deployment::new("other", lab.folder.path().join("shop.yml"));
    lab.engine.deploy(&other).await.unwrap();
    lab.deploy(&things(&["A {Id: done}"])).await.unwrap();
    lab.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(lab.sent(), ["Create A", "Create B", "Delete B done", "Delete A done"]);
}

#[tokio::test]
async fn a_nested_stack_replaces_and_cleans_up_with_its_root() {
    let lab = Lab::new();
    let root = resources(&["Inner Stack {TemplateURL: inner.yml}"]);
    for zone in ["east", "west"] {
        let line = format!("A AWS::CloudFormation::CustomResource {{ServiceToken: fn, Zone: {zone}}}");
        lab.write("inner.yml", &resources(&[&line]));
        lab.deploy(&root).await.unwrap();
    }
    let inner_id = lab.store.resource("shop", "Inner").unwrap().physical_resource_id.unwrap();
    assert_eq!(lab.backend().requests[0]["StackId"], inner_id);
    assert_eq!(lab.sent(), ["Create A", "Update A thing-1", "Delete A thing-1"]);
}

#[tokio::test]
async fn a_plan_leaves_the_replacement_and_the_values_of_a_changed_resource_open() {
    let template = |size: u8| {
        let changing = format!("A {{Disk: {{Sizes: [{size}]}}}}");
        things(&[&changing, "Same {}", "B {Peer: !Ref A, Arn: !GetAtt A.Arn}", "C {Arn: !GetAtt Same.Arn}"])
    };
    let lab = Lab::starting_from(&template(1)).await;
    let plan = lab.engine.plan(&lab.shop(&template(2))).await.unwrap();

    let mut details = Vec::new();
    for change in &plan.changes {
        assert_eq!(change.replacement, Some(Replacement::Conditional));
        for detail in &change.details {
            details.push(json!([change.logical_resource_id, detail.path, detail.after_value]));
        }
    }
    let expected = json!([
        ["A", "/Properties/Disk/Sizes/0", "2"],
        ["B", "/Properties/Arn", "(known after deployment)"],
        ["B", "/Properties/Peer", "(known after deployment)"],
    ]);
    assert_eq!(json!(details), expected);

    // The values turn out the same, so B gets no request.
    lab.deploy(&template(2)).await.unwrap();
    assert_eq!(lab.sent(), ["Update A thing-1"]);
}

#[tokio::test]
async fn import_creates_and_drift_checks_nothing() {
    let lab = Lab::new();
    let template = resources(&["A Custom::Safe {ServiceToken: fn, Name: a}"]);
    let deployment = lab.shop(&template).import_existing(true);
    assert_eq!(lab.engine.plan(&deployment).await.unwrap().changes[0].action, ChangeAction::Add);
    lab.engine.deploy(&deployment).await.unwrap();
    assert_eq!(lab.sent(), ["Create A"]);

    let without_functions = Engine::new(lab.store.clone(), [], Default::default());
    let drifts = without_functions.drift("shop").await.unwrap();
    assert_eq!(drifts[0].stack_resource_drift_status, DriftStatus::NotChecked);
    assert_mentions(drifts[0].drift_status_reason.as_ref().unwrap(), &["custom resource"]);
}

#[tokio::test]
async fn the_reason_of_a_success_is_shown_unless_it_is_routine() {
    let routine = "B {Reason: See the details in CloudWatch Log Stream}";
    let lab = Lab::starting_from(&things(&["A {Reason: Nothing was done}", routine])).await;
    let shown = lab.shown();
    assert!(shown.contains("says: Nothing was done") && !shown.contains("CloudWatch"), "{shown}");
}

#[tokio::test]
async fn a_version_beside_the_properties_has_no_effect() {
    let lab = Lab::starting_from(&things(&["A {}, Version: '1.0'"])).await;
    assert_eq!(lab.ids(), ["thing-1"]);
}
