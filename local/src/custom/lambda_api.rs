//! Stands in for Lambda's API, so that a function can go on with its work by invoking itself.
//!
//! That is the only call that it accepts. Any other is passed on to the user's own endpoint if that speaks
//! plain HTTP, and otherwise gets an error that says why, never a false success.

use std::collections::VecDeque;
use std::error::Error;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::Uri;
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use serde_json::json;
use tokio::net::TcpStream;

use crate::host::{FUNCTION_ARN, FUNCTION_NAME};
use crate::http::{self, Server};

/// The most that Lambda takes as the payload of an asynchronous invocation.
const MAX_PAYLOAD: usize = 1 << 20;

pub(crate) const NOT_SERVED: &str = "the function called Lambda's API, whose local stand-in only lets it \
    invoke itself asynchronously; other calls go to AWS_ENDPOINT_URL_LAMBDA or AWS_ENDPOINT_URL if you set \
    one to an http:// address";

#[derive(Default)]
struct State {
    /// The open request's `ServiceToken`, which is one more name of the function.
    service_token: String,
    pending: VecDeque<Bytes>,
    refusals: usize,
}

/// A loopback server for `AWS_ENDPOINT_URL_LAMBDA`.
pub(super) struct LambdaApi {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl LambdaApi {
    /// `own_endpoint` is where the function's calls to Lambda would have gone without this server.
    pub async fn start(own_endpoint: Option<Uri>) -> std::io::Result<Self> {
        let own_endpoint = own_endpoint.filter(|endpoint| endpoint.scheme_str() == Some("http"));
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server =
            Server::start(move |request| answer(request, shared.clone(), own_endpoint.clone())).await?;
        Ok(Self { server, state })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.address)
    }

    /// Starts on a new request, and forgets what is left of the last one.
    pub fn open(&self, service_token: &str) {
        let mut state = lock(&self.state);
        state.service_token = service_token.into();
        state.pending.clear();
    }

    /// The next payload that the function has sent to itself.
    pub fn next_payload(&self) -> Option<Bytes> {
        lock(&self.state).pending.pop_front()
    }

    /// How many calls have been refused with [`NOT_SERVED`], over all requests.
    pub fn refusals(&self) -> usize {
        lock(&self.state).refusals
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn answer(
    request: http::Request,
    state: Arc<Mutex<State>>,
    own_endpoint: Option<Uri>,
) -> http::Response {
    if is_self_invocation(&request, &lock(&state).service_token) {
        if request.body().len() > MAX_PAYLOAD {
            return error(413, "RequestTooLargeException", "an asynchronous invocation takes at most 1 MiB");
        }
        lock(&state).pending.push_back(request.into_body());
        return http::json(202, "");
    }

    let Some(endpoint) = own_endpoint else {
        lock(&state).refusals += 1;
        return error(403, "AccessDeniedException", NOT_SERVED);
    };
    forward(request, &endpoint).await.unwrap_or_else(|cause| {
        error(502, "ServiceException", &format!("your own endpoint for Lambda gave no answer: {cause}"))
    })
}

fn is_self_invocation(request: &http::Request, service_token: &str) -> bool {
    let path = request.uri().path();
    let name = path.strip_prefix("/2015-03-31/functions/").and_then(|rest| rest.strip_suffix("/invocations"));
    let Some(name) = name else { return false };
    let name = percent_decode_str(name).decode_utf8_lossy();
    let name = name.strip_suffix(":$LATEST").unwrap_or(&name);

    let is_asynchronous = request.headers().get("x-amz-invocation-type").is_some_and(|kind| kind == "Event");
    request.method() == "POST"
        && is_asynchronous
        && [FUNCTION_NAME, FUNCTION_ARN, service_token].contains(&name)
}

/// An error in the form that the SDKs read.
fn error(status: u16, code: &str, message: &str) -> http::Response {
    let mut response = http::json(status, json!({ "message": message }).to_string());
    http::set_header(&mut response, "x-amzn-errortype", code);
    response
}

/// Passes a call on with all its headers, since its signature covers them.
async fn forward(
    mut request: http::Request,
    endpoint: &Uri,
) -> Result<http::Response, Box<dyn Error + Send + Sync>> {
    let prefix = endpoint.path().trim_end_matches('/');
    *request.uri_mut() = format!("{prefix}{}", request.uri()).parse()?;

    let address = format!("{}:{}", endpoint.host().unwrap_or_default(), endpoint.port_u16().unwrap_or(80));
    let stream = TokioIo::new(TcpStream::connect(address).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
    // The connection ends by itself once the sender is dropped.
    tokio::spawn(connection);

    let (head, body) = sender.send_request(request.map(Full::new)).await?.into_parts();
    Ok(http::Response::from_parts(head, Full::new(body.collect().await?.to_bytes())))
}
