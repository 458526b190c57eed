//! Takes an opened request through its work to its response.
//!
//! Lambda and [`handle`] both come through here, so a test meets the same guard and masking as production.

use serde_json::{Value, json};
use tracing::Instrument;

use super::invocation::Invocation;
use super::protocol::{Protocol, Response};
use super::{guard, logs, payload};

/// Runs the work under the guard, and has the protocol finish it. All of it logs to the invocation.
pub(super) async fn answer<P: Protocol>(
    protocol: &P,
    mut work: P::Work,
    invocation: &Invocation,
) -> Response {
    let steps = async {
        // The call is inside the block, so that the guard also catches a panic before the first poll.
        let guarded = async { protocol.run(&mut work, invocation).await };
        let outcome = guard::run(invocation, guarded).await;
        let outcome = outcome.map_err(|error| invocation.fail(error));
        protocol.finish(work, outcome, invocation).await
    };
    steps.instrument(logs::span(&invocation.journal)).await
}

/// Answers one request outside Lambda: there is no deadline, and nothing is sent to CloudWatch.
pub(crate) async fn handle<P: Protocol>(protocol: &P, request: Value) -> Value {
    let opened = protocol.open(payload::limit_depth(request));
    let invocation = Invocation::new(opened.name, opened.secrets, None);
    let response = answer(protocol, opened.work, &invocation).await;
    match response.body {
        Ok(json) => serde_json::from_str(json.get()).unwrap_or_default(),
        Err(error) => json!(error),
    }
}
