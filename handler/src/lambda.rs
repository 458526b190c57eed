//! Serves the Lambda Runtime API.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use lambda_runtime::tower::util::{MapRequestLayer, MapResponseLayer};
use lambda_runtime::{LambdaEvent, LambdaInvocation, Runtime, service_fn};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::router::Routes;
use crate::{Error, ErrorCode, Result, ResultExt, logs, wire};

/// The time before Lambda's deadline that is kept for the logs and the answer.
const RESERVE: Duration = Duration::from_millis(2500);

const LONGEST_TIMEOUT: Duration = Duration::from_secs(900);

/// Whether the process has delivered an answer, and is now waiting for another request.
static IS_IDLE: AtomicBool = AtomicBool::new(false);

/// lambda_runtime panics without these.
const VARIABLES: [&str; 4] = [
    "AWS_LAMBDA_RUNTIME_API",
    "AWS_LAMBDA_FUNCTION_NAME",
    "AWS_LAMBDA_FUNCTION_MEMORY_SIZE",
    "AWS_LAMBDA_FUNCTION_VERSION",
];

pub(crate) async fn serve(routes: Routes) -> Result<()> {
    if let Some(name) = VARIABLES.iter().find(|name| std::env::var_os(name).is_none()) {
        return Err(Error::internal(format!(
            "{name} is not set. This program runs in Lambda, or under `cargo cfn invoke`"
        )));
    }
    routes.prepare();
    logs::install();
    // lambda_runtime gets `null` in place of each payload. It would answer bytes that are not JSON
    // with a Lambda error, and at TRACE it would log the credentials.
    let payload = Arc::new(Mutex::new(Bytes::new()));
    let slot = payload.clone();
    let divert = MapRequestLayer::new(move |mut invocation: LambdaInvocation| {
        IS_IDLE.store(false, Ordering::Relaxed);
        *slot.lock().unwrap_or_else(PoisonError::into_inner) =
            std::mem::replace(&mut invocation.body, Bytes::from_static(b"null"));
        invocation
    });
    let service = service_fn(move |event: LambdaEvent<()>| {
        let payload = std::mem::take(&mut *payload.lock().unwrap_or_else(PoisonError::into_inner));
        // Lambda hands out no request that is already late, but some emulators send a made-up deadline.
        let allowed = event.context.deadline().duration_since(SystemTime::now()).unwrap_or(LONGEST_TIMEOUT);
        // A task of its own, so that even a panic outside the handler function gets an answer.
        let task = tokio::spawn(invoke(routes.clone(), payload, allowed));
        async move { Ok::<_, Infallible>(task.await.unwrap_or_else(|_| last_resort())) }
    });
    let note_delivery = MapResponseLayer::new(|()| IS_IDLE.store(true, Ordering::Relaxed));
    match Runtime::new(service).layer(divert).layer(note_delivery).run().await {
        // An emulator, such as SAM's, ends by dropping the connection on which we wait. Nothing is lost.
        Err(error) if IS_IDLE.load(Ordering::Relaxed) && error.is::<hyper_util::client::legacy::Error>() => {
            Ok(())
        }
        outcome => outcome.or_fail(ErrorCode::InternalFailure, "The Lambda Runtime API failed"),
    }
}

async fn invoke(routes: Routes, payload: Bytes, allowed: Duration) -> Box<RawValue> {
    let deadline = Instant::now() + allowed;
    let opened = routes.open(parse(&payload));
    drop(payload);
    #[cfg(feature = "delivery")]
    let delivery = crate::delivery::Delivery::begin(&opened.wire, &opened.journal, routes.type_name());
    let log_group = opened.wire.request_data.provider_log_group_name.clone();
    logs::begin_invocation(&opened.journal, (opened.wire.aws_account_id.clone(), log_group));
    let answer = routes.answer(opened, Some(deadline - RESERVE.min(allowed / 4))).await;
    #[cfg(feature = "delivery")]
    if let Some(delivery) = delivery {
        delivery.finish(answer.error_code, deadline).await;
    }
    answer.json
}

fn parse(payload: &[u8]) -> Result<Value> {
    // Syntax errors say where, and quote nothing.
    serde_json::from_slice(payload).map_err(|error| match error.to_string() {
        text if text.starts_with("recursion limit") => {
            wire::malformed(format!("it is nested too deeply ({text})"))
        }
        text => wire::malformed(format!("it is not valid JSON ({text})")),
    })
}

/// For a panic outside the handler function, as in the `Display` of its error. The hook has logged it.
fn last_resort() -> Box<RawValue> {
    let message = "The handler panicked while its answer was being prepared";
    to_raw_value(&json!({ "status": "FAILED", "errorCode": ErrorCode::InternalFailure, "message": message }))
        .unwrap_or_default()
}
