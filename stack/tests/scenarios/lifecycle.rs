//! Which calls a creation, an update, a replacement and a rollback make, and in what order.

use cfn_stack::Status;
use serde_json::json;

use crate::world::{World, assert_mentions, outputs, resources};

#[tokio::test(start_paused = true)]
async fn resources_are_created_in_order_and_deleted_in_reverse() {
    let world = World::new();
    world.service().is_slow = true;
    world.fail("CREATE C", "Throttling", 2);
    let template = resources(&[
        "A Box {Name: a, Note: !GetAtt B.Arn}",
        "B Node {Size: 8}, DependsOn: C",
        "C Box {Name: c}",
    ]);
    let stack = world.engine.deploy(&world.shop(&template).tags([("team", "a")])).await.unwrap();
    assert_eq!(stack.stack_status, Status::CreateComplete);
    assert_eq!(world.request("READ B")["requestData"]["resourceProperties"], json!({ "Name": "node-1" }));
    let callback = world.request("CREATE A");
    assert_eq!(callback["callbackContext"], json!({ "step": 1 }));
    assert_eq!(callback["requestData"]["stackTags"], json!({ "team": "a" }));
    assert_eq!(callback["requestData"]["systemTags"]["aws:cloudformation:stack-id"], stack.stack_id);
    assert_eq!(world.thing("a")["Note"], "arn:node-1");
    assert_eq!(
        world.calls().join(","),
        "CREATE C,CREATE C,CREATE C,CREATE C,CREATE B,CREATE B,READ B,CREATE A,CREATE A"
    );

    world.service().is_slow = false;
    world.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(world.calls(), ["DELETE A", "DELETE B", "DELETE C"]);
}

#[tokio::test]
async fn only_what_changed_is_called() {
    let world = World::new();
    let template = |a: &str, b: &str| {
        resources(&[
            &format!("A Box {{Name: a, {a}}}"),
            &format!("B Box {{Name: b, Note: !GetAtt A.Arn, {b}}}"),
        ])
    };
    world.deploy(&template("Size: 1, Labels: [x, y]", "Size: 1")).await.unwrap();
    world.calls();
    let events = world.store.events("shop").unwrap().len();
    world.deploy(&template("Size: 1, Labels: [x, y]", "Size: 1")).await.unwrap();
    assert_eq!(world.store.events("shop").unwrap().len(), events);

    let changed = template("Size: '1', Labels: [y, x]", "Size: 2");
    world.deploy(&changed).await.unwrap();
    assert_eq!(world.request("UPDATE B")["requestData"]["previousResourceProperties"]["Size"], "1");
    assert_eq!(world.calls(), ["UPDATE B"]);
    world.engine.deploy(&world.shop(&changed).tags([("team", "b")])).await.unwrap();
    assert_eq!(world.calls(), ["UPDATE A", "READ A", "UPDATE B"]);
}

#[tokio::test]
async fn replacement_follows_the_strategy_and_cleans_up_last() {
    let world = World::new();
    let user = "User Box {Name: user, Note: !Ref A}";
    world
        .deploy(&resources(&[
            "A Node {Zone: n}",
            "S Solo {Name: s, Zone: n}",
            user,
            "Gone Node {}",
            "T Node {Tier: high}",
        ]))
        .await
        .unwrap();
    world.calls();
    world
        .deploy(&resources(&["A Node {Zone: s}", "S Solo {Name: s, Zone: s}", user, "T Node {Tier: low}"]))
        .await
        .unwrap();
    let expected = "CREATE A,DELETE S,CREATE S,UPDATE User,UPDATE T,CREATE T,DELETE T,DELETE Gone,DELETE A";
    assert_eq!(world.calls().join(","), expected);
    assert_eq!(world.names(), ["node-4", "node-5", "s", "user"]);
    let resource = world.store.resource("shop", "A").unwrap();
    assert_eq!(
        (resource.resource_status, resource.physical_resource_id.unwrap()),
        (Status::UpdateComplete, "node-4".into())
    );
    assert_eq!(world.store.resources("shop").unwrap().len(), 4);
}

#[tokio::test]
async fn policies_retain_resources() {
    let world = World::new();
    let kept = "K Box {Name: kept}, DeletionPolicy: Retain";
    world.deploy(&resources(&["A Box {Name: a1}, UpdateReplacePolicy: Retain", kept])).await.unwrap();
    let added = ["N Box {Name: n}, DeletionPolicy: RetainExceptOnCreate", "F Node {Note: invalid}"];
    world.deploy(&resources(&added)).await.unwrap_err();
    world.deploy(&resources(&["A Box {Name: a2}, UpdateReplacePolicy: Retain", kept])).await.unwrap();
    world.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(world.names(), ["a1", "kept"]);
}

#[tokio::test]
async fn a_rollback_restores_template_parameters_and_replaced_resources() {
    let world = World::new();
    let head = "Parameters: {Size: {Type: Number}}\nOutputs: {A: {Value: !Ref A}}\n".to_owned();
    world.write("inner.yml", &resources(&["I Box {Name: inner, Size: 1}"]));
    let shared = ["B Box {Name: b, Size: !Ref Size, Note: !Ref A}", "Inner Stack {TemplateURL: inner.yml}"];
    let first = head.clone()
        + &resources(&[
            "A Node {Zone: n}",
            "S Solo {Name: s, Zone: n}",
            shared[0],
            shared[1],
            "Old Box {Name: old}",
        ]);
    world.engine.deploy(&world.shop(&first).parameter("Size", "1")).await.unwrap();
    let before = world.service().things.clone();

    world.write("inner.yml", &resources(&["I Box {Name: inner, Size: 2}", "J Node {}"]));
    let second = head
        + &resources(&[
            "A Node {Zone: s}",
            "S Solo {Name: s, Zone: s}",
            shared[0],
            shared[1],
            "New Node {}",
            "Bad Node {Note: invalid}",
        ]);
    world.engine.deploy(&world.shop(&second).parameter("Size", "2")).await.unwrap_err();
    assert_eq!(world.service().things, before);
    assert_eq!(world.request("UPDATE B")["rollback"], true);
    let stack = world.store.describe("shop").unwrap();
    assert_eq!((outputs(&stack), &*stack.parameters[0].parameter_value), (json!({ "A": "node-1" }), "1"));
    assert!(
        world.store.list().unwrap().iter().all(|stack| stack.stack_status == Status::UpdateRollbackComplete)
    );

    world.write("inner.yml", &resources(&["I Box {Name: inner, Size: 1}"]));
    let plan = world.engine.plan(&world.shop(&first)).await.unwrap();
    assert!(plan.changes.is_empty() && plan.template_diffs.is_empty(), "{plan:?}");
}

#[tokio::test]
async fn a_failed_rollback_is_resumed_by_the_next_deployment() {
    let world = World::new();
    world.deploy(&resources(&["A Box {Name: a, Size: 1}"])).await.unwrap();
    world.fail("UPDATE A", "AccessDenied", 3);
    let failure = world.deploy(&resources(&["N Node {}", "A Box {Name: a, Size: 2}"])).await.unwrap_err();
    assert_mentions(failure, &["UPDATE_ROLLBACK_FAILED", "a later step failed too"]);
    assert_eq!(world.request("UPDATE A")["requestData"]["previousResourceProperties"]["Size"], "2");
    world.deploy(&resources(&["A Box {Name: a, Size: 1}"])).await.unwrap_err();
    world.deploy(&resources(&["A Box {Name: a, Size: 1}"])).await.unwrap();
    assert_eq!((world.status(), world.names()), (Status::UpdateRollbackComplete, vec!["a".into()]));
}

#[tokio::test(start_paused = true)]
async fn a_rollback_deletes_what_was_half_created_and_nothing_foreign() {
    let world = World::new();
    world.service().things.insert("theirs".into(), json!({ "Name": "theirs" }));
    assert_mentions(
        world.deploy(&resources(&["A Node {}", "B Box {Name: theirs}"])).await.unwrap_err(),
        &["AlreadyExists"],
    );
    world.engine.delete("shop", &[]).await.unwrap();
    world.service().is_slow = true;
    world.deploy(&resources(&["A Node {Note: unstable}"])).await.unwrap_err();
    assert_eq!((world.status(), world.names()), (Status::RollbackComplete, vec!["theirs".into()]));
    assert_mentions(
        world.deploy(&resources(&["A Node {}"])).await.unwrap_err(),
        &["is in ROLLBACK_COMPLETE state and can not be updated"],
    );
}

#[tokio::test]
async fn a_named_resource_is_not_replaced_by_itself_nor_by_another_type() {
    let world = World::new();
    world.deploy(&resources(&["A Box {Name: a, Zone: n}"])).await.unwrap();
    world.calls();
    assert_mentions(
        world.deploy(&resources(&["A Box {Name: a, Zone: s}"])).await.unwrap_err(),
        &["custom-named resource"],
    );
    assert_mentions(
        world.deploy(&resources(&["A Solo {Name: a}"])).await.unwrap_err(),
        &["Update of resource type is not permitted"],
    );
    assert!(world.calls().is_empty());
    assert_eq!(world.store.resource("shop", "A").unwrap().resource_status, Status::UpdateComplete);
}
