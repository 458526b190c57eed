//! Stands in for the provider's CloudWatch: takes every log line and metric, and keeps the lines.

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};

use crate::capped::CappedLog;
use crate::http::{self, Server};

pub(crate) const PROVIDER_KEY: &str = "DUMMYPROVIDERKEY";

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

    pub fn take_lines(&self) -> String {
        std::mem::take(&mut *self.lines.lock().unwrap_or_else(PoisonError::into_inner)).text()
    }
}

fn answer(request: &http::Request, lines: &Mutex<CappedLog>) -> http::Response {
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
    if !header("authorization").is_some_and(|signature| signature.contains(PROVIDER_KEY)) {
        let message = "this call reached the local stand-in for the provider's log group; \
                       use --no-log-group for a handler that manages CloudWatch itself";
        return http::json(400, json!({ "__type": "AccessDeniedException", "message": message }).to_string());
    }
    // PutMetricData comes in three protocols, depending on the SDK.
    if header("smithy-protocol").is_some() {
        let mut empty_map = http::json(200, &b"\xa0"[..]);
        http::set_header(&mut empty_map, "smithy-protocol", "rpc-v2-cbor");
        return empty_map;
    }
    if header("x-amz-target").is_none() {
        return http::json(200, "<PutMetricDataResponse><ResponseMetadata/></PutMetricDataResponse>");
    }
    let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
    let messages =
        body["logEvents"].as_array().into_iter().flatten().filter_map(|event| event["message"].as_str());
    let mut lines = lines.lock().unwrap_or_else(PoisonError::into_inner);
    for message in messages {
        lines.push(message.as_bytes());
        lines.push(b"\n");
    }
    // The service ignores this token now, but AWS's Python library fails without it.
    http::json(200, r#"{"nextSequenceToken":"1"}"#)
}
