//! Stands in for the provider's CloudWatch: takes every log line and metric, and keeps the lines.
//!
//! It accepts only calls that are signed with the provider's credentials. A handler that manages CloudWatch
//! with the caller's credentials gets an error that says what to do, and not a false success.

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};

use crate::capped::CappedLog;
use crate::http::{self, Server};

/// The access key id of the provider credentials that requests carry.
pub(crate) const PROVIDER_KEY: &str = "DUMMYPROVIDERKEY";
const EMPTY_CBOR_MAP: &[u8] = b"\xa0";

/// A loopback server that answers for both CloudWatch and CloudWatch Logs.
pub(crate) struct Sink {
    server: Server,
    lines: Arc<Mutex<CappedLog>>,
}

impl Sink {
    pub async fn start() -> std::io::Result<Self> {
        let lines = Arc::<Mutex<CappedLog>>::default();
        let shared = lines.clone();
        let server = Server::start(move |request| std::future::ready(answer(&request, &shared))).await?;
        Ok(Self { server, lines })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.address)
    }

    /// All that was delivered since the last call.
    pub fn take_lines(&self) -> String {
        std::mem::take(&mut *self.lines.lock().unwrap_or_else(PoisonError::into_inner)).text()
    }
}

fn answer(request: &http::Request, lines: &Mutex<CappedLog>) -> http::Response {
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok());

    let is_from_provider = header("authorization").is_some_and(|signature| signature.contains(PROVIDER_KEY));
    if !is_from_provider {
        let message = "this call reached the local stand-in for the provider's log group; \
                       use --no-log-group for a handler that manages CloudWatch itself";
        return http::json(400, json!({ "__type": "AccessDeniedException", "message": message }).to_string());
    }

    // Depending on the SDK, PutMetricData comes as CBOR, as a form or as JSON, and wants its answer to match.
    let is_cbor = header("smithy-protocol").is_some();
    if is_cbor {
        let mut response = http::json(200, EMPTY_CBOR_MAP);
        http::set_header(&mut response, "smithy-protocol", "rpc-v2-cbor");
        return response;
    }
    let is_form = header("x-amz-target").is_none();
    if is_form {
        return http::json(200, "<PutMetricDataResponse><ResponseMetadata/></PutMetricDataResponse>");
    }

    keep_log_events(request.body(), lines);
    // CloudWatch Logs ignores sequence tokens, but AWS's Python library fails if the answer has none.
    http::json(200, r#"{"nextSequenceToken":"1"}"#)
}

/// Keeps the messages of a PutLogEvents call. The other JSON calls have none.
fn keep_log_events(body: &[u8], lines: &Mutex<CappedLog>) {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let Some(events) = body["logEvents"].as_array() else { return };

    let mut lines = lines.lock().unwrap_or_else(PoisonError::into_inner);
    for message in events.iter().filter_map(|event| event["message"].as_str()) {
        lines.push(message.as_bytes());
        lines.push(b"\n");
    }
}

/// `example-storage-shelf-logs` for `Example::Storage::Shelf`.
pub(crate) fn log_group_name(type_name: &str) -> String {
    type_name.to_lowercase().replace("::", "-") + "-logs"
}
