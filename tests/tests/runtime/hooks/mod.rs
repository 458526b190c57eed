//! Hooks, with JSON in and out.

mod callbacks;
mod failures;
mod process;
mod resources;
mod templates;

/// Every hazard of the generator, as a target. That it compiles is the test.
mod hazards {
    include!(concat!(env!("OUT_DIR"), "/hazard-hook.rs"));
}

use std::sync::{Arc, Mutex};

use cfn_handler::Result;
use cfn_handler::hook::{Severity, Verdict};
use cfn_tests::guard::aws_sqs_queue::ResourceModel as Queue;
use cfn_tests::guard::{Hook, Request};
use serde_json::{Value, json};

const QUEUE: &str = "AWS::SQS::Queue";

/// A registered hook's request. `action` is `CREATE`, `UPDATE` or `DELETE`.
fn request(action: &str, target: &str, model: Value) -> Value {
    let credentials = |who: &str| {
        let key = who.to_uppercase();
        json!({ "accessKeyId": key, "secretAccessKey": format!("{who}-secret"), "sessionToken": "hook-session" })
    };
    json!({
        "actionInvocationPoint": format!("{action}_PRE_PROVISION"),
        "awsAccountId": "123456789012",
        "changeSetId": null,
        "clientRequestToken": "token-1",
        "hookModel": {},
        "hookTypeName": "Example::Queue::Guard",
        "hookTypeVersion": "00000001",
        "requestContext": { "invocation": 1, "callbackContext": null },
        "requestData": {
            "callerCredentials": credentials("caller").to_string(),
            "providerCredentials": credentials("provider").to_string(),
            "providerLogGroupName": "example-queue-guard-logs",
            "targetLogicalId": if target.contains("::") { "Inbox" } else { "orders" },
            "targetModel": model,
            "targetName": target,
            "targetType": target,
        },
        "stackId": "arn:aws:cloudformation:us-east-1:123456789012:stack/orders/1",
    })
}

fn create(properties: Value) -> Value {
    request("CREATE", QUEUE, json!({ "resourceProperties": properties }))
}

fn for_lambda_hook(mut request: Value) -> Value {
    request["hookTypeName"] = "Private::Lambda::Guard".into();
    request["hookModel"] =
        json!({ "LambdaFunction": "arn:aws:lambda:us-east-1:123456789012:function:guard" });
    let data = request["requestData"].as_object_mut().unwrap();
    data.retain(|key, _| key.starts_with("target") || key == "payload");
    request
}

/// The rule of most tests.
async fn encrypted(request: Request<Queue>) -> Result<Verdict> {
    let enabled = &request.target().sqs_managed_sse_enabled;
    if enabled.get()? == Some(&false) {
        return Ok(enabled.finding("must stay on").severity(Severity::High).remedy("Remove it").into());
    }
    Ok(Verdict::pass())
}

/// What `look` makes of each request that a function for queues gets. The hook must pass.
async fn seen<T: Send + 'static>(request: Value, look: fn(&Request<Queue>) -> T) -> Vec<T> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let kept = seen.clone();
    let hook = Hook::new().resource(move |request: Request<Queue>| {
        kept.lock().unwrap().push(look(&request));
        async { Ok(Verdict::pass()) }
    });
    assert_passed(&hook.handle(request).await);
    std::mem::take(&mut seen.lock().unwrap())
}

#[track_caller]
fn assert_passed(response: &Value) {
    assert_eq!((&response["hookStatus"], response.get("errorCode")), (&json!("SUCCESS"), None), "{response}");
}

#[track_caller]
fn assert_refused(response: &Value, code: &str, reason: &str) {
    assert_eq!([&response["hookStatus"], &response["errorCode"]], ["FAILED", code], "{response}");
    assert!(response["message"].as_str().unwrap().contains(reason), "{response}");
}
