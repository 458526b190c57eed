//! Requests that go well, and what a handler sees of them.

use cfn_handler::{CreateRequest, ErrorCode, ProgressEvent, Router};
use cfn_tests::{locker, shelf};
use serde_json::json;

use crate::service::Mishap;
use crate::stack::{Stack, assert_failed, assert_succeeded};

type Lockers = Stack<locker::ResourceModel>;

#[tokio::test]
async fn false_is_false_and_cloudformations_own_properties_are_dropped() {
    let stack = Lockers::new().await;
    let answer = stack.create(&json!({ "Size": 2, "Locked": false, "ServiceTimeout": 60 })).await;
    assert_succeeded(&answer, "locker-1");
    assert_eq!(stack.take_calls()[0], ("CREATE", json!({ "Size": 2, "Locked": false })));
}

#[tokio::test]
async fn an_update_keeps_the_id_and_a_delete_removes_the_resource() {
    let stack = Lockers::new().await;
    let old = json!({ "Size": 2, "Label": "a" });
    let new = json!({ "Size": 2, "Label": "b" });
    stack.create(&old).await;
    stack.take_calls();

    assert_succeeded(&stack.update("locker-1", &old, &new).await, "locker-1");
    let previous = json!({ "Id": "locker-1", "Size": 2, "Label": "a" });
    let update = json!({ "Id": "locker-1", "Size": 2, "Label": "b", "previous": previous });
    assert_eq!(stack.take_calls(), [("UPDATE", update), ("READ", json!({ "Id": "locker-1" }))]);

    assert_succeeded(&stack.delete("locker-1", &new).await, "locker-1");
    assert!(stack.existing().is_empty());
}

#[tokio::test]
async fn a_failed_update_keeps_the_id_and_its_rollback_takes_the_refused_properties() {
    let stack = Lockers::new().await;
    let good = json!({ "Size": 2, "Locked": true });
    let bad = json!({ "Size": 2, "Locked": "perhaps", "Typo": 1 });
    stack.create(&good).await;

    assert_failed(&stack.update("locker-1", &good, &bad).await, "locker-1", "/Locked");
    assert_succeeded(&stack.update("locker-1", &bad, &good).await, "locker-1");
    assert_eq!(stack.existing(), ["locker-1"]);
}

#[tokio::test]
async fn data_has_the_read_only_values_flattened_with_dots() {
    let stack = Lockers::new().await;
    let status = json!({
        "Open": false,
        "Lock": { "Serial": 7, "Codes": ["a", 1], "Unset": null },
        "Visits": [{ "Day": "mon" }, { "Day": "tue" }],
    });
    stack.service.state().extras =
        json!({ "Status": status, "Doors": [{ "Side": "left", "Serial": "d-1" }] });

    let answer = stack.create(&json!({ "Size": 2, "Label": "no attribute" })).await;
    let data = json!({
        "Id": "locker-1",
        "Doors.0.Serial": "d-1",
        "Status.Open": "false",
        "Status.Lock.Serial": "7",
        "Status.Lock.Codes": ["a", "1"],
        "Status.Visits.0.Day": "mon",
        "Status.Visits.1.Day": "tue",
    });
    assert_eq!(answer["Data"], data);
    assert_eq!(answer["NoEcho"], false);
}

#[tokio::test]
async fn an_attribute_that_is_a_secret_sets_no_echo() {
    let stack = Lockers::new().await;
    stack.service.state().extras = json!({ "Status": { "Codes": ["left-right-left"] } });
    let answer = stack.create(&json!({ "Size": 2, "Combination": "left-right-left" })).await;
    assert_eq!(answer["NoEcho"], true);
}

#[tokio::test]
async fn a_request_may_come_through_sns() {
    let stack = Lockers::new().await;
    let request = stack.request("Create", &json!({ "Size": 2 }));
    stack.router.handle(json!({ "Records": [{ "Sns": { "Message": request.to_string() } }] })).await;
    assert_succeeded(&stack.aws.only_answer(&request), "locker-1");
}

#[tokio::test]
async fn the_registrys_request_is_not_taken_from_sns() {
    let stack = Lockers::new().await;
    let request = json!({ "action": "CREATE", "requestData": { "resourceProperties": { "Size": 2 } } });
    let event =
        stack.router.handle(json!({ "Records": [{ "Sns": { "Message": request.to_string() } }] })).await;
    assert_eq!(event["status"], "FAILED");
    assert_eq!(stack.router.handle(request).await["status"], "SUCCESS");
}

#[tokio::test]
async fn the_account_the_region_and_the_token_come_from_the_request() {
    let mut stack = Stack::<shelf::ResourceModel>::new().await;
    stack.router = Router::new().create(async |request: CreateRequest<shelf::ResourceModel>| {
        let mut model = request.desired().clone();
        let names = [request.stack_name(), request.logical_resource_id()].map(Option::unwrap);
        let token = request.client_request_token();
        model.arn = Some(format!("{} {} {token} {names:?}", request.region(), request.account_id()));
        Ok(ProgressEvent::success(model))
    });
    let answer = stack.create(&json!({ "Name": "pantry", "Capacity": 1 })).await;
    assert_eq!(answer["Data"]["Arn"], r#"eu-west-1 111122223333 request-1 ["my-gym", "Thing"]"#);
}

#[tokio::test]
async fn in_progress_is_followed_and_a_retriable_failure_is_tried_again() {
    let stack = Lockers::new().await;
    stack.suffer("CREATE", Mishap::Announce);
    stack.refuse("CREATE", ErrorCode::Throttling);

    assert_succeeded(&stack.create(&json!({ "Size": 2 })).await, "locker-1");
    let calls = stack.take_calls();
    let called_back = ("CREATE", json!({ "Id": "locker-1", "Size": 2 }));
    assert_eq!(calls[1..3], [called_back.clone(), called_back]);
}
