//! A Delete removes what the physical id names, and nothing else.

use cfn_handler::ErrorCode;
use cfn_tests::{locker, shelf, slot};
use serde_json::{Value, json};

use crate::service::Mishap;
use crate::stack::{NOTHING_CREATED, Stack, assert_failed, assert_succeeded};

type Shelves = Stack<shelf::ResourceModel>;

const INVENTED: &str = "my-gym-Thing-1A2B3C4D5E6F";

fn pantry() -> Value {
    json!({ "Name": "pantry", "Capacity": 1 })
}

/// A stack beside a pantry that is somebody else's.
async fn beside_a_pantry() -> Shelves {
    let stack = Shelves::new().await;
    stack.service.state().resources.insert("pantry".into(), pantry());
    stack
}

#[tokio::test]
async fn the_identifier_comes_from_the_id_and_never_from_the_properties() {
    let stack = Stack::<locker::ResourceModel>::new().await;
    let properties = json!({ "Id": "locker-7", "Alias": "somebody's", "Size": 2 });
    assert_succeeded(&stack.delete("locker-1", &properties).await, "locker-1");
    assert_eq!(stack.take_calls(), [("DELETE", json!({ "Id": "locker-1", "Size": 2 }))]);
}

#[tokio::test]
async fn the_rollback_of_a_failed_create_deletes_what_was_half_made() {
    let stack = Shelves::new().await;
    stack.suffer("CREATE", Mishap::FailHalfWay(ErrorCode::AccessDenied));
    assert_failed(&stack.create(&pantry()).await, "pantry", "AccessDenied: the door fell off");
    assert_succeeded(&stack.delete("pantry", &pantry()).await, "pantry");
    assert!(stack.existing().is_empty());
}

#[tokio::test]
async fn a_panic_after_in_progress_still_names_the_resource() {
    let stack = Shelves::new().await;
    stack.suffer("CREATE", Mishap::Announce);
    stack.suffer("CREATE", Mishap::Panic);
    assert_failed(&stack.create(&pantry()).await, "pantry", "the service fell over");
}

#[tokio::test]
async fn a_failed_read_after_create_still_names_the_resource() {
    let stack = Shelves::new().await;
    stack.refuse("READ", ErrorCode::AccessDenied);
    assert_failed(&stack.create(&pantry()).await, "pantry", "AccessDenied");
}

#[tokio::test]
async fn the_rollback_after_already_exists_deletes_nothing() {
    for is_announced in [false, true] {
        let stack = beside_a_pantry().await;
        if is_announced {
            stack.suffer("CREATE", Mishap::Announce);
        }
        assert_failed(&stack.create(&pantry()).await, NOTHING_CREATED, "AlreadyExists");
        stack.take_calls();
        assert_succeeded(&stack.delete(NOTHING_CREATED, &pantry()).await, NOTHING_CREATED);
        assert!(stack.take_calls().is_empty());
    }
}

#[tokio::test]
async fn a_retry_that_meets_its_own_half_made_resource_still_names_it() {
    let stack = Shelves::new().await;
    stack.suffer("CREATE", Mishap::FailHalfWay(ErrorCode::Throttling));
    assert_failed(&stack.create(&pantry()).await, "pantry", "AlreadyExists");
}

#[tokio::test]
async fn invalid_input_reaches_no_function_and_nor_does_its_rollback() {
    let stack = beside_a_pantry().await;
    let invalid = json!({ "Name": "pantry", "Capacity": "many" });
    let answer = stack.create(&invalid).await;
    assert_failed(&answer, NOTHING_CREATED, "InvalidRequest: The properties do not fit");
    assert!(!answer["Reason"].as_str().unwrap().contains("left behind"));
    assert_succeeded(&stack.delete(NOTHING_CREATED, &invalid).await, NOTHING_CREATED);
    assert!(stack.take_calls().is_empty());
}

#[tokio::test]
async fn a_create_that_fails_without_naming_anything_says_what_may_be_left() {
    let stack = beside_a_pantry().await;
    stack.suffer("CREATE", Mishap::Panic);
    assert_failed(&stack.create(&pantry()).await, NOTHING_CREATED, "any that it made is left behind");
}

#[tokio::test]
async fn a_delete_that_overtakes_its_create_is_harmless() {
    let stack = beside_a_pantry().await;
    assert_succeeded(&stack.delete(INVENTED, &pantry()).await, INVENTED);
    assert_eq!(stack.take_calls(), [("READ", json!({ "Name": INVENTED }))]);
    assert_eq!(stack.existing(), ["pantry"]);
}

#[tokio::test]
async fn a_doubtful_id_that_the_service_calls_invalid_deletes_nothing_and_says_so() {
    let log_stream = "2026/01/01/[$LATEST]abc";
    for (id, refusing) in
        [(INVENTED, &["READ", "DELETE"][..]), (log_stream, &["READ", "DELETE"]), (log_stream, &["DELETE"])]
    {
        let stack = Shelves::with_actions(refusing).await;
        for action in refusing {
            stack.refuse(action, ErrorCode::InvalidRequest);
        }
        let answer = stack.delete(id, &pantry()).await;
        assert_succeeded(&answer, id);
        assert!(answer["Reason"].as_str().unwrap().starts_with("Nothing was deleted"), "{answer}");
        assert_eq!(stack.take_calls().pop(), Some(("DELETE", json!({ "Name": id }))));
    }
}

#[tokio::test]
async fn an_invented_id_that_the_schema_rules_out_reaches_no_function() {
    let stack = beside_a_pantry().await;
    let too_long = format!("my-gym-Thing-{}", "A".repeat(60));
    assert_succeeded(&stack.delete(&too_long, &pantry()).await, &too_long);
    assert!(stack.take_calls().is_empty());
}

#[tokio::test]
async fn a_real_id_that_looks_invented_is_deleted_and_never_written_off() {
    let stack = Shelves::new().await;
    let properties = json!({ "Name": INVENTED, "Capacity": 1 });
    assert_succeeded(&stack.create(&properties).await, INVENTED);

    stack.refuse("READ", ErrorCode::AccessDenied);
    assert_failed(&stack.delete(INVENTED, &properties).await, INVENTED, "AccessDenied");
    stack.refuse("DELETE", ErrorCode::InvalidRequest);
    assert_failed(&stack.delete(INVENTED, &properties).await, INVENTED, "InvalidRequest");
    stack.refuse("READ", ErrorCode::InvalidRequest);
    assert_succeeded(&stack.delete(INVENTED, &properties).await, INVENTED);
    assert!(stack.existing().is_empty());
}

#[tokio::test]
async fn an_id_that_is_no_identifier_deletes_nothing_and_says_so() {
    let stack = Stack::<slot::ResourceModel>::new().await;
    let properties = json!({ "Room": "hall", "Shelf": "top", "Position": 3 });
    for id in [INVENTED, "hall|top", "hall|top|three", "hall||3", "hall|top|3|4", "2026/01/01/[$LATEST]abc"] {
        let answer = stack.delete(id, &properties).await;
        assert_succeeded(&answer, id);
        assert!(answer["Reason"].as_str().unwrap().starts_with("Nothing was deleted"), "{id}");
    }
    assert!(stack.take_calls().is_empty());
}

#[tokio::test]
async fn only_not_found_counts_as_deleted() {
    let stack = beside_a_pantry().await;
    assert_succeeded(&stack.delete("attic", &pantry()).await, "attic");
    stack.refuse("DELETE", ErrorCode::AccessDenied);
    assert_failed(&stack.delete("pantry", &pantry()).await, "pantry", "AccessDenied");

    let later = "cfn-handler:v2:pantry";
    assert_failed(&stack.delete(later, &pantry()).await, later, "later release");
}
