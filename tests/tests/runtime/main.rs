//! The runtime: the router with JSON in and out, and a real bootstrap with a loopback CloudWatch.

mod blocking;
mod callbacks;
mod cloudwatch;
mod conveniences;
mod delivery;
mod failures;
mod hooks;
mod http;
mod long_calls;
mod mutations;
mod process;
mod releases;
mod routing;
mod scripted;
mod sdk;
mod secrets;
mod shutdown;
mod steps;
mod unreadable;
mod upgrade;

use std::sync::LazyLock;

use cfn_handler::{
    CreateRequest, DeleteRequest, ListRequest, Page, ProgressEvent, ReadRequest, Router, UpdateRequest,
};
use cfn_tests::shelf::{Identifier, ResourceModel};
use serde_json::{Value, json};

/// A request from the folder `requests`.
fn sample(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("requests/{name}.json")).unwrap()).unwrap()
}

/// The sample CREATE, with some of its properties replaced.
fn create_with(properties: Value) -> Value {
    let mut request = sample("create");
    for (key, value) in properties.as_object().unwrap() {
        request["requestData"]["resourceProperties"][key] = value.clone();
    }
    request
}

fn published_schema(name: &str) -> jsonschema::Validator {
    let text = std::fs::read(format!("../docs/schemas/{name}.json")).unwrap();
    let schema = serde_json::from_slice(&text).unwrap();
    jsonschema::draft7::new(&schema).unwrap()
}

/// Asserts that a response fits the published schema. Every response of every test passes through here.
#[track_caller]
fn valid(response: Value) -> Value {
    static SCHEMA: LazyLock<jsonschema::Validator> = LazyLock::new(|| published_schema("progress-event"));
    assert!(SCHEMA.is_valid(&response), "not a ProgressEvent: {response}");
    response
}

async fn answer(router: &Router<ResourceModel>, request: Value) -> Value {
    valid(router.handle(request).await)
}

/// The request that follows an IN_PROGRESS, with everything stringified that the service might stringify.
fn called_back(mut request: Value, response: &Value) -> Value {
    request["callbackContext"] = response["callbackContext"].clone();
    request["requestData"]["resourceProperties"] = response["resourceModel"].clone();
    cfn_schema::stringify(&mut request);
    request
}

/// Follows an operation to its end.
async fn follow(router: &Router<ResourceModel>, mut request: Value) -> Vec<Value> {
    let mut responses = Vec::new();
    while responses.last().is_none_or(|response: &Value| response["status"] == "IN_PROGRESS") {
        let response = answer(router, request.clone()).await;
        request = called_back(request, &response);
        responses.push(response);
        assert!(responses.len() < 50);
    }
    responses
}

#[track_caller]
fn assert_failed(response: &Value, code: &str, reason: &str) {
    assert_eq!((&response["status"], &response["errorCode"]), (&json!("FAILED"), &json!(code)), "{response}");
    assert!(response["message"].as_str().unwrap().contains(reason), "{response}");
}

/// Handlers that return what they are sent. LIST returns its token as a name, and its page size in the next
/// token.
fn echo_router() -> Router<ResourceModel> {
    Router::new()
        .create(|request: CreateRequest<_>| async { Ok(ProgressEvent::success(request.into_desired())) })
        .read(|request: ReadRequest<ResourceModel>| async move {
            Ok(ProgressEvent::success(request.model().clone()))
        })
        .update(|request: UpdateRequest<_>| async { Ok(ProgressEvent::success(request.into_desired())) })
        .delete(|_: DeleteRequest<_>| async { Ok(ProgressEvent::success(())) })
        .list(|request: ListRequest<_>| async move {
            let page = Page::new([Identifier { name: request.next_token().unwrap_or("first").into() }]);
            let next_token = request.max_results().map(|size| format!("after-{size}"));
            Ok(ProgressEvent::success(page.with_next_token(next_token)))
        })
}
