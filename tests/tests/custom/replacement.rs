//! A change of what UPDATE cannot change makes a new resource, and the rollback of a failed one makes none.

use cfn_handler::ErrorCode;
use cfn_tests::{locker, shelf};
use serde_json::{Value, json};

use crate::service::Mishap;
use crate::stack::{NOTHING_CREATED, Stack, assert_failed, assert_succeeded};

type Lockers = Stack<locker::ResourceModel>;

/// A stack that has `locker-1`, in a service that chooses a zone if it is given none.
async fn with_locker(properties: &Value) -> Lockers {
    let stack = Lockers::new().await;
    stack.service.state().extras = json!({ "Zone": "north" });
    assert_succeeded(&stack.create(properties).await, "locker-1");
    stack.take_calls();
    stack
}

/// Old and new properties that differ in a create-only value which READ shows.
fn visible_changes() -> Vec<(Value, Value)> {
    let door = |side: &str, colour: &str| json!({ "Size": 1, "Doors": [{ "Side": side, "Colour": colour }] });
    vec![
        (json!({ "Size": 1 }), json!({ "Size": 2 })),
        (json!({ "Size": 1, "Label": "a" }), json!({ "Size": 2, "Label": "b" })),
        (json!({ "Size": 1 }), json!({ "Size": 1, "Zone": "south" })),
        (json!({ "Size": 1, "Zone": "south" }), json!({ "Size": 1 })),
        (json!({ "Size": 1 }), json!({ "Size": 2, "Zone": "north" })),
        (json!({ "Size": 1 }), json!({ "Size": 2, "Combination": "left-right" })),
        (door("left", "red"), door("right", "blue")),
        (json!({ "Size": 1 }), door("left", "red")),
        (door("left", "red"), json!({ "Size": 1 })),
    ]
}

#[tokio::test]
async fn a_create_only_change_makes_a_new_resource_and_leaves_the_old_to_the_clean_up() {
    for (old, new) in visible_changes() {
        let stack = with_locker(&old).await;
        assert_succeeded(&stack.update("locker-1", &old, &new).await, "locker-2");
        assert_eq!(stack.take_actions(), ["READ", "CREATE", "READ"], "{new}");
        stack.delete("locker-1", &old).await;
        assert_eq!(stack.existing(), ["locker-2"]);
    }
}

#[tokio::test]
async fn the_rollback_of_a_failed_replacement_creates_nothing_even_in_another_process() {
    for (old, new) in visible_changes() {
        let mut stack = with_locker(&old).await;
        let before = stack.service.state().resources.clone();
        stack.refuse("CREATE", ErrorCode::ServiceLimitExceeded);
        assert_failed(&stack.update("locker-1", &old, &new).await, "locker-1", "ServiceLimitExceeded");

        stack.cold_start();
        let answer = stack.update("locker-1", &new, &old).await;
        assert_succeeded(&answer, "locker-1");
        assert_eq!(answer["Data"]["Id"], "locker-1");
        assert_eq!(stack.service.state().resources, before, "{new}");
    }
}

#[tokio::test]
async fn a_write_only_change_replaces_and_the_process_remembers_if_that_failed() {
    let old = json!({ "Size": 1, "Combination": "left-right" });
    let new = json!({ "Size": 1, "Combination": "right-left" });
    let stack = with_locker(&old).await;
    stack.refuse("CREATE", ErrorCode::AccessDenied);
    assert_failed(&stack.update("locker-1", &old, &new).await, "locker-1", "AccessDenied");
    assert_succeeded(&stack.update("locker-1", &new, &old).await, "locker-1");
    assert_succeeded(&stack.update("locker-1", &old, &new).await, "locker-2");
}

#[tokio::test]
async fn the_rollback_of_an_invalid_write_only_change_needs_no_memory() {
    let old = json!({ "Size": 1, "Combination": "left-right" });
    let new = json!({ "Size": 1, "Combination": "short" });
    let mut stack = with_locker(&old).await;
    assert_failed(&stack.update("locker-1", &old, &new).await, "locker-1", "/Combination");
    assert!(stack.take_calls().is_empty());
    assert_eq!(stack.update("locker-1", &new, &old).await["Reason"], Value::Null);

    stack.cold_start();
    let answer = stack.update("locker-1", &new, &old).await;
    assert_succeeded(&answer, "locker-1");
    assert!(answer["Reason"].as_str().unwrap().contains("was taken for the rollback"), "{answer}");
}

#[tokio::test]
async fn spelling_out_a_value_that_the_resource_has_only_updates_the_rest() {
    let old = json!({ "Size": 1, "Label": "a" });
    let new = json!({ "Size": 1, "Label": "b", "Zone": "north" });
    let stack = with_locker(&old).await;
    assert_succeeded(&stack.update("locker-1", &old, &new).await, "locker-1");
    let (action, model) = &stack.take_calls()[1];
    assert_eq!(*action, "UPDATE");
    assert_eq!(model["previous"], json!({ "Id": "locker-1", "Size": 1, "Label": "a", "Zone": "north" }));
}

#[tokio::test]
async fn nothing_is_created_if_read_cannot_say_how_the_resource_is() {
    let stack = with_locker(&json!({ "Size": 1 })).await;
    stack.refuse("READ", ErrorCode::AccessDenied);
    let answer = stack.update("locker-1", &json!({ "Size": 1 }), &json!({ "Size": 2 })).await;
    assert_failed(&answer, "locker-1", "AccessDenied");
    assert_eq!(stack.take_actions(), ["READ"]);
}

#[tokio::test]
async fn a_resource_that_is_gone_or_was_never_made_is_created() {
    for id in ["locker-9", NOTHING_CREATED] {
        let stack = Lockers::new().await;
        assert_succeeded(&stack.update(id, &json!({ "Size": 1 }), &json!({ "Size": 2 })).await, "locker-1");
    }
}

#[tokio::test]
async fn a_half_made_replacement_is_deleted_or_else_named() {
    let old = json!({ "Size": 1 });
    let new = json!({ "Size": 2 });
    let stack = with_locker(&old).await;
    stack.suffer("CREATE", Mishap::FailHalfWay(ErrorCode::AccessDenied));
    let answer = stack.update("locker-1", &old, &new).await;
    assert_eq!(answer["Reason"], "AccessDenied: the door fell off");
    assert_eq!(stack.existing(), ["locker-1"]);

    stack.suffer("CREATE", Mishap::FailHalfWay(ErrorCode::AccessDenied));
    stack.suffer("DELETE", Mishap::Panic);
    let answer = stack.update("locker-1", &old, &new).await;
    assert_failed(&answer, "locker-1", "the door fell off (The new resource locker-3 may be left behind");
}

#[tokio::test]
async fn a_replacement_that_has_the_old_identifier_fails_and_deletes_nothing() {
    let old = json!({ "Size": 1 });
    let stack = with_locker(&old).await;
    stack.service.state().extras = json!({ "Id": "locker-1" });
    stack.suffer("CREATE", Mishap::Announce);
    stack.refuse("CREATE", ErrorCode::AccessDenied);
    assert_failed(&stack.update("locker-1", &old, &json!({ "Size": 2 })).await, "locker-1", "AccessDenied");
    assert_eq!(stack.existing(), ["locker-1"]);

    // Without READ, nothing says that the old locker is gone.
    let stack = Lockers::with_actions(&[]).await;
    stack.service.state().extras = json!({ "Id": "locker-1" });
    let answer = stack.update("locker-1", &old, &json!({ "Size": 2 })).await;
    assert_failed(&answer, "locker-1", "the identifier of the old one");
    assert_eq!(stack.existing(), ["locker-1"]);
}

#[tokio::test]
async fn a_rollback_makes_a_resource_again_that_is_gone() {
    let named = |name: &str| json!({ "Name": name, "Capacity": 1 });
    let stack = Stack::<shelf::ResourceModel>::new().await;
    assert_succeeded(&stack.update("pantry", &named("attic"), &named("pantry")).await, "pantry");
    assert_eq!(stack.existing(), ["pantry"]);
}

#[tokio::test]
async fn the_process_remembers_a_change_that_failed_before_its_create() {
    let old = json!({ "Size": 1, "Combination": "left-right" });
    let new = json!({ "Size": 1, "Combination": "right-left" });
    let stack = with_locker(&old).await;
    stack.refuse("READ", ErrorCode::AccessDenied);
    assert_failed(&stack.update("locker-1", &old, &new).await, "locker-1", "AccessDenied");
    assert_succeeded(&stack.update("locker-1", &new, &old).await, "locker-1");
    assert_succeeded(&stack.update("locker-1", &old, &new).await, "locker-2");
}

#[tokio::test]
async fn a_failed_removal_of_a_value_that_the_service_respells_is_undone_in_place() {
    let old = json!({ "Size": 1, "Zone": "South" });
    let new = json!({ "Size": 1 });
    let stack = with_locker(&old).await;
    stack.service.state().resources.get_mut("locker-1").unwrap()["Zone"] = json!("south");
    stack.refuse("READ", ErrorCode::AccessDenied);
    assert_failed(&stack.update("locker-1", &old, &new).await, "locker-1", "AccessDenied");
    assert_succeeded(&stack.update("locker-1", &new, &old).await, "locker-1");
}

#[tokio::test]
async fn the_rollback_of_spelling_out_a_value_keeps_the_resource() {
    let old = json!({ "Size": 1 });
    let new = json!({ "Size": 1, "Zone": "north" });
    let stack = with_locker(&old).await;
    assert_succeeded(&stack.update("locker-1", &old, &new).await, "locker-1");
    assert_succeeded(&stack.update("locker-1", &new, &old).await, "locker-1");
}

#[tokio::test]
async fn a_second_try_replaces_in_the_process_that_had_only_the_rollback() {
    let old = json!({ "Size": 1 });
    let new = json!({ "Size": 1, "Zone": "south" });
    let stack = with_locker(&old).await;
    assert_succeeded(&stack.update("locker-1", &new, &old).await, "locker-1");
    assert_succeeded(&stack.update("locker-1", &old, &new).await, "locker-2");
}

#[tokio::test]
async fn a_replacement_under_a_name_that_is_taken_leaves_both_resources() {
    let named = |name: &str| json!({ "Name": name, "Capacity": 1 });
    for actions in [&["READ", "UPDATE"][..], &[]] {
        let mut stack = Stack::<shelf::ResourceModel>::with_actions(actions).await;
        stack.create(&named("attic")).await;
        stack.create(&named("pantry")).await;

        assert_failed(
            &stack.update("pantry", &named("pantry"), &named("attic")).await,
            "pantry",
            "AlreadyExists",
        );
        stack.cold_start();
        assert_succeeded(&stack.update("pantry", &named("attic"), &named("pantry")).await, "pantry");
        assert_eq!(stack.existing(), ["attic", "pantry"]);
    }
}

#[tokio::test]
async fn without_update_every_change_replaces_but_not_under_the_same_name() {
    let lockers = Lockers::with_actions(&["READ"]).await;
    let old = json!({ "Size": 1, "Label": "a" });
    lockers.create(&old).await;
    let same = json!({ "Size": 1, "Label": "a", "ServiceTimeout": 60 });
    assert_succeeded(&lockers.update("locker-1", &old, &same).await, "locker-1");
    let relabelled = json!({ "Size": 1, "Label": "b" });
    assert_succeeded(&lockers.update("locker-1", &same, &relabelled).await, "locker-2");

    let mut shelves = Stack::<shelf::ResourceModel>::with_actions(&["READ"]).await;
    let small = json!({ "Name": "pantry", "Capacity": 1 });
    let large = json!({ "Name": "pantry", "Capacity": 2 });
    shelves.create(&small).await;
    shelves.take_calls();
    assert_failed(&shelves.update("pantry", &small, &large).await, "pantry", "Give it another name");
    shelves.cold_start();
    assert_succeeded(&shelves.update("pantry", &large, &small).await, "pantry");
    assert!(!shelves.take_actions().contains(&"CREATE"));
}

#[tokio::test]
async fn not_updatable_replaces_only_for_a_conditionally_create_only_property() {
    let old = json!({ "Size": 1, "Tier": "wood" });
    let new = json!({ "Size": 1, "Tier": "steel" });
    let mut stack = with_locker(&old).await;
    stack.refuse("UPDATE", ErrorCode::NotUpdatable);
    let relabelled = json!({ "Size": 1, "Tier": "wood", "Label": "a" });
    assert_failed(&stack.update("locker-1", &old, &relabelled).await, "locker-1", "NotUpdatable");

    stack.refuse("UPDATE", ErrorCode::NotUpdatable);
    stack.refuse("CREATE", ErrorCode::AccessDenied);
    assert_failed(&stack.update("locker-1", &old, &new).await, "locker-1", "AccessDenied");
    stack.cold_start();
    stack.refuse("UPDATE", ErrorCode::NotUpdatable);
    assert_succeeded(&stack.update("locker-1", &new, &old).await, "locker-1");

    stack.refuse("UPDATE", ErrorCode::NotUpdatable);
    assert_succeeded(&stack.update("locker-1", &old, &new).await, "locker-2");
}
