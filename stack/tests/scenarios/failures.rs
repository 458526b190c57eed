//! Failures, and what describing a stack says about them.

use cfn_stack::{Error, OnFailure, Status};

use crate::world::{World, assert_mentions, resources};

#[tokio::test]
async fn the_replace_policy_retains_what_a_kept_deployment_has_made() {
    let world = World::new();
    let failing = resources(&["A Box {Name: a1}, UpdateReplacePolicy: Retain", "F Node {Note: invalid}"]);
    world.engine.deploy(&world.shop(&failing).on_failure(OnFailure::Keep)).await.unwrap_err();
    world.deploy(&resources(&["A Box {Name: a2}, UpdateReplacePolicy: Retain"])).await.unwrap();
    assert_eq!(world.names(), ["a1", "a2"]);
}

#[tokio::test]
async fn every_resource_is_described_failed_ones_too() {
    let world = World::new();
    let mut lines: Vec<_> = (0..120).map(|number| format!("R{number} Node {{}}")).collect();
    lines.push("Bad Node {Note: invalid}".into());
    let template = resources(&lines.iter().map(String::as_str).collect::<Vec<_>>());
    world.engine.deploy(&world.shop(&template).on_failure(OnFailure::Keep)).await.unwrap_err();
    assert_eq!(world.store.resources("shop").unwrap().len(), 121);
    assert_eq!(world.store.resource("shop", "R7").unwrap().physical_resource_id.unwrap(), "node-8");
    let bad = world.store.resource("shop", "Bad").unwrap();
    assert_eq!((bad.resource_status, bad.physical_resource_id), (Status::CreateFailed, None));
    assert_mentions(bad.resource_status_reason.unwrap(), &["HandlerErrorCode: InvalidRequest"]);
    assert_eq!(
        world.store.resource("shop", "X").unwrap_err().to_string(),
        "Resource X does not exist for stack shop"
    );
    assert_eq!(world.store.events("other").unwrap_err().to_string(), "Stack with id other does not exist");

    world.calls();
    assert_eq!(
        world.deploy(&template.replace("invalid", "fine")).await.unwrap().stack_status,
        Status::CreateComplete
    );
    assert_eq!(world.calls(), ["CREATE Bad"]);
}

#[tokio::test]
async fn the_first_cause_is_named_and_events_outlive_the_stack() {
    let world = World::new();
    world.write("inner.yml", &resources(&["Fine Node {}", "Bad Node {Note: invalid}"]));
    let deployment = world
        .shop(&resources(&["A Node {}", "Inner Stack {TemplateURL: inner.yml}"]))
        .on_failure(OnFailure::Delete);
    let Err(Error::Failed { stack_id, status, cause, .. }) = world.engine.deploy(&deployment).await else {
        panic!()
    };
    assert_eq!(status, Status::DeleteComplete);
    assert_mentions(cause, &["Inner/Bad (Test::Shop::Node) CREATE_FAILED", "InvalidRequest"]);
    assert!(world.names().is_empty());
    assert!(matches!(world.store.describe("shop"), Err(Error::NotFound(_))));
    assert_mentions(format!("{:?}", world.store.events(&stack_id).unwrap()), &["InvalidRequest"]);
}

#[tokio::test]
async fn on_failure_delete_spares_a_stack_that_was_deployed() {
    let world = World::new();
    world.deploy(&resources(&["A Box {Name: a}"])).await.unwrap();
    let deployment =
        world.shop(&resources(&["A Box {Name: a, Note: invalid}"])).on_failure(OnFailure::Delete);
    world.engine.deploy(&deployment).await.unwrap_err();
    assert_eq!((world.status(), world.names().len()), (Status::UpdateRollbackComplete, 1));
}

#[tokio::test]
async fn a_stack_in_any_failed_status_can_be_deleted() {
    let good = resources(&["A Node {Zone: n}", "B Box {Name: b, Note: !Ref A}"]);
    let bad = resources(&["A Node {Zone: s}", "B Box {Name: b, Note: !Ref A}", "Bad Node {Note: invalid}"]);
    for (expected, is_update, on_failure, fault) in [
        (Status::CreateFailed, false, OnFailure::Keep, ""),
        (Status::RollbackFailed, false, OnFailure::Rollback, "DELETE B"),
        (Status::DeleteFailed, false, OnFailure::Delete, "DELETE B"),
        (Status::UpdateFailed, true, OnFailure::Keep, ""),
        (Status::UpdateRollbackFailed, true, OnFailure::Rollback, "UPDATE B"),
    ] {
        let world = World::new();
        if is_update {
            world.deploy(&good).await.unwrap();
        }
        world.fail(fault, "AccessDenied", 2);
        world.engine.deploy(&world.shop(&bad).on_failure(on_failure)).await.unwrap_err();
        assert_eq!(world.status(), expected);
        world.fail(fault, "", 0);
        assert_eq!(world.engine.delete("shop", &[]).await.unwrap().stack_status, Status::DeleteComplete);
        assert!(world.names().is_empty(), "{expected}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_deletion_spares_dependencies_and_can_be_retained() {
    let world = World::new();
    world
        .deploy(&resources(&["Free Box {Name: free}", "A Box {Name: a}", "B Box {Name: b, Note: !Ref A}"]))
        .await
        .unwrap();
    world.fail("DELETE B", "Throttling", usize::MAX);
    assert_mentions(
        world.engine.delete("shop", &[]).await.unwrap_err(),
        &["DELETE_FAILED", "first cause: B (", "Throttling"],
    );
    assert_eq!(world.names(), ["a", "b"]);
    world.engine.delete("shop", &["B"]).await.unwrap();
    assert_eq!(world.names(), ["b"]);
}

#[tokio::test]
async fn a_failed_clean_up_is_a_warning_and_is_tried_again() {
    let world = World::new();
    world.deploy(&resources(&["A Box {Name: a1}"])).await.unwrap();
    world.fail("DELETE A", "AccessDenied", 1);
    let stack = world.deploy(&resources(&["A Box {Name: a2}"])).await.unwrap();
    assert_mentions(stack.stack_status_reason.unwrap(), &["could not be deleted", "AccessDenied"]);
    world.deploy(&resources(&["A Box {Name: a2}"])).await.unwrap();
    assert_eq!(world.names(), ["a2"]);
}
