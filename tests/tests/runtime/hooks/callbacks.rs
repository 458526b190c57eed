//! Functions that ask to be called again.

use std::time::Duration;

use cfn_handler::Result;
use cfn_handler::hook::Verdict;
use cfn_tests::guard::aws_sqs_queue::ResourceModel as Queue;
use cfn_tests::guard::{Hook, Request};
use serde_json::{Value, json};

use super::{QUEUE, assert_passed, assert_refused, create, request};

/// Wants as many calls as the queue has seconds of delay, and then refuses a queue with a name.
async fn patient(request: Request<Queue, i64>) -> Result<Verdict<i64>> {
    let calls = request.state().unwrap_or(&0) + 1;
    let wanted = *request.target().delay_seconds.required()?;
    assert!(
        calls <= wanted && calls == i64::from(request.attempt()),
        "a function has run again after its pass"
    );
    if calls < wanted {
        return Ok(Verdict::again(calls).after(Duration::from_millis(1500)));
    }
    let name = &request.target().queue_name;
    Ok(name.get()?.map(|_| name.finding(format!("found in call {calls}"))).into_iter().collect())
}

fn called_back(mut request: Value, invocation: u32, context: &Value) -> Value {
    request["requestContext"] = json!({ "invocation": invocation, "callbackContext": context });
    cfn_schema::stringify(&mut request["requestContext"]);
    request
}

/// Each response, with a new hook for each call.
async fn follow(mut request: Value) -> Vec<Value> {
    let mut responses = Vec::new();
    for invocation in 2..10 {
        let response = Hook::new().resource(patient).handle(request.clone()).await;
        request = called_back(request, invocation, &response["callbackContext"]);
        let has_ended = response["hookStatus"] != "IN_PROGRESS";
        responses.push(response);
        if has_ended {
            break;
        }
    }
    responses
}

#[tokio::test]
async fn each_resource_of_a_template_keeps_its_own_state() {
    let queue = |properties| json!({ "Type": QUEUE, "Properties": properties });
    let resources = json!({
        "A": queue(json!({ "DelaySeconds": 1 })),
        "B": queue(json!({ "DelaySeconds": 3, "QueueName": "b" })),
        "C": queue(json!({ "DelaySeconds": 2 })),
    });
    let template = json!({ "Resources": resources }).to_string();
    let responses = follow(request("CREATE", "STACK", json!({ "template": template }))).await;

    let [first, _, last] = &responses[..] else { panic!("{responses:?}") };
    assert_eq!((&first["callbackDelaySeconds"], first.get("errorCode")), (&json!(2), None));
    assert_refused(last, "NonCompliant", "B (AWS::SQS::Queue, line 1): /QueueName: found in call 3");
}

#[tokio::test]
async fn a_context_of_version_1_is_written_and_continued() {
    let stored: Value = serde_json::from_str(include_str!("../../../stored/hook-callback-v1.json")).unwrap();
    let request = create(json!({ "DelaySeconds": "3" }));
    assert_eq!(follow(request.clone()).await[1]["callbackContext"], stored);
    assert_passed(&Hook::new().resource(patient).handle(called_back(request, 3, &stored)).await);
}

#[tokio::test]
async fn a_context_that_fits_no_call_never_passes() {
    for (context, reason) in [
        (json!({ "cfnHookVersion": "2" }), "later release"),
        (json!({ "cfnHookVersion": "1", "calls": "1", "states": "{}" }), "is damaged"),
        (
            json!({ "cfnHookVersion": "1", "calls": "1", "states": r#"{"0 Other AWS::SQS::Queue":"1"}"# }),
            "other functions",
        ),
        (
            json!({ "cfnHookVersion": "1", "calls": "2", "states": r#"{"0 Inbox AWS::SQS::Queue":"1"}"# }),
            "other functions",
        ),
        (json!({ "scan": "s-1" }), "is not a i64"),
    ] {
        let request = called_back(create(json!({ "DelaySeconds": 2 })), 2, &context);
        assert_refused(&Hook::new().resource(patient).handle(request).await, "InternalFailure", reason);
    }
}
