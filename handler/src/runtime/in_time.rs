//! Gets one request from Lambda answered before its deadline, with its log delivered first.
//!
//! It divides the time among the work, the delivery and the response, and tells the watchdog what to do at each stage.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use serde_json::value::RawValue;
use tokio::time::Instant;

use super::answer::answer;
#[cfg(feature = "delivery")]
use super::delivery::Delivery;
use super::invocation::{Invocation, LambdaCall};
use super::protocol::{LambdaError, Protocol, Response};
use super::{logs, payload, watchdog};
use crate::ErrorCode;

/// The time before the deadline that is kept for the logs and the answer.
const RESERVE: Duration = Duration::from_millis(2500);

/// When the watchdog posts a finished answer that this thread has not. Delivery is long over by then.
const LONGEST_WAIT_FOR_POSTING: Duration = Duration::from_secs(5);
/// The time before the deadline at which it does so at the latest.
const LAST_MOMENT: Duration = Duration::from_millis(100);

const PANICKED: &str = "The handler panicked while its answer was being prepared";

/// Answers one request before the deadline of `call`, or the sender's if that is sooner.
///
/// It runs as a task of its own, so that there is an answer after any panic. The panic hook has logged the cause.
pub(super) fn spawn_invocation<P: Protocol>(
    protocol: P,
    payload: Bytes,
    call: LambdaCall,
) -> impl Future<Output = Result<Box<RawValue>, LambdaError>> {
    let task = tokio::spawn(invoke(protocol, payload, call));
    async move {
        match task.await {
            Ok(body) => body,
            Err(_) => Ok(P::last_resort(PANICKED)),
        }
    }
}

async fn invoke<P: Protocol>(
    protocol: P,
    payload: Bytes,
    call: LambdaCall,
) -> Result<Box<RawValue>, LambdaError> {
    let opened = protocol.open(payload::parse(&payload));
    // The bytes may be megabytes, which the work need not hold beside the parsed request.
    drop(payload);

    let allowed = opened.time_allowed.map_or(call.allowed, |by_sender| by_sender.min(call.allowed));
    let deadline = call.deadline - (call.allowed - allowed);
    // A function with a short timeout still gets three quarters of it for its work.
    let cutoff = deadline - RESERVE.min(allowed / 4);
    let call = Arc::new(call);
    let invocation = Invocation::new(opened.name, opened.secrets, Some(cutoff)).in_lambda(call.clone());
    #[cfg(feature = "delivery")]
    let delivery = opened
        .cloudwatch
        .map(|cloudwatch| Arc::new(Delivery::begin(cloudwatch, &invocation.journal, deadline)));
    logs::begin_invocation(&invocation.journal, opened.tenant);

    // Lambda may freeze the process as soon as it has the response, so delivery cannot come after it.
    let after_delivery = |response: Response| async move {
        #[cfg(feature = "delivery")]
        if let Some(delivery) = delivery {
            delivery.finish(response.error_code).await;
        }
        response
    };
    invocation.if_blocked({
        let stand_in = protocol.stand_in(&opened.work);
        let protocol = protocol.clone();
        let invocation = invocation.clone();
        #[cfg(feature = "delivery")]
        let after_delivery = after_delivery.clone();
        move |failure| async move {
            after_delivery(protocol.finish(stand_in, Err(failure), &invocation).await).await
        }
    });
    // A panic outside the guard, as in the `Display` of a handler's error, must still have its log delivered.
    let answered = AssertUnwindSafe(answer(&protocol, opened.work, &invocation)).catch_unwind().await;
    let response = answered.unwrap_or_else(|_| Response {
        body: Ok(P::last_resort(PANICKED)),
        error_code: Some(ErrorCode::InternalFailure),
    });

    // A task that the handler has left behind can still block this thread before the response is posted.
    let last_moment = deadline - LAST_MOMENT.min(allowed / 16);
    let due = last_moment.min(Instant::now() + LONGEST_WAIT_FOR_POSTING);
    watchdog::plan(&call, due, Box::pin(std::future::ready(response.clone())));
    after_delivery(response).await.body
}
