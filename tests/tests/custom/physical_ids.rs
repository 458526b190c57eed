//! The physical id is a stored format: each identifier is written one way, and read back whole.

use cfn_handler::Resource;
use cfn_tests::{locker, slot};
use serde_json::{Value, json};

use crate::stack::{NOTHING_CREATED, Stack, assert_failed, assert_succeeded};

/// Creates a resource that has this identifier, and deletes it by the id alone. Returns the id.
async fn round_trip<M: Resource>(stack: &Stack<M>, identifier: &Value, properties: &Value) -> String {
    stack.service.state().extras = identifier.clone();
    let id = stack.create(properties).await["PhysicalResourceId"].as_str().unwrap().to_owned();
    stack.take_calls();
    assert_succeeded(&stack.delete(&id, &json!({})).await, &id);
    assert_eq!(stack.take_calls(), [("DELETE", identifier.clone())], "{id}");
    id
}

#[tokio::test]
async fn the_stored_ids_of_version_1_are_written_and_read() {
    let samples = std::fs::read("stored/custom-physical-ids-v1.json").unwrap();
    let samples: Value = serde_json::from_slice(&samples).unwrap();
    assert_eq!(samples["nothingCreated"], NOTHING_CREATED);

    let lockers = Stack::<locker::ResourceModel>::new().await;
    for sample in samples["locker"].as_array().unwrap() {
        assert_eq!(round_trip(&lockers, &sample["identifier"], &json!({ "Size": 1 })).await, sample["id"]);
    }
    let slots = Stack::<slot::ResourceModel>::new().await;
    for sample in samples["slot"].as_array().unwrap() {
        assert_eq!(round_trip(&slots, &sample["identifier"], &sample["identifier"]).await, sample["id"]);
    }
}

#[tokio::test]
async fn any_identifier_comes_back_and_displays_as_ever_unless_it_has_a_bar() {
    const PIECES: [&str; 7] = ["a", "|", "\\", "é", "\"", "cfn-handler:", "7"];
    let mut random = fastrand::Rng::with_seed(12);
    let stack = Stack::<slot::ResourceModel>::new().await;
    for _ in 0..200 {
        let mut text = || (0..random.usize(1..4)).map(|_| random.choice(PIECES).unwrap()).collect::<String>();
        let room = text();
        let shelf = text();
        let identifier = json!({ "Room": room, "Shelf": shelf, "Position": random.i64(..) });

        let id = round_trip(&stack, &identifier, &identifier).await;
        if !(room.contains('|') || shelf.contains('|') || room.starts_with("cfn-handler:")) {
            let model = slot::ResourceModel::from_properties(identifier).unwrap();
            assert_eq!(id, model.identifier().unwrap().to_string());
        }
    }
}

#[tokio::test]
async fn an_update_repeats_the_id_as_it_was_spelled() {
    let stack = Stack::<slot::ResourceModel>::new().await;
    let old = json!({ "Room": "hall", "Shelf": "top", "Position": 3 });
    let new = json!({ "Room": "hall", "Shelf": "top", "Position": "03", "Label": "a" });
    stack.create(&old).await;
    assert_succeeded(&stack.update("hall|top|03", &old, &new).await, "hall|top|03");
}

#[tokio::test]
async fn a_resource_whose_id_is_too_long_is_deleted_again() {
    let stack = Stack::<locker::ResourceModel>::new().await;
    let longest = "x".repeat(1024);
    stack.service.state().extras = json!({ "Id": longest });
    assert_succeeded(&stack.create(&json!({ "Size": 1 })).await, &longest);

    stack.service.state().extras = json!({ "Id": "y".repeat(1025) });
    assert_failed(&stack.create(&json!({ "Size": 1 })).await, NOTHING_CREATED, "1024 bytes");
    assert_eq!(stack.existing(), [longest]);
}
