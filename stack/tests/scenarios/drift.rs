//! Drift compares what a template set with what READ returns, by the rules of the schema.

use cfn_stack::DriftStatus;
use serde_json::json;

use crate::world::{World, assert_mentions, resources};

#[tokio::test]
async fn drift_honours_the_schema() {
    let world = World::new();
    world.write("inner.yml", &resources(&["E Box {Name: e}"]));
    let template = resources(&[
        "A Box {Name: a, Size: 1, Labels: [x, y], Password: hunter2}",
        "B Box {Name: b, Size: 1, Steps: [x, y], Note: n}",
        "C Box {Name: c, Engine: Steam}",
        "D Box {Name: d}",
        "Inner Stack {TemplateURL: inner.yml}",
        "M Other {}",
    ]);
    world.engine.deploy(&world.shop(&template).mock("M", "m")).await.unwrap();
    world.service().things = [
        ("a".into(), json!({ "Name": "a", "Size": 1, "Labels": ["y", "x"], "Tier": "default" })),
        ("b".into(), json!({ "Name": "b", "Size": 5, "Steps": ["x", "y", "z"] })),
        ("c".into(), json!({ "Name": "c", "Engine": "steam" })),
    ]
    .into();
    world.fail("READ D", "AccessDenied", 1);
    let drifts = world.engine.drift("shop").await.unwrap();
    let verdicts: Vec<_> = drifts.iter().map(|drift| drift.stack_resource_drift_status).collect();
    use DriftStatus::*;
    assert_eq!(verdicts, [InSync, Modified, InSync, Unknown, NotChecked, Deleted]);
    assert_eq!(
        json!(drifts[1].property_differences),
        json!([
            { "PropertyPath": "/Note", "ExpectedValue": "n", "ActualValue": "null", "DifferenceType": "REMOVE" },
            { "PropertyPath": "/Size", "ExpectedValue": "1", "ActualValue": "5", "DifferenceType": "NOT_EQUAL" },
            { "PropertyPath": "/Steps/2", "ExpectedValue": "null", "ActualValue": "z", "DifferenceType": "ADD" },
        ])
    );
    assert_eq!(drifts[2].drift_status_reason, None);

    // The transform lowers the case, and excuses nothing else.
    world.service().things.insert("c".into(), json!({ "Name": "c", "Engine": "diesel" }));
    assert_eq!(world.engine.drift("shop").await.unwrap()[2].stack_resource_drift_status, Modified);
}

#[tokio::test]
async fn stack_tags_and_an_object_of_secrets_are_no_drift() {
    let world = World::new();
    let template = resources(&["A Box {Name: a, Tags: {own: x, both: mine}, Login: {Token: hunter2}}"]);
    world.engine.deploy(&world.shop(&template).tags([("env", "dev"), ("both", "theirs")])).await.unwrap();
    for (both, expected) in [("mine", DriftStatus::InSync), ("theirs", DriftStatus::Modified)] {
        let thing = json!({ "Name": "a", "Tags": { "own": "x", "both": both, "env": "dev" } });
        world.service().things = [("a".into(), thing)].into();
        let drift = world.engine.drift("shop").await.unwrap().remove(0);
        assert_eq!(drift.stack_resource_drift_status, expected);
        assert!(!drift.actual_properties.unwrap().contains("env"));
    }
}

#[tokio::test]
async fn a_transform_that_cannot_be_evaluated_is_named_beside_a_difference_at_its_place() {
    let world = World::new();
    world.deploy(&resources(&["A Box {Name: a, Fuel: Coal, Size: 1}"])).await.unwrap();
    let reason_with = async |fuel: &str| {
        world.service().things = [("a".into(), json!({ "Name": "a", "Fuel": fuel, "Size": 2 }))].into();
        world.engine.drift("shop").await.unwrap().remove(0).drift_status_reason
    };
    assert_eq!(reason_with("Coal").await, None);
    assert_mentions(reason_with("coal").await.unwrap(), &["likely cause", "cannot be evaluated for /Fuel"]);
}
