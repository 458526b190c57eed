//! The little HTTP that the loopback servers share.
//!
//! A server is a function from a whole request to a whole response. Bodies are limited in size, and all
//! connections end when the server is dropped.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::HeaderName;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

/// Far above Lambda's own limit, so that an oversized body is read and can be explained.
const MAX_BODY: usize = 64 << 20;
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(50);
/// The first byte that a TLS client sends. No HTTP request starts with it.
const TLS_HANDSHAKE: u8 = 0x16;

pub(crate) type Request = hyper::Request<Bytes>;
pub(crate) type Response = hyper::Response<Full<Bytes>>;

/// A response with the content type of JSON.
pub(crate) fn json(status: u16, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status.try_into().unwrap_or_default();
    set_header(&mut response, "content-type", "application/json");
    response
}

/// Adds a header, unless HTTP cannot carry its value. `name` must be in lower case.
pub(crate) fn set_header(response: &mut Response, name: &'static str, value: &str) {
    if let Ok(value) = value.parse() {
        response.headers_mut().append(HeaderName::from_static(name), value);
    }
}

/// Answers each request that reaches `listener`, until the future is dropped. With `tls`, a client may speak
/// either HTTP or HTTPS.
pub(crate) async fn serve<F, R>(listener: TcpListener, tls: Option<TlsAcceptor>, answer: F) -> Infallible
where
    F: Fn(Request) -> R + Clone + Send + Sync + 'static,
    R: Future<Output = Response> + Send,
{
    let mut connections = JoinSet::new();
    loop {
        // A client may have hung up already, or the file descriptors may have run out for a while.
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
            continue;
        };
        let _ = stream.set_nodelay(true);

        // The set keeps each finished connection until it is joined.
        while connections.try_join_next().is_some() {}

        let answer = answer.clone();
        let tls = tls.clone();
        connections.spawn(async move {
            match tls {
                Some(tls) if starts_with_handshake(&stream).await => {
                    if let Ok(stream) = tls.accept(stream).await {
                        serve_connection(stream, answer).await;
                    }
                }
                _ => serve_connection(stream, answer).await,
            }
        });
    }
}

async fn starts_with_handshake(stream: &TcpStream) -> bool {
    let mut first = [0];
    stream.peek(&mut first).await.is_ok() && first == [TLS_HANDSHAKE]
}

async fn serve_connection<R>(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    answer: impl Fn(Request) -> R + Clone,
) where
    R: Future<Output = Response>,
{
    let service = service_fn(move |request| read_and_answer(request, answer.clone()));
    // A connection that breaks concerns only its client.
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
}

async fn read_and_answer<R>(
    request: hyper::Request<Incoming>,
    answer: impl Fn(Request) -> R,
) -> Result<Response, Infallible>
where
    R: Future<Output = Response>,
{
    let (head, body) = request.into_parts();
    let response = match Limited::new(body, MAX_BODY).collect().await {
        Ok(body) => answer(Request::from_parts(head, body.to_bytes())).await,
        Err(_) => json(413, r#"{"message":"the body is incomplete or too large"}"#),
    };
    Ok(response)
}

/// A server on a free loopback port. It stops when dropped.
pub(crate) struct Server {
    pub address: std::net::SocketAddr,
    task: JoinHandle<Infallible>,
}

impl Server {
    pub async fn start<F, R>(answer: F) -> std::io::Result<Self>
    where
        F: Fn(Request) -> R + Clone + Send + Sync + 'static,
        R: Future<Output = Response> + Send + 'static,
    {
        Self::start_with(None, answer).await
    }

    /// With `tls`, the one port takes both HTTP and HTTPS.
    pub async fn start_with<F, R>(tls: Option<TlsAcceptor>, answer: F) -> std::io::Result<Self>
    where
        F: Fn(Request) -> R + Clone + Send + Sync + 'static,
        R: Future<Output = Response> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        Ok(Self { address: listener.local_addr()?, task: tokio::spawn(serve(listener, tls, answer)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}
