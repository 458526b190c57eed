//! Builds one request. A fault in any part waits for `send`, and nothing is sent then.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use reqwest::{Method, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use super::client::Client;
use super::exchange::Exchange;
use super::headers::Headers;
use super::response::Response;
use crate::runtime::Caller;
use crate::transport::REQUEST_TIME;
use crate::{Error, ErrorCode, Result, ResultExt};

/// A request that has not been sent yet.
#[must_use = "a request does nothing until `send` is awaited"]
pub struct Request {
    caller: Caller,
    method: Method,
    url: Url,
    /// The path of the client's URL, which no message shows. That of a webhook is a secret.
    base_path: String,
    headers: Headers,
    body: Option<Bytes>,
    timeout: Option<Duration>,
    is_repeatable: bool,
    needs_json: bool,
    fault: Option<Error>,
}

impl Request {
    pub(super) fn new(client: &Client, method: Method) -> Self {
        Self {
            caller: client.caller.clone(),
            is_repeatable: method.is_safe(),
            method,
            url: client.base_url.clone(),
            base_path: client.base_url.path().trim_end_matches('/').into(),
            headers: client.headers.clone(),
            body: None,
            timeout: None,
            needs_json: false,
            fault: None,
        }
    }

    /// Replaces the URL with one that the service has given, which may be relative.
    pub(super) fn link(mut self, link: &str) -> Self {
        match self.url.join(link) {
            Ok(url) if url.origin() == self.url.origin() => self.url = url,
            _ => {
                return self.failing(Error::invalid_request(
                    "the link is not a URL with the service's own scheme, host and port",
                ));
            }
        }
        self
    }

    /// Appends a literal to the path, after a slash. It may have slashes of its own, or be only a final one.
    pub fn path(mut self, path: &'static str) -> Self {
        if path.contains(['?', '#']) {
            return self.failing(Error::internal("a path cannot have a query; add it with `query`"));
        }
        if !path.is_empty() {
            let joined =
                format!("{}/{}", self.url.path().trim_end_matches('/'), path.trim_start_matches('/'));
            self.url.set_path(&joined);
        }
        self
    }

    /// Appends one segment to the path, such as an id. It is escaped, so no value can lead to another path.
    ///
    /// `.`, `..`, the empty text and control characters cannot be sent, and are InvalidRequest.
    pub fn segment(mut self, segment: impl fmt::Display) -> Self {
        let segment = segment.to_string();
        // URL parsers drop tabs and line breaks, which could leave one of the others.
        if matches!(segment.as_str(), "" | "." | "..") || segment.contains(char::is_control) {
            let message = "a segment of the path is empty, `.` or `..`, or has a control character";
            return self.failing(Error::invalid_request(message));
        }
        // An HTTP URL always has segments.
        if let Ok(mut segments) = self.url.path_segments_mut() {
            segments.pop_if_empty().push(&segment);
        }
        self
    }

    /// Adds a parameter to the query. Messages leave the query out.
    pub fn query(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.url.query_pairs_mut().append_pair(key, &value.to_string());
        self
    }

    /// Like [`query`](Self::query), and nothing for `None`.
    pub fn query_if(self, key: &str, value: Option<impl fmt::Display>) -> Self {
        match value {
            Some(value) => self.query(key, value),
            None => self,
        }
    }

    /// Like [`Client::header`], for this request alone.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.set(&self.caller, name, value);
        self
    }

    /// Sets a JSON body.
    pub fn json(self, body: &impl Serialize) -> Self {
        match serde_json::to_vec(body).or_fail(ErrorCode::InternalFailure, "its body cannot be serialised") {
            Ok(json) => self.body("application/json", json),
            Err(error) => self.failing(error),
        }
    }

    /// Sets a body like that of an HTML form, as OAuth's token endpoints take.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let encoded = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.body("application/x-www-form-urlencoded", encoded)
    }

    /// Sets a body of any type.
    pub fn body(mut self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        self.body = Some(body.into().into());
        self.header("content-type", content_type)
    }

    /// Limits the time for the request and its retries. The call's own time still holds.
    ///
    /// The default is 25 seconds for a request that may be sent again, and all the call's time for any other.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Says that the request may be sent again after a passing fault, as a GET or a HEAD is.
    pub fn repeatable(mut self) -> Self {
        self.is_repeatable = true;
        self
    }

    /// Sends the request, and reads the whole answer. Any status but 2xx is an error.
    ///
    /// The error's code follows from the status, and is never NotFound or AlreadyExists: see
    /// [`map_status`](ResultExt::map_status).
    pub async fn send(self) -> Result<Response> {
        let label = self.label();
        let sent = async { self.into_exchange(label.clone())?.run().await };
        sent.await.map_err(|error| error.within(format_args!("{label} failed")))
    }

    /// [`send`](Self::send), and then [`Response::json`]. A body that is not JSON counts as a passing fault, so
    /// a GET is sent again.
    pub async fn fetch<T: DeserializeOwned>(mut self) -> Result<T> {
        self.needs_json = true;
        self.send().await?.json()
    }

    /// The method and the path from the client's URL on, for messages.
    fn label(&self) -> String {
        let path = self.url.path();
        let own_path = path.strip_prefix(&self.base_path).unwrap_or(path);
        format!("{} /{}", self.method, own_path.trim_start_matches('/'))
    }

    fn into_exchange(self, label: String) -> Result<Exchange> {
        if let Some(fault) = self.fault {
            return Err(fault);
        }
        let now = Instant::now();
        let time_left = self.caller.budget().end_of_requests().saturating_duration_since(now);
        if time_left.is_zero() {
            let message = "the call's time is used up, or the client is that of an earlier call";
            return Err(Error::new(ErrorCode::NetworkFailure, message));
        }
        // To give up a change early would leave it unknown whether it has happened.
        let usual_timeout = if self.is_repeatable { REQUEST_TIME } else { time_left };
        Ok(Exchange {
            label,
            headers: self.headers.to_map()?,
            caller: self.caller,
            method: self.method,
            url: self.url,
            body: self.body,
            end: now + self.timeout.unwrap_or(usual_timeout).min(time_left),
            needs_json: self.needs_json,
            is_repeatable: self.is_repeatable,
        })
    }

    fn failing(mut self, fault: Error) -> Self {
        self.fault.get_or_insert(fault);
        self
    }
}

/// Leaves out the query, the headers and the body, which may hold credentials.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Request").field(&self.label()).finish_non_exhaustive()
    }
}
