//! A stack adopts a resource that exists only if no other stack holds it, and a rollback never deletes it.

use cfn_stack::{ChangeAction, Deployment, Status};
use serde_json::json;

use crate::world::{World, assert_mentions, resources};

#[tokio::test]
async fn a_resource_moves_between_stacks() {
    let world = World::new();
    world.deploy(&resources(&["A Box {Name: a, Size: 1}, DeletionPolicy: Retain"])).await.unwrap();
    let template = resources(&[
        "New Box {Name: new}",
        "Moved Box {Name: a, Size: 2}",
        "Unnamed Node {Note: !GetAtt Moved.Arn}",
    ]);
    let other = Deployment::new("other", world.write("other.yml", &template)).import_existing(true);
    assert_mentions(
        world.engine.deploy(&other).await.unwrap_err(),
        &["a already exists in stack arn:", "stack/shop/"],
    );
    assert_eq!(world.names(), ["a"]);

    world.engine.delete("shop", &[]).await.unwrap();
    let plan = world.engine.plan(&other).await.unwrap();
    let actions: Vec<_> = plan.changes.iter().map(|change| change.action).collect();
    assert_eq!(actions, [ChangeAction::Add, ChangeAction::Import, ChangeAction::Add]);
    assert_eq!(plan.changes[1].details[0].path, "/Properties/Size");
    world.calls();
    world.engine.deploy(&other).await.unwrap();
    let changes: Vec<_> = world.calls().into_iter().filter(|call| !call.starts_with("READ")).collect();
    assert_eq!(changes, ["CREATE New", "CREATE Unnamed"]);
    let moved = world.store.resource("other", "Moved").unwrap();
    assert_eq!(moved.resource_status, Status::ImportComplete);
    assert_mentions(moved.resource_status_reason.unwrap(), &["/Size is 1 and not 2"]);
    world.engine.delete("other", &[]).await.unwrap();
    assert!(world.names().is_empty());
}

#[tokio::test]
async fn a_rollback_lets_an_import_go() {
    let world = World::new();
    world.service().things.insert("a".into(), json!({ "Name": "a" }));
    let deployment =
        world.shop(&resources(&["A Box {Name: a}", "Bad Node {Note: invalid}"])).import_existing(true);
    world.engine.deploy(&deployment).await.unwrap_err();
    world.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(world.names(), ["a"]);
}

#[tokio::test]
async fn a_failed_look_up_creates_nothing() {
    let world = World::new();
    world.fail("READ A", "AccessDenied", 2);
    let deployment = world.shop(&resources(&["A Box {Name: a}"])).import_existing(true);
    assert_mentions(world.engine.deploy(&deployment).await.unwrap_err(), &["AccessDenied"]);
    assert!(world.names().is_empty());
}

#[tokio::test]
async fn a_generated_identifier_can_leave_the_template_after_the_import() {
    let world = World::new();
    world.service().things.insert("old".into(), json!({ "Name": "old" }));
    let import = world.shop(&resources(&["A Node {Name: old}"])).import_existing(true);
    world.engine.deploy(&import).await.unwrap();
    let deployment = world.shop(&resources(&["A Node {}"]));
    // Spawning also shows that the future is Send.
    let names = tokio::spawn(async move { world.engine.deploy(&deployment).await.map(|_| world.names()) });
    assert_eq!(names.await.unwrap().unwrap(), ["old"]);
}

#[tokio::test]
async fn what_a_transform_makes_of_a_value_is_no_difference_from_the_template() {
    let world = World::new();
    world.service().things.insert("a".into(), json!({ "Name": "a", "Engine": "steam" }));
    world.service().things.insert("b".into(), json!({ "Name": "b", "Fuel": "coal" }));
    let template = resources(&["A Box {Name: a, Engine: Steam}", "B Box {Name: b, Fuel: Coal}"]);
    let import = world.shop(&template).import_existing(true);

    assert!(world.engine.plan(&import).await.unwrap().changes[0].details.is_empty());
    world.engine.deploy(&import).await.unwrap();
    let reason_of = |id| world.store.resource("shop", id).unwrap().resource_status_reason;
    assert_eq!(reason_of("A"), None);
    assert_mentions(
        reason_of("B").unwrap(),
        &["/Fuel is coal and not Coal", "cannot be evaluated for /Fuel"],
    );
}
