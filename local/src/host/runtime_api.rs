//! Lambda's side of the Runtime API, for one process.
//!
//! It hands out one request at a time, and reports each move of the runtime as a [`Signal`]. Only the first
//! answer under the open request's id counts as its answer.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use tokio::sync::{Mutex, mpsc};
use tokio::time::Instant;

use crate::Fault;
use crate::http::{self, Server};

/// The most that Lambda takes as a response.
const MAX_RESPONSE: usize = 6_291_556;
pub(crate) const FUNCTION_NAME: &str = "TypeFunction";
pub(crate) const FUNCTION_ARN: &str = "arn:aws:lambda:us-east-1:123456789012:function:TypeFunction";

/// What the runtime did, and when.
pub(super) enum Signal {
    /// It asked for a request.
    Asked,
    /// It was given one.
    Fetched(Instant),
    /// It posted a response or an error for the open request.
    Answered(Instant, Result<Vec<u8>, Fault>),
    /// It posted an answer under another id than that of the open request.
    Misdirected,
    /// It reported that it could not start, with this body.
    FailedToStart(String),
}

/// The server, with the way to hand it requests and to hear what becomes of them.
pub(super) struct RuntimeApi {
    pub server: Server,
    pub payloads: mpsc::UnboundedSender<Bytes>,
    pub signals: mpsc::UnboundedReceiver<Signal>,
}

impl RuntimeApi {
    pub async fn start(timeout: Duration) -> std::io::Result<Self> {
        let (payloads, queue) = mpsc::unbounded_channel();
        let (signal, signals) = mpsc::unbounded_channel();
        let state =
            Arc::new(State { queue: Mutex::new(queue), signal, timeout, open_id: Default::default() });
        let server = Server::start(move |request| state.clone().answer(request)).await?;
        Ok(Self { server, payloads, signals })
    }
}

/// What the server's connections share.
struct State {
    /// The payloads that wait to be fetched.
    queue: Mutex<mpsc::UnboundedReceiver<Bytes>>,
    signal: mpsc::UnboundedSender<Signal>,
    timeout: Duration,
    /// The id of the request that has been fetched and not yet answered.
    open_id: std::sync::Mutex<Option<String>>,
}

impl State {
    async fn answer(self: Arc<Self>, request: http::Request) -> http::Response {
        let body = request.body();
        let text = || String::from_utf8_lossy(body).into_owned();
        let segments: Vec<_> = request.uri().path().split('/').collect();
        let (id, response) = match segments[..] {
            [.., "next"] => return self.next().await,
            [.., "init", "error"] => return self.accept(Signal::FailedToStart(text())),
            [.., id, "response"] if body.len() > MAX_RESPONSE => {
                let reason = format!("it has {} bytes, and Lambda takes {MAX_RESPONSE}", body.len());
                (id, Err(Fault::Malformed(reason)))
            }
            [.., id, "response"] => (id, Ok(body.to_vec())),
            [.., id, "error"] => (id, Err(Fault::Function(text()))),
            _ => return http::json(404, "{}"),
        };

        // A late or repeated answer must not be taken for the answer to the next request.
        if self.open_id().take_if(|open| open == id).is_none() {
            let _ = self.signal.send(Signal::Misdirected);
            return http::json(
                400,
                r#"{"errorType":"InvalidRequestID","errorMessage":"Invalid request ID"}"#,
            );
        }
        self.accept(Signal::Answered(Instant::now(), response))
    }

    /// Passes a signal on, and tells the runtime that its post has arrived.
    fn accept(&self, signal: Signal) -> http::Response {
        let _ = self.signal.send(signal);
        http::json(202, r#"{"status":"OK"}"#)
    }

    fn open_id(&self) -> std::sync::MutexGuard<'_, Option<String>> {
        self.open_id.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a payload, and hands it to the runtime under a new request id.
    async fn next(&self) -> http::Response {
        let _ = self.signal.send(Signal::Asked);
        let Some(payload) = self.queue.lock().await.recv().await else { return http::json(500, "{}") };

        let id = uuid::Uuid::new_v4().to_string();
        let deadline = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default() + self.timeout;
        let mut response = http::json(200, payload);
        http::set_header(&mut response, "lambda-runtime-aws-request-id", &id);
        http::set_header(&mut response, "lambda-runtime-deadline-ms", &deadline.as_millis().to_string());
        http::set_header(&mut response, "lambda-runtime-invoked-function-arn", FUNCTION_ARN);

        *self.open_id() = Some(id);
        let _ = self.signal.send(Signal::Fetched(Instant::now()));
        response
    }
}
