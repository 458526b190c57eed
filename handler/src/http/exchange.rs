//! Sends one request: through its redirects, again after a passing fault if that is safe, and within its time.

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use reqwest::{Method, StatusCode, Url, redirect};
use serde::de::IgnoredAny;
use tokio::time::{Instant, sleep, timeout_at};

use super::refusal::refusal;
use super::response::Response;
use crate::backoff::SETTLING_TIME;
use crate::error::Source;
use crate::runtime::Caller;
use crate::transport::{self, CONNECT_TIME, IDLE_TIME, SharedClients, root_cause};
use crate::{Error, ErrorCode, Result, ResultExt};

const MAX_ATTEMPTS: u32 = 4;
/// The pause between attempts starts here, and doubles.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Another attempt is made only if it has this long.
const SHORTEST_ATTEMPT: Duration = Duration::from_millis(500);
const MAX_REDIRECTS: usize = 5;
/// Five times what Lambda lets a handler answer.
const MAX_BODY_MIB: usize = 32;

static CLIENTS: SharedClients<(), reqwest::Client> = SharedClients::new();

/// A request that is ready to be sent.
pub(super) struct Exchange {
    /// The method and the path, for messages.
    pub label: String,
    pub caller: Caller,
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    /// When all attempts must have ended.
    pub end: Instant,
    pub is_repeatable: bool,
    /// Whether a success whose body is not JSON is a fault.
    pub needs_json: bool,
}

impl Exchange {
    pub async fn run(self) -> Result<Response> {
        let mut attempts = 1;
        loop {
            let error = match self.attempt().await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            let backoff = FIRST_PAUSE * 2u32.pow(attempts - 1);
            let pause = backoff.max(error.retry_after().unwrap_or_default());
            let time_left = self.end.saturating_duration_since(Instant::now());
            let has_room = attempts < MAX_ATTEMPTS && pause.saturating_add(SHORTEST_ATTEMPT) < time_left;
            if !(self.is_repeatable && error.code().is_retriable() && has_room) {
                return Err(error);
            }
            tracing::info!("{} is tried again in {pause:?}: {error}", self.label);
            sleep(pause).await;
            attempts += 1;
        }
    }

    /// An attempt may use all the time that is left, so a slow request is never sent twice.
    async fn attempt(&self) -> Result<Response> {
        let seconds = self.end.saturating_duration_since(Instant::now()).as_secs_f32();
        let Ok(outcome) = timeout_at(self.end, self.follow_redirects()).await else {
            let error =
                Error::new(ErrorCode::NetworkFailure, format!("no whole answer within {seconds:.1} s"));
            return Err(error.with_retry_after((!self.is_repeatable).then_some(SETTLING_TIME)));
        };
        let response = outcome?;
        let status = response.status;
        tracing::debug!("{} answered {status}", self.label);
        if !status.is_success() {
            return Err(refusal(&response, &self.caller));
        }
        if self.needs_json && serde_json::from_slice::<IgnoredAny>(&response.body).is_err() {
            return Err(Error::new(
                ErrorCode::ServiceInternalError,
                format!("HTTP {status}, but its body is not JSON"),
            ));
        }
        Ok(response)
    }

    /// reqwest's own way would take every header but a few to another host, and turn a moved POST into a GET.
    async fn follow_redirects(&self) -> Result<Response> {
        let mut url = self.url.clone();
        let mut is_see_other = false;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(url.clone(), is_see_other).await?;
            let Some(location) = response.header("location") else { return Ok(response) };
            match response.status {
                StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => {}
                StatusCode::SEE_OTHER => is_see_other = true,
                StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND
                    if self.method.is_safe() || is_see_other => {}
                _ => return Ok(response),
            }
            url = match url.join(location) {
                Ok(next) if next.origin() == self.url.origin() => next,
                _ => {
                    return Err(astray(format!(
                        "{} leads to another host, port or scheme, and is not followed",
                        response.status
                    )));
                }
            };
        }
        Err(astray(format!("it was redirected more than {MAX_REDIRECTS} times")))
    }

    /// One request and its answer. After "See Other", the request is a GET of the result.
    async fn send(&self, url: Url, is_see_other: bool) -> Result<Response> {
        let mut request = reqwest::Request::new(self.method.clone(), url);
        *request.headers_mut() = self.headers.clone();
        if is_see_other {
            *request.method_mut() = Method::GET;
            request.headers_mut().remove(CONTENT_TYPE);
        } else if let Some(body) = &self.body {
            *request.body_mut() = Some(body.clone().into());
        } else if matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            // Some servers answer 411 without it, and hyper leaves it out for an empty body.
            request.headers_mut().insert(CONTENT_LENGTH, 0.into());
        }

        let client =
            CLIENTS.get((), build_client).or_fail(ErrorCode::InternalFailure, "no client can be made")?;
        let mut answer = client.execute(request).await.map_err(|error| self.unanswered(error))?;
        let mut body = Vec::new();
        while let Some(chunk) = answer.chunk().await.map_err(|error| self.unanswered(error))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY_MIB << 20 {
                return Err(astray(format!("the answer is larger than the limit of {MAX_BODY_MIB} MiB")));
            }
        }
        let headers = std::mem::take(answer.headers_mut());
        Ok(Response { label: self.label.clone(), status: answer.status(), headers, body })
    }

    fn unanswered(&self, error: reqwest::Error) -> Error {
        // The URL's query may hold a credential.
        let error = error.without_url();
        let host = self.url.host_str().unwrap_or_default();
        let what = if error.is_connect() { "no connection to" } else { "no whole answer from" };
        // A certificate that is refused does not mend itself, so it must not be retriable.
        let is_lasting = transport::is_refused_by_tls(&error);
        let code = if is_lasting { ErrorCode::GeneralServiceException } else { ErrorCode::NetworkFailure };
        Error::new(code, format!("{what} {host} ({})", root_cause(&error))).with_source(error)
    }
}

/// The service has answered in a way that no retry would change.
fn astray(message: String) -> Error {
    Error::new(ErrorCode::GeneralServiceException, message)
}

fn build_client() -> Result<reqwest::Client, Source> {
    let builder = reqwest::Client::builder()
        .use_preconfigured_tls(transport::tls()?)
        .connect_timeout(CONNECT_TIME)
        .pool_idle_timeout(IDLE_TIME)
        .redirect(redirect::Policy::none())
        .no_proxy()
        // Some services refuse a request without one.
        .user_agent(concat!("cfn-handler/", env!("CARGO_PKG_VERSION")));
    Ok(builder.build()?)
}
