//! Stands in for the S3 bucket behind a ResponseURL: makes a URL for each request, and keeps what is uploaded.
//!
//! It refuses what S3 refuses under every kind of presigned URL. What only older URLs refuse is a warning.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use tokio_rustls::TlsAcceptor;

use crate::http::{self, Server};

/// What S3 escapes in the key of an object.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'/');

const CONTENT_TYPE: &str = "the answer has a Content-Type; send an empty one, since an older kind of \
                            ResponseURL answers 403 to any other";
const ESCAPES: &str = "the escapes in the ResponseURL were changed; send it as it came, since its signature \
                       may cover them";

/// What has come for one request.
#[derive(Default)]
pub(super) struct Uploads {
    /// The body of the first upload that was accepted.
    pub first: Option<Bytes>,
    /// Whether a later upload said something else.
    pub is_contradicted: bool,
    /// Why the last upload that was refused was refused.
    pub refusal: Option<&'static str>,
    pub warnings: Vec<&'static str>,
}

#[derive(Default)]
struct State {
    /// The path and the query of the open request's URL.
    target: String,
    uploads: Uploads,
}

/// A loopback server that takes the answers to one request at a time.
pub(super) struct Bucket {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Bucket {
    pub async fn start(tls: TlsAcceptor) -> std::io::Result<Self> {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let answer = move |request| std::future::ready(lock(&shared).answer(request));
        Ok(Self { server: Server::start_with(Some(tls), answer).await?, state })
    }

    /// A new ResponseURL for this request, with `signature` as its secret. Earlier ones stop working.
    pub fn open(&self, request: &Value, signature: &str) -> String {
        let parts = ["StackId", "LogicalResourceId", "RequestId"];
        let key = parts.map(|part| request[part].as_str().unwrap_or_default()).join("|");
        let target = format!(
            "/{}?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=LOCAL%2Fs3%2Faws4_request\
             &X-Amz-Expires=7200&X-Amz-SignedHeaders=host&X-Amz-Signature={signature}",
            utf8_percent_encode(&key, ESCAPED)
        );

        // Plain HTTP works in every client without our certificate.
        let url = format!("http://{}{target}", self.server.address);
        *lock(&self.state) = State { target, uploads: Uploads::default() };
        url
    }

    /// What has come since the URL was made.
    pub fn take_uploads(&self) -> Uploads {
        std::mem::take(&mut *lock(&self.state)).uploads
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    fn answer(&mut self, request: http::Request) -> http::Response {
        let target = request.uri().path_and_query().map_or("", |target| target.as_str());
        if request.method() != "PUT" {
            return self.refuse(403, "the method was not PUT");
        }
        if !percent_decode_str(target).eq(percent_decode_str(&self.target)) {
            return self.refuse(403, "the path or the query was not that of the request's ResponseURL");
        }
        if !request.headers().contains_key("content-length") {
            return self.refuse(411, "it had no Content-Length");
        }

        if target != self.target {
            self.warn(ESCAPES);
        }
        if request.headers().get("content-type").is_some_and(|value| !value.is_empty()) {
            self.warn(CONTENT_TYPE);
        }

        // The same answer again is only a retry.
        let body = request.into_body();
        let first = self.uploads.first.get_or_insert_with(|| body.clone());
        self.uploads.is_contradicted |= *first != body;
        http::Response::default()
    }

    fn refuse(&mut self, status: u16, reason: &'static str) -> http::Response {
        self.uploads.refusal = Some(reason);
        http::json(status, serde_json::json!({ "message": reason }).to_string())
    }

    fn warn(&mut self, warning: &'static str) {
        if !self.uploads.warnings.contains(&warning) {
            self.uploads.warnings.push(warning);
        }
    }
}
