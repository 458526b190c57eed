//! Stands in for CloudWatch and for a custom resource's `ResponseURL`, over HTTP or TLS, at once or with a lag.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use cfn_local::Bootstrap;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;

/// How the server is reached.
#[derive(Clone, Copy)]
pub struct Network {
    pub has_tls: bool,
    /// Added to each call.
    pub lag: Duration,
}

impl Network {
    pub const PLAIN: Self = Self { has_tls: false, lag: Duration::ZERO };
    pub const TLS: Self = Self { has_tls: true, lag: Duration::ZERO };
}

/// A server on loopback. It runs until the benchmark ends.
pub struct Cloud {
    pub url: String,
    /// Its certificate, or nothing without TLS.
    roots: NamedTempFile,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The streams of each log group.
    streams: BTreeMap<String, BTreeSet<String>>,
    received: Received,
}

/// What has arrived, so that a subject cannot seem fast by leaving it out.
#[derive(Default)]
pub struct Received {
    pub batches_of_lines: usize,
    pub calls_with_metrics: usize,
    pub answers: Vec<Value>,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cloud {
    pub async fn start(network: Network) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let mut roots = NamedTempFile::new()?;
        let tls = network.has_tls.then(|| self_signed(&mut roots)).transpose()?;
        let url = format!("{}://{}", if network.has_tls { "https" } else { "http" }, listener.local_addr()?);
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream, tls.clone(), network.lag, shared.clone()));
            }
        });
        Ok(Self { url, roots, state })
    }

    /// Has a subject call this server and trust it, in place of any certificates that this machine names.
    pub fn wire(&self, bootstrap: Bootstrap) -> Bootstrap {
        bootstrap
            .log_sink(false)
            .env("AWS_ENDPOINT_URL", &self.url)
            .env("AWS_ENDPOINT_URL_CLOUDWATCH", &self.url)
            .env("AWS_ENDPOINT_URL_CLOUDWATCH_LOGS", &self.url)
            .env("AWS_CA_BUNDLE", self.roots.path())
            .env("SSL_CERT_FILE", self.roots.path())
    }

    /// All that has arrived since the last call of this.
    pub fn take_received(&self) -> Received {
        std::mem::take(&mut lock(&self.state).received)
    }
}

/// Makes a certificate, and writes it to `roots`.
fn self_signed(roots: &mut impl Write) -> Result<TlsAcceptor> {
    // rcgen would choose P-384, whose signatures take far longer to check than those of AWS's certificates.
    let signing_key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
    let cert = rcgen::CertificateParams::new(["127.0.0.1".into()])?.self_signed(&signing_key)?;
    roots.write_all(cert.pem().as_bytes())?;
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, which loopback does not need")]
    let provider = Arc::new(ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![cert.der().clone()], signing_key.into())?;
    Ok(Arc::new(config).into())
}

async fn serve(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    lag: Duration,
    state: Arc<Mutex<State>>,
) -> Result<()> {
    stream.set_nodelay(true)?;
    let service = service_fn(|request| answer(request, lag, &state));
    let server = http1::Builder::new();
    match tls {
        Some(tls) => server.serve_connection(TokioIo::new(tls.accept(stream).await?), service).await?,
        None => server.serve_connection(TokioIo::new(stream), service).await?,
    }
    Ok(())
}

async fn answer(
    request: Request<Incoming>,
    lag: Duration,
    state: &Mutex<State>,
) -> Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    if !lag.is_zero() {
        tokio::time::sleep(lag).await;
    }
    let mut state = lock(state);
    let response = Response::builder();
    if head.method == Method::PUT {
        state.received.answers.push(serde_json::from_slice(&body)?);
        return Ok(response.body(Full::default())?);
    }
    let target = head.headers.get("x-amz-target").map(|target| target.to_str()).transpose()?;
    if let Some(operation) = target.and_then(|target| target.strip_prefix("Logs_20140328.")) {
        let (status, reply) = state.call_logs(operation, &serde_json::from_slice(&body)?);
        return Ok(response.status(status).body(reply.to_string().into())?);
    }
    state.received.calls_with_metrics += 1;
    // Python's SDK speaks CBOR to CloudWatch, and wants an empty map back. We send a form, and read only the status.
    Ok(response.header("smithy-protocol", "rpc-v2-cbor").body(b"\xa0"[..].into())?)
}

impl State {
    /// The status and the body for an operation of CloudWatch Logs.
    fn call_logs(&mut self, operation: &str, request: &Value) -> (u16, Value) {
        let missing = |what: &str| {
            let message = format!("The specified log {what} does not exist.");
            (400, json!({ "__type": "ResourceNotFoundException", "message": message }))
        };
        let group = request["logGroupName"].as_str().unwrap_or_default();
        let stream = request["logStreamName"].as_str().unwrap_or_default();
        match (operation, self.streams.get_mut(group)) {
            ("CreateLogGroup", _) => _ = self.streams.entry(group.into()).or_default(),
            (_, None) => return missing("group"),
            ("CreateLogStream", Some(streams)) => _ = streams.insert(stream.into()),
            (_, Some(streams)) if streams.contains(stream) => self.received.batches_of_lines += 1,
            _ => return missing("stream"),
        }
        // The service ignores sequence tokens, but AWS's Python library fails if the answer has none.
        (200, json!({ "nextSequenceToken": "1" }))
    }
}
