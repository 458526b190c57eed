//! What needs a real bootstrap: Lambda's deadline, self-invocation, the environment and standard output.

use std::time::Duration;

use cfn_local::{Bootstrap, Fault, Handler, Invocation};
use hyper::Method;
use serde_json::{Value, json};

use crate::aws::{Aws, HANG_UP};
use crate::stack::{NOTHING_CREATED, as_sent, assert_failed, assert_succeeded, new_stack_id, request};

/// Calls start in the first half of it, so a locker that asks for five seconds needs another invocation.
const SHORT: Duration = Duration::from_secs(4);
const LONG: Duration = Duration::from_secs(600);

/// The slow locker in Lambda.
struct Function {
    aws: Aws,
    handler: Handler,
}

impl Function {
    async fn start(timeout: Duration, env: &[(&str, &str)]) -> Self {
        let aws = Aws::start().await;
        let mut bootstrap = Bootstrap::new(env!("CARGO_BIN_EXE_slow-locker")).timeout(timeout);
        let usual =
            [("AWS_ENDPOINT_URL_LAMBDA", aws.url.as_str()), ("AWS_REGION", "us-east-2"), ("RUST_LOG", "")];
        for (name, value) in usual.iter().chain(env) {
            bootstrap = bootstrap.env(name, value);
        }
        Self { aws, handler: Handler::process(bootstrap) }
    }

    fn creation(&self, properties: Value) -> Value {
        request(&self.aws, &new_stack_id(), "Create", &properties)
    }

    async fn invoke(&self, payload: &Value) -> Invocation {
        self.handler.invoke(payload.to_string().into()).await
    }

    /// The answer that one invocation gives, and what it prints. It must not end in a Lambda error.
    async fn answer(&self, request: &Value) -> (Value, String) {
        let Invocation { response, log, .. } = self.invoke(request).await;
        assert!(response.is_ok(), "{response:?}\n{log}");
        (self.aws.only_answer(request), log)
    }
}

#[tokio::test]
async fn a_call_that_hangs_or_blocks_its_thread_is_answered_with_what_it_had_made() {
    let blocked = "blocked its thread";
    for (label, reason) in [("hang", "CREATE timed out"), ("block", blocked), ("block-in-steps", blocked)] {
        let function = Function::start(SHORT, &[]).await;
        let (answer, _) = function.answer(&function.creation(json!({ "Size": 1, "Label": label }))).await;
        assert_failed(&answer, "locker-new", reason);
    }
}

#[tokio::test]
async fn a_task_that_blocks_the_thread_after_the_last_call_does_not_hold_up_the_answer() {
    let function = Function::start(SHORT, &[]).await;
    let request = function.creation(json!({ "Size": 1, "Label": "block-later" }));
    assert_succeeded(&function.answer(&request).await.0, "locker-new");
}

#[tokio::test]
async fn a_wait_goes_on_in_other_invocations_and_is_answered_once() {
    let function = Function::start(SHORT, &[]).await;
    let request = function.creation(json!({ "Size": 1, "Label": "patient", "Combination": "left-right" }));

    let mut payload = request.clone();
    let mut handovers = 0;
    loop {
        assert!(function.invoke(&payload).await.response.is_ok());
        let Some(post) = function.aws.take(Method::POST).pop() else { break };
        let arn = "arn%3Aaws%3Alambda%3Aus-east-1%3A123456789012%3Afunction%3ATypeFunction";
        assert_eq!(post.uri().path(), format!("/2015-03-31/functions/{arn}/invocations"));
        assert_eq!(post.headers()["x-amz-invocation-type"], "Event");
        assert!(post.headers()["authorization"].to_str().unwrap().contains("/us-east-2/lambda/aws4_request"));
        payload = serde_json::from_slice(post.body()).unwrap();
        handovers += 1;
        function.handler.restart().await;
    }

    assert!(handovers > 0);
    let answer = function.aws.only_answer(&request);
    assert_succeeded(&answer, "locker-new");
    assert_eq!(answer["Data"]["Status.Attempt"], "2");
    assert_eq!(answer["Data"]["Status.HasCombination"], "true");
}

#[tokio::test]
async fn a_function_that_may_not_invoke_itself_fails_with_that_cause() {
    let function = Function::start(SHORT, &[]).await;
    function.aws.refuse(Method::POST, 403);
    let (answer, _) = function.answer(&function.creation(json!({ "Size": 1, "Label": "patient" }))).await;
    assert_failed(&answer, "locker-new", "lambda:InvokeFunction");
    assert_failed(&answer, "locker-new", "the paint is wet");
}

#[tokio::test]
async fn a_self_invocation_that_may_have_arrived_is_not_repeated() {
    let function = Function::start(SHORT, &[]).await;
    function.aws.refuse(Method::POST, HANG_UP);
    let (answer, _) = function.answer(&function.creation(json!({ "Size": 1, "Label": "patient" }))).await;
    assert_failed(&answer, "locker-new", "could not invoke itself");
    assert_eq!(function.aws.take(Method::POST).len(), 1);
}

#[tokio::test]
async fn a_call_that_uses_up_the_invocation_leaves_time_to_discard_what_it_made() {
    let function = Function::start(Duration::from_secs(12), &[("RETURN_ANSWER", "1")]).await;
    let invocation = function.invoke(&function.creation(json!({ "Size": 1, "Label": "hang" }))).await;
    assert!(invocation.log.contains("deleting locker-new"), "{}", invocation.log);
}

#[tokio::test]
async fn a_write_only_value_that_the_handler_makes_up_is_masked_in_its_later_calls() {
    let function = Function::start(LONG, &[]).await;
    let fresh = function.creation(json!({ "Size": 1, "Label": "inventive" }));
    let carried =
        stored_continuation(&function, |course| course["model"]["Combination"] = json!("carried-secret"));
    for request in [fresh, carried] {
        let (_, log) = function.answer(&request).await;
        assert!(log.contains(r#"combination="****""#) && !log.contains("-secret"), "{log}");
    }
}

#[tokio::test]
async fn a_continuation_that_comes_after_the_service_timeout_calls_nothing() {
    let function = Function::start(LONG, &[]).await;
    let request = stored_continuation(&function, |course| course["startedAt"] = json!(0));
    let (answer, log) = function.answer(&request).await;
    assert_failed(&answer, "locker-new", "ServiceTimeout");
    assert!(!log.contains("call 4"), "{log}");
}

/// A Create that was handed over by version 1, as if that had just happened.
fn stored_continuation(function: &Function, edit: impl FnOnce(&mut Value)) -> Value {
    let stored = std::fs::read("stored/custom-continuation-v1.json").unwrap();
    let mut continuation: Value = serde_json::from_slice(&stored).unwrap();
    let mut course: Value = serde_json::from_str(continuation["course"].as_str().unwrap()).unwrap();
    course["startedAt"] = json!(std::time::UNIX_EPOCH.elapsed().unwrap().as_millis());
    edit(&mut course);
    continuation["course"] = json!(course.to_string());

    let mut request = function.creation(json!({ "Size": 1 }));
    request["CfnHandlerContinuation"] = continuation;
    request
}

#[tokio::test]
async fn a_stored_continuation_of_version_1_goes_on() {
    let function = Function::start(LONG, &[]).await;
    let (answer, _) = function.answer(&stored_continuation(&function, |_| {})).await;
    assert_succeeded(&answer, "locker-new");
    assert_eq!(answer["Data"]["Status.Calls"], "4");
}

#[tokio::test]
async fn the_chain_ends_with_a_cause_before_lambda_would_stop_it() {
    let function = Function::start(SHORT, &[]).await;
    let request = stored_continuation(&function, |course| {
        course["invocations"] = json!(14);
        course["dueAt"] = json!(course["startedAt"].as_u64().unwrap() + 600_000);
    });
    let (answer, _) = function.answer(&request).await;
    assert_failed(&answer, "locker-new", "all 15 invocations");
    assert!(function.aws.take(Method::POST).is_empty());
}

#[tokio::test]
async fn an_operation_that_would_outlast_the_service_timeout_fails_first() {
    let function = Function::start(LONG, &[("CFN_MAX_DELAY", "0")]).await;
    let endless = json!({ "Size": 1000, "Label": "patient", "ServiceTimeout": 300 });
    let (answer, _) = function.answer(&function.creation(endless.clone())).await;
    assert_failed(&answer, "locker-new", "ServiceTimeout of 300 s. The handler last said: the paint is wet");

    let (answer, _) =
        function.answer(&function.creation(json!({ "Size": 1, "Label": "hang", "ServiceTimeout": 3 }))).await;
    assert_failed(&answer, "locker-new", "ServiceTimeout of 3 s");

    // A replacement cannot name its new resource, so it keeps time to delete it.
    let mut update = request(&function.aws, &new_stack_id(), "Update", &endless);
    update["PhysicalResourceId"] = json!("locker-old");
    update["OldResourceProperties"] = as_sent(&json!({ "Size": 1 }));
    let (answer, log) = function.answer(&update).await;
    assert_failed(&answer, "locker-old", "ServiceTimeout");
    assert!(log.contains("deleting locker-new"), "{log}");
}

#[tokio::test]
async fn the_role_and_the_configuration_come_from_the_environment_and_are_masked() {
    let env = [
        ("AWS_ACCESS_KEY_ID", "ROLEKEY12"),
        ("AWS_SECRET_ACCESS_KEY", "the-roles-secret"),
        ("CFN_TYPE_CONFIGURATION", r#"{ "ApiKey": "the-api-key", "Retries": "3" }"#),
    ];
    let function = Function::start(LONG, &env).await;
    let (answer, _) = function.answer(&function.creation(json!({ "Size": 1 }))).await;
    assert_eq!(answer["Data"]["Status.KeyLength"], "9");
    assert_eq!(answer["Data"]["Status.SdkRegion"], "eu-west-1");
    assert_eq!(answer["Data"]["Status.Retries"], "3");

    let leak = json!({ "Size": 1, "Label": "leak", "Combination": "left-right" });
    let (answer, log) = function.answer(&function.creation(leak)).await;
    assert_failed(&answer, "locker-new", r#"Some("****") Some("****")"#);
    assert!(log.contains("call 2") && log.contains("Create ends with FAILED"), "{log}");
    for secret in ["the-roles-secret", "the-api-key", "left-right", "a-secret-signature"] {
        assert!(!log.contains(secret), "{log}");
    }
}

#[tokio::test]
async fn a_broken_configuration_names_its_variable_and_does_not_hold_up_the_rollback() {
    let function = Function::start(LONG, &[("CFN_TYPE_CONFIGURATION", "ApiKey=the-api-key")]).await;
    let mut request = function.creation(json!({ "Size": 1 }));
    let (answer, log) = function.answer(&request).await;
    assert_failed(&answer, NOTHING_CREATED, "CFN_TYPE_CONFIGURATION");
    assert!(!format!("{answer} {log}").contains("the-api-key"));

    request["RequestType"] = json!("Delete");
    request["PhysicalResourceId"] = json!(NOTHING_CREATED);
    assert_succeeded(&function.answer(&request).await.0, NOTHING_CREATED);
}

#[tokio::test]
async fn an_answer_that_cannot_be_delivered_is_logged_and_is_no_lambda_error() {
    let function = Function::start(SHORT, &[]).await;
    for _ in 0..100 {
        function.aws.refuse(Method::PUT, 503);
    }
    let invocation = function.invoke(&function.creation(json!({ "Size": 1, "Label": "fail" }))).await;
    assert!(invocation.response.is_ok());
    assert!(invocation.log.contains("not delivered") && !invocation.log.contains("a-secret-signature"));
    assert!(function.aws.take(Method::PUT).len() <= 8);
}

#[tokio::test]
async fn behind_cdk_a_failure_is_a_lambda_error_and_nothing_is_sent() {
    let function = Function::start(SHORT, &[("RETURN_ANSWER", "1")]).await;
    for (label, reason) in [("fail", "the hinge broke"), ("patient", "must return"), ("block", "blocked")] {
        let response =
            function.invoke(&function.creation(json!({ "Size": 1, "Label": label }))).await.response;
        assert!(matches!(&response, Err(Fault::Function(body)) if body.contains(reason)), "{response:?}");
    }
    assert!(function.aws.take(Method::PUT).is_empty());
    assert!(function.aws.take(Method::POST).is_empty());
}
