//! Serves the Lambda Runtime API with a protocol.
//!
//! Each request gets the protocol's response. The shell never makes a Lambda error of its own, which would
//! hide the cause from the user.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use lambda_runtime::tower::util::{MapRequestLayer, MapResponseLayer};
use lambda_runtime::{Diagnostic, LambdaEvent, LambdaInvocation, Runtime, service_fn};
use tokio::time::Instant;

use super::in_time::spawn_invocation;
use super::invocation::LambdaCall;
use super::protocol::{LambdaError, Protocol};
use super::{logs, watchdog};
use crate::{Error, ErrorCode, Result, ResultExt};

/// The most time that Lambda gives any function.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(900);

/// About as many turns of the scheduler as it takes to connect to Lambda and ask for a request.
const TURNS_TO_CONNECT: usize = 4;

/// lambda_runtime panics without these.
const REQUIRED_VARIABLES: [&str; 4] = [
    "AWS_LAMBDA_RUNTIME_API",
    "AWS_LAMBDA_FUNCTION_NAME",
    "AWS_LAMBDA_FUNCTION_MEMORY_SIZE",
    "AWS_LAMBDA_FUNCTION_VERSION",
];

/// Whether the process has delivered an answer, and is waiting for another request.
static IS_IDLE: AtomicBool = AtomicBool::new(false);

/// Answers requests until the Runtime API goes away. It also sets up logging and the panic hook.
pub(crate) async fn serve<P: Protocol>(protocol: P) -> Result<()> {
    if let Some(name) = REQUIRED_VARIABLES.iter().find(|name| std::env::var_os(name).is_none()) {
        return Err(Error::internal(format!(
            "{name} is not set. This program runs in Lambda, or under `cargo cfn invoke`"
        )));
    }
    tokio::spawn(prepare_while_waiting(protocol.clone()));
    logs::install();
    watchdog::start();
    // `cargo cfn package` refuses an executable that has these words, so they must not change.
    #[cfg(panic = "abort")]
    eprintln!("cfn-handler was built with panic=abort, so a panic cannot be reported as FAILED");

    // lambda_runtime would answer bytes that are not JSON with a Lambda error, and at TRACE it would log
    // the credentials. So it gets `null` in place of each payload, which goes round it through this slot.
    let slot = Arc::new(Mutex::new(Bytes::new()));
    let slot_to_fill = slot.clone();
    let divert_payload = MapRequestLayer::new(move |mut request: LambdaInvocation| {
        IS_IDLE.store(false, Ordering::Relaxed);
        let payload = std::mem::replace(&mut request.body, Bytes::from_static(b"null"));
        *slot_to_fill.lock().unwrap_or_else(PoisonError::into_inner) = payload;
        request
    });
    let service = service_fn(move |event: LambdaEvent<()>| {
        let payload = std::mem::take(&mut *slot.lock().unwrap_or_else(PoisonError::into_inner));
        // Lambda hands out no request that is already late, but some emulators send a made-up deadline.
        let allowed = event.context.deadline().duration_since(SystemTime::now()).unwrap_or(LONGEST_TIMEOUT);
        let call = LambdaCall {
            request_id: event.context.request_id,
            function_arn: event.context.invoked_function_arn,
            deadline: Instant::now() + allowed,
            allowed,
        };
        let response = spawn_invocation(protocol.clone(), payload, call);
        async move { response.await.map_err(diagnostic) }
    });
    let note_idleness = MapResponseLayer::new(|()| {
        watchdog::stand_down();
        IS_IDLE.store(true, Ordering::Relaxed);
    });

    let outcome = Runtime::new(service).layer(divert_payload).layer(note_idleness).run().await;
    // The caller may go on, and must not be ended over a request that nobody waits for.
    watchdog::stand_down();
    match outcome {
        // An emulator, such as SAM's, ends by dropping the connection on which we wait. Nothing is lost.
        Err(error) if IS_IDLE.load(Ordering::Relaxed) && error.is::<hyper_util::client::legacy::Error>() => {
            Ok(())
        }
        outcome => outcome.or_fail(ErrorCode::InternalFailure, "The Lambda Runtime API failed"),
    }
}

fn diagnostic(error: LambdaError) -> Diagnostic {
    Diagnostic { error_type: error.error_type.into(), error_message: error.error_message }
}

/// Lets the process ask for its first request, and then uses the wait for the protocol's set-up.
async fn prepare_while_waiting<P: Protocol>(protocol: P) {
    for _ in 0..TURNS_TO_CONNECT {
        tokio::task::yield_now().await;
    }
    protocol.prepare();
}
