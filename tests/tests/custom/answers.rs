//! There is exactly one answer, within the limit on size, whatever the request and the handler do.

use std::fmt;

use cfn_handler::{Error, ErrorCode};
use cfn_tests::locker;
use hyper::Method;
use serde_json::json;

use crate::service::Mishap;
use crate::stack::{NOTHING_CREATED, Stack, assert_failed, assert_succeeded};

type Lockers = Stack<locker::ResourceModel>;

/// A cause that panics when it is turned into text.
#[derive(Debug)]
struct Unprintable;

impl fmt::Display for Unprintable {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("cannot be printed")
    }
}

impl std::error::Error for Unprintable {}

#[tokio::test]
async fn a_panic_is_answered_even_if_it_comes_from_an_error() {
    let stack = Lockers::new().await;
    stack.suffer("CREATE", Mishap::Panic);
    assert_failed(&stack.create(&json!({ "Size": 1 })).await, NOTHING_CREATED, "CREATE panicked");
    stack.suffer("CREATE", Mishap::Refuse(Error::internal("no").with_source(Unprintable)));
    assert_failed(&stack.create(&json!({ "Size": 1 })).await, NOTHING_CREATED, "panicked");
}

#[tokio::test]
async fn a_long_reason_is_cut_by_its_size_in_json() {
    let stack = Lockers::new().await;
    for piece in ["x", "\"", "\u{1}", "🗝"] {
        stack.suffer("CREATE", Mishap::Refuse(Error::internal(format!("so {}", piece.repeat(5000)))));
        let answer = stack.create(&json!({ "Size": 1 })).await;
        assert_failed(&answer, NOTHING_CREATED, &format!("{piece}... (CREATE named no resource"));
        assert!(answer.to_string().len() > 4080);
    }
}

#[tokio::test]
async fn data_over_4096_bytes_fails_with_the_id_and_the_cause() {
    let stack = Lockers::new().await;
    let create_with = async |length: usize| {
        stack.service.state().extras = json!({ "Status": { "Log": "x".repeat(length) } });
        stack.create(&json!({ "Size": 1 })).await
    };
    let room = 4096 - create_with(0).await.to_string().len();
    assert_succeeded(&create_with(room).await, "locker-2");
    assert_failed(&create_with(room + 1).await, "locker-3", "4097 bytes");

    let answer = stack.update("locker-1", &json!({ "Size": 1 }), &json!({ "Size": 2 })).await;
    assert_failed(&answer, "locker-1", "The largest is Status.Log");
    assert_eq!(stack.existing(), ["locker-1", "locker-2", "locker-3"]);
}

#[tokio::test]
async fn a_faulty_request_is_answered() {
    let stack = Lockers::new().await;
    let faults = [
        ("RequestType", json!("Read"), "`RequestType`"),
        ("RequestType", json!(null), "`RequestType`"),
        ("ResourceProperties", json!([1]), "not an object"),
        ("ResourceProperties", json!(null), "Size"),
        ("CfnHandlerContinuation", json!({ "version": "2" }), "later release"),
        ("CfnHandlerContinuation", json!({ "version": "1", "course": "{" }), "damaged"),
    ];
    for (key, value, reason) in faults {
        let mut request = stack.request("Create", &json!({ "Size": 1 }));
        request[key] = value;
        assert_failed(&stack.send(request).await, NOTHING_CREATED, reason);
    }
    assert!(stack.take_calls().is_empty());
}

#[tokio::test]
async fn properties_that_are_too_deep_fail_a_create_and_do_not_hold_up_a_delete() {
    let stack = Lockers::new().await;
    stack.create(&json!({ "Size": 1 })).await;
    let mut deep = json!({});
    for _ in 0..150 {
        deep = json!({ "Status": deep });
    }
    assert_failed(&stack.create(&deep).await, NOTHING_CREATED, "nested deeper");

    let mut request = stack.request("Delete", &deep);
    request["PhysicalResourceId"] = json!("locker-1");
    stack.router.handle(json!({ "Records": [{ "Sns": { "Message": request.to_string() } }] })).await;
    assert_succeeded(&stack.aws.only_answer(&request), "locker-1");
    assert!(stack.existing().is_empty());
}

#[tokio::test]
async fn the_response_url_and_write_only_values_are_masked_in_a_reason() {
    let stack = Lockers::new().await;
    let request = stack.request("Create", &json!({ "Size": 1, "Combination": "left-right" }));
    let message = format!("{} left-right", request["ResponseURL"].as_str().unwrap());
    stack.suffer("CREATE", Mishap::Refuse(Error::invalid_request(message)));
    assert_eq!(stack.send(request).await["Reason"], "InvalidRequest: **** ****");
}

#[tokio::test]
async fn the_put_is_repeated_after_a_passing_fault_but_the_work_is_not() {
    let stack = Lockers::new().await;
    stack.aws.refuse(Method::PUT, 503);
    stack.aws.refuse(Method::PUT, 500);
    stack.router.handle(stack.request("Create", &json!({ "Size": 1 }))).await;

    let puts = stack.aws.take(Method::PUT);
    assert_eq!(puts.len(), 3);
    assert!(puts.iter().all(|put| put.body() == puts[0].body()));
    assert_eq!(stack.existing(), ["locker-1"]);
}

#[tokio::test]
async fn a_put_that_is_refused_for_good_is_neither_repeated_nor_a_lambda_error() {
    let stack = Lockers::new().await;
    stack.aws.refuse(Method::PUT, 403);
    let response = stack.router.handle(stack.request("Create", &json!({ "Size": 1 }))).await;
    assert_succeeded(&response, "locker-1");
    assert_eq!(stack.aws.take(Method::PUT).len(), 1);
}

#[tokio::test]
async fn nothing_is_made_if_there_is_nowhere_to_answer() {
    let stack = Lockers::new().await;
    let mut request = stack.request("Create", &json!({ "Size": 1 }));
    request["ResponseURL"] = json!("...");
    let error = stack.router.handle(request).await;
    assert!(error["errorMessage"].as_str().unwrap().contains("return_custom_answer"), "{error}");
    assert!(stack.take_calls().is_empty());
}

#[tokio::test]
async fn behind_cdk_the_answer_is_returned_and_a_half_made_resource_is_deleted_at_once() {
    let stack = Lockers::new().await;
    let router = stack.router.clone().return_custom_answer(true);
    let request = stack.request("Create", &json!({ "Size": 1 }));
    let result = json!({ "PhysicalResourceId": "locker-1", "Data": { "Id": "locker-1" }, "NoEcho": false });
    assert_eq!(router.handle(request.clone()).await, result);

    stack.suffer("CREATE", Mishap::FailHalfWay(ErrorCode::AccessDenied));
    assert_eq!(router.handle(request).await["errorMessage"], "AccessDenied: the door fell off");
    assert_eq!(stack.existing(), ["locker-1"]);
    assert!(stack.aws.take(Method::PUT).is_empty());
}
