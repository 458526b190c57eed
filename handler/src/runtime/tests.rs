//! Drives the shell with a tiny protocol that has no guard or masking of its own.

use std::fmt;
use std::sync::Once;
use std::time::Duration;

use cfn_schema::Secrets;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::time::Instant;
use tracing_subscriber::layer::SubscriberExt;

use super::in_time::spawn_invocation;
use super::invocation::LambdaCall;
use super::{
    Caller, Failure, Invocation, LogLayer, Opened, Origin, Payload, Protocol, Response, Tenant, handle,
};
use crate::{Error, Result};

const PASSWORD: &str = "correct-horse-battery";
const LAMBDA_TIMEOUT: Duration = Duration::from_secs(20);

/// Takes `{"do": ..., "password": ...}`, and answers `{"said": ...}` or `{"code": ..., "why": ...}`.
#[derive(Clone)]
struct Errands;

struct Errand {
    request: Result<Value>,
    /// Set by the work and shown in a failure's response.
    has_begun: bool,
}

impl Protocol for Errands {
    type Work = Errand;
    type Outcome = String;

    fn prepare(&self) {}

    fn open(&self, payload: Payload) -> Opened<Errand> {
        let mut secrets = Secrets::default();
        if let Ok(request) = &payload
            && let Some(password) = request["password"].as_str()
        {
            secrets.add(password);
        }
        Opened {
            name: "The errand",
            secrets,
            tenant: Tenant { account_id: None, log_group: None },
            time_allowed: payload
                .as_ref()
                .ok()
                .and_then(|request| request["seconds"].as_u64())
                .map(Duration::from_secs),
            #[cfg(feature = "delivery")]
            cloudwatch: None,
            work: Errand { request: payload.map_err(|unreadable| unreadable.error), has_begun: false },
        }
    }

    async fn run(&self, errand: &mut Errand, invocation: &Invocation) -> Result<String> {
        let request = std::mem::replace(&mut errand.request, Ok(Value::Null))?;
        errand.has_begun = true;
        let password = request["password"].as_str().unwrap_or_default();
        let caller = Caller::new(Origin::default(), Duration::from_secs(60), invocation.clone());
        tracing::info!("trying {password}");
        match request["do"].as_str().unwrap_or_default() {
            "talk" => Ok(format!("it is {password}")),
            "tell the time" => Ok(format!("{:?}", caller.budget().time_left())),
            "fail" => Err(Error::not_found(format!("no door takes {password}"))),
            "fail at length" => Err(Error::not_found(format!("{} {password} and more", "x".repeat(4085)))),
            "fail unprintably" => Err(Error::internal("no reason").with_source(Unprintable)),
            "fetch a token" => {
                caller.add_secret("a-fetched-token");
                Err(Error::internal("a-fetched-token has expired"))
            }
            "panic" => panic!("dropped {password}"),
            "hang" => std::future::pending().await,
            other => Err(Error::invalid_request(format!("cannot {other}"))),
        }
    }

    fn stand_in(&self, _: &Errand) -> Errand {
        Errand { request: Ok(Value::Null), has_begun: false }
    }

    async fn finish(
        &self,
        errand: Errand,
        outcome: Result<String, Failure>,
        invocation: &Invocation,
    ) -> Response {
        tokio::task::yield_now().await;
        tracing::info!("finishing");
        let error_code = outcome.as_ref().err().map(|failure| failure.code);
        let json = match outcome {
            Ok(text) => json!({ "said": invocation.message_for_user(text) }),
            Err(failure) => {
                json!({ "code": failure.code, "why": failure.message, "begun": errand.has_begun })
            }
        };
        Response { body: Ok(to_raw_value(&json).unwrap()), error_code }
    }

    fn last_resort(message: &str) -> Box<RawValue> {
        to_raw_value(&json!({ "lost": message })).unwrap()
    }
}

/// A cause that panics when it is logged, which happens outside the guard.
#[derive(Debug)]
struct Unprintable;

impl fmt::Display for Unprintable {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("cannot be printed")
    }
}

impl std::error::Error for Unprintable {}

/// Every test calls this first. `tracing` caches for the whole process whether a line is wanted, so a
/// subscriber for one test alone could miss lines that another test reached before it.
fn subscribe() {
    static SUBSCRIBED: Once = Once::new();
    SUBSCRIBED.call_once(|| {
        let subscriber = tracing_subscriber::registry().with(LogLayer::with_levels("info"));
        tracing::subscriber::set_global_default(subscriber).unwrap();
    });
}

/// The response to these bytes, by the path that a request from Lambda takes.
async fn send(payload: String) -> Value {
    subscribe();
    let call = LambdaCall {
        request_id: "request".into(),
        function_arn: "function".into(),
        deadline: Instant::now() + LAMBDA_TIMEOUT,
        allowed: LAMBDA_TIMEOUT,
    };
    let json = spawn_invocation(Errands, payload.into(), call).await.unwrap();
    serde_json::from_str(json.get()).unwrap()
}

async fn ask(errand: &str) -> Value {
    send(json!({ "do": errand, "password": PASSWORD }).to_string()).await
}

#[tokio::test]
async fn a_panic_is_a_masked_failure_and_the_work_survives_it() {
    let why = "The errand panicked, which is the handler's bug: dropped ****";
    assert_eq!(ask("panic").await, json!({ "code": "InternalFailure", "why": why, "begun": true }));
}

#[tokio::test(start_paused = true)]
async fn work_that_hangs_is_answered_before_the_deadline() {
    let started = Instant::now();
    let response = ask("hang").await;
    assert!(started.elapsed() < LAMBDA_TIMEOUT);
    assert_eq!(response["code"], "InternalFailure");
    assert_eq!(response["begun"], true);
    let why = response["why"].as_str().unwrap();
    assert!(why.starts_with("The errand timed out: it was still running after 17.5 s"), "{why}");
}

#[tokio::test(start_paused = true)]
async fn work_is_cut_off_before_the_senders_limit_if_that_comes_first() {
    for (seconds, cut_off) in [(12, "after 9.5 s"), (60, "after 17.5 s")] {
        let response = send(json!({ "do": "hang", "seconds": seconds }).to_string()).await;
        assert!(response["why"].as_str().unwrap().contains(cut_off), "{response}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_caller_has_its_allowance_or_what_lambda_leaves() {
    assert_eq!(ask("tell the time").await, json!({ "said": "17.5s" }));
    assert_eq!(handle(&Errands, json!({ "do": "tell the time" })).await, json!({ "said": "60s" }));
}

#[tokio::test]
async fn secrets_are_masked_in_messages() {
    assert_eq!(ask("talk").await, json!({ "said": "it is ****" }));
    assert_eq!(ask("fail").await, json!({ "code": "NotFound", "why": "no door takes ****", "begun": true }));
    assert_eq!(ask("fetch a token").await["why"], "**** has expired");
}

#[tokio::test]
async fn a_long_message_is_masked_before_it_is_cut() {
    let expected = format!("{} **** an...", "x".repeat(4085));
    assert_eq!(ask("fail at length").await["why"], expected);
}

#[cfg(feature = "delivery")]
#[tokio::test]
async fn the_log_has_the_work_the_failure_and_the_finish_with_secrets_masked() {
    subscribe();
    let opened = Errands.open(Ok(json!({ "do": "fail", "password": PASSWORD })));
    let invocation = Invocation::new(opened.name, opened.secrets, None);
    invocation.journal.start_keeping();
    super::answer::answer(&Errands, opened.work, &invocation).await;

    let lines: Vec<String> = invocation.journal.take_last_lines().into_iter().map(|line| line.text).collect();
    let expected = [
        "INFO cfn_handler: trying ****",
        "ERROR cfn_handler: The errand failed with NotFound: no door takes ****",
        "INFO cfn_handler: finishing",
    ];
    assert_eq!(lines, expected);
}

#[tokio::test]
async fn a_payload_that_cannot_be_parsed_is_answered_by_the_protocol() {
    let cases = [(format!("{{ {PASSWORD}"), "it is not valid JSON"), ("[".repeat(200), "nested too deeply")];
    for (payload, reason) in cases {
        let response = send(payload).await;
        assert_eq!(response["code"], "InvalidRequest");
        assert_eq!(response["begun"], false);
        let why = response["why"].as_str().unwrap();
        assert!(why.contains(reason) && !why.contains(PASSWORD), "{why}");
    }
}

#[tokio::test]
async fn a_value_that_is_too_deep_never_reaches_the_work() {
    subscribe();
    let mut request = Value::Null;
    for _ in 0..100_000 {
        request = Value::Array(vec![request]);
    }
    let why = "The request is not one of CloudFormation's: it is nested deeper than the limit of 128 levels";
    let expected = json!({ "code": "InvalidRequest", "why": why, "begun": false });
    assert_eq!(handle(&Errands, request).await, expected);
}

#[tokio::test]
async fn a_panic_outside_the_guard_gets_the_last_resort() {
    let message = "The handler panicked while its answer was being prepared";
    assert_eq!(ask("fail unprintably").await, json!({ "lost": message }));
}
