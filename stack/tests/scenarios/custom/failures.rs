//! Answers that are FAILED, missing or refused, and the rollbacks that follow.

use cfn_local::custom::Function;
use cfn_local::{Bootstrap, Handler};
use cfn_stack::{Engine, OnFailure, Status};
use serde_json::json;

use super::lab::{Lab, things};
use crate::world::assert_mentions;

/// Deploys a template that fails, and leaves the stack as it is then.
async fn fail_and_keep(lab: &Lab, lines: &[&str]) {
    lab.engine.deploy(&lab.shop(&things(lines)).on_failure(OnFailure::Keep)).await.unwrap_err();
}

#[tokio::test]
async fn a_failed_create_is_followed_by_a_delete_of_the_id_that_it_returned() {
    for (note, id) in [("fail", "thing-1"), ("refuse", "nothing")] {
        let lab = Lab::new();
        let error = lab.deploy(&things(&[&format!("A {{Note: {note}}}")])).await.unwrap_err();
        assert_mentions(error, &["ROLLBACK_COMPLETE", "[FAILED] from custom resource", "no luck"]);
        assert_eq!(lab.sent(), ["Create A", &format!("Delete A {id}")]);
    }
}

#[tokio::test]
async fn a_create_without_a_usable_answer_is_followed_by_a_delete_of_an_invented_id() {
    for (note, cause, leftover) in [
        ("silent", "without uploading", "a resource may be left behind"),
        ("huge", "4096", "thing-1 may be left behind"),
    ] {
        let lab = Lab::new();
        let error = lab.deploy(&things(&[&format!("A {{Note: {note}}}")])).await.unwrap_err();
        assert_mentions(error, &["ROLLBACK_COMPLETE", cause, leftover]);
        let sent = lab.sent();
        assert!(sent.len() == 2 && sent[1].starts_with("Delete A shop-A-"), "{sent:?}");
    }
}

#[tokio::test]
async fn a_failed_create_that_was_kept_is_deleted_before_the_next() {
    let lab = Lab::new();
    fail_and_keep(&lab, &["A {Id: a, Note: fail}"]).await;
    lab.deploy(&things(&["A {Id: a}"])).await.unwrap();
    assert_eq!(lab.sent(), ["Create A", "Delete A a", "Create A"]);
}

#[tokio::test]
async fn a_failed_update_is_followed_by_one_with_old_and_new_swapped() {
    for note in ["fail", "silent", "huge"] {
        let lab = Lab::starting_from(&things(&["A {Size: 1}"])).await;
        lab.deploy(&things(&[&format!("A {{Size: 2, Note: {note}}}")])).await.unwrap_err();
        assert_eq!(lab.status(), Status::UpdateRollbackComplete);
        assert_eq!(lab.updates_of("Size"), json!([["1", "2"], ["2", "1"]]));
        assert_eq!(lab.sent(), ["Update A thing-1"; 2]);
    }
}

#[tokio::test]
async fn a_mended_update_after_one_that_was_kept_shows_the_whole_change() {
    let lab = Lab::starting_from(&things(&["A {Zone: east}"])).await;
    fail_and_keep(&lab, &["A {Zone: west, Note: refuse}"]).await;
    lab.deploy(&things(&["A {Zone: west}"])).await.unwrap();
    assert_eq!(lab.updates_of("Zone"), json!([["east", "west"], ["east", "west"]]));
}

#[tokio::test]
async fn the_replace_policy_retains_what_a_kept_deployment_has_made() {
    let lab = Lab::new();
    let retained = |zone: &str| format!("A {{Zone: {zone}}}, UpdateReplacePolicy: Retain");
    fail_and_keep(&lab, &[&retained("east"), "B {Note: refuse}"]).await;
    lab.deploy(&things(&[&retained("west")])).await.unwrap();
    assert_eq!(lab.ids(), ["thing-1", "thing-2"]);
}

#[tokio::test]
async fn a_rollback_that_fails_is_resumed_with_the_same_swap() {
    let lab = Lab::starting_from(&things(&["A {Size: 1}"])).await;
    fail_and_keep(&lab, &["A {Size: 2}", "B {Note: refuse}"]).await;
    lab.backend().troubles.insert("Update A", "refuse");
    lab.deploy(&things(&["A {Size: 2}", "B {Note: refuse}"])).await.unwrap_err();
    assert_eq!(lab.status(), Status::UpdateRollbackFailed);

    lab.deploy(&things(&["A {Size: 1}"])).await.unwrap();
    assert_eq!(lab.updates_of("Size"), json!([["1", "2"], ["2", "1"], ["2", "1"]]));
}

#[tokio::test]
async fn a_failed_update_with_a_new_id_is_undone_by_deleting_that() {
    let lab = Lab::starting_from(&things(&["A {Zone: east}"])).await;
    lab.deploy(&things(&["A {Zone: west, Note: fail}, UpdateReplacePolicy: Retain"])).await.unwrap_err();
    assert_eq!(lab.sent(), ["Update A thing-1", "Delete A thing-2"]);

    let resource = lab.store.resource("shop", "A").unwrap();
    assert_eq!(resource.physical_resource_id.unwrap(), "thing-1");
    assert_eq!(resource.resource_status, Status::UpdateComplete);
}

#[tokio::test]
async fn undoing_a_replacement_deletes_the_new_id_and_brings_back_the_old_data() {
    let lab = Lab::starting_from(&things(&["A {Zone: east}", "B {Peer: !GetAtt A.Arn}"])).await;
    lab.deploy(&things(&["A {Zone: west}", "B {Peer: !GetAtt A.Arn, Note: fail}"])).await.unwrap_err();
    assert_eq!(lab.backend().things["thing-2"]["Peer"], "arn:thing-1");
    assert_eq!(lab.sent(), ["Update A thing-1", "Update B thing-2", "Update B thing-2", "Delete A thing-3"]);
}

#[tokio::test]
async fn a_new_id_from_the_swapped_update_replaces_the_resource_too() {
    let lab = Lab::starting_from(&things(&["A {Zone: east}"])).await;
    lab.backend().things.clear();
    lab.deploy(&things(&["A {Zone: west, Note: refuse}"])).await.unwrap_err();
    assert_eq!(lab.sent(), ["Update A thing-1", "Update A thing-1", "Delete A thing-1"]);
    assert_eq!(lab.store.resource("shop", "A").unwrap().physical_resource_id.unwrap(), "thing-2");
}

#[tokio::test]
async fn a_replacement_in_a_refused_answer_is_named_as_left_behind() {
    let lab = Lab::starting_from(&things(&["A {Zone: east}"])).await;
    let error = lab.deploy(&things(&["A {Zone: west, Note: huge}"])).await.unwrap_err();
    assert_mentions(error, &["4096", "thing-2 may be left behind"]);
}

#[tokio::test]
async fn an_id_that_comes_back_after_a_failed_replacement_is_not_deleted() {
    let lab = Lab::starting_from(&things(&["A {Id: first}"])).await;
    fail_and_keep(&lab, &["A {Id: second, Note: fail}"]).await;
    lab.deploy(&things(&["A {Id: second}"])).await.unwrap();
    assert_eq!(lab.sent(), ["Update A first", "Update A first", "Delete A first"]);
}

#[tokio::test]
async fn a_return_to_the_replaced_id_is_rolled_back_in_place() {
    let lab = Lab::starting_from(&things(&["A {Id: first, Size: 1}"])).await;
    fail_and_keep(&lab, &["A {Id: second, Size: 2}", "B {Note: refuse}"]).await;
    lab.deploy(&things(&["A {Id: first, Size: 3}", "B {Note: refuse}"])).await.unwrap_err();
    assert_eq!(lab.ids(), ["first"]);
    assert_eq!(lab.backend().things["first"]["Size"], "1");
}

#[tokio::test]
async fn a_delete_fails_if_it_is_refused_is_silent_or_changes_the_id() {
    let lab = Lab::starting_from(&things(&["A {}"])).await;
    for (trouble, cause) in
        [("refuse", "no luck"), ("silent", "without uploading"), ("rename", "must not change")]
    {
        lab.backend().troubles.insert("Delete A", trouble);
        assert_mentions(lab.engine.delete("shop", &[]).await.unwrap_err(), &["DELETE_FAILED", cause]);
    }
    lab.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(lab.sent(), ["Delete A thing-1"; 4]);
}

#[tokio::test]
async fn a_function_that_cannot_start_leaves_nothing_to_undo_and_settles_nothing() {
    let lab = Lab::starting_from(&things(&["A {Size: 1}"])).await;
    let absent = Function::new(Handler::process(Bootstrap::new(lab.folder.path().join("absent"))));
    let broken = Engine::new(lab.store.clone(), [], Default::default()).with_custom("Custom::Thing", absent);
    for lines in [&["A {Size: 2}"][..], &["A {Size: 1}", "B {}"]] {
        let error = broken.deploy(&lab.shop(&things(lines))).await.unwrap_err();
        assert_mentions(error, &["UPDATE_ROLLBACK_COMPLETE", "absent"]);
        assert_eq!(lab.store.resources("shop").unwrap().len(), 1);
    }

    assert!(lab.killed_after(1, lab.deploy(&things(&["A {Size: 1}", "B {}"]))).await.is_none());
    assert_mentions(broken.delete("shop", &[]).await.unwrap_err(), &["stays in the stack"]);
    lab.engine.delete("shop", &[]).await.unwrap();
    assert_eq!(lab.ids(), [""; 0]);
}
