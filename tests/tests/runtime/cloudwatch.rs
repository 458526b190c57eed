//! A loopback CloudWatch that enforces the service's limits, and can be told to misbehave.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Answers with this HTTP status and error code.
    Refuse(u16, &'static str),
    /// Does nothing, and never answers.
    Hang,
    /// Does what was asked, and answers this much later.
    Lag(Duration),
}

/// A fault that strikes only some calls.
#[derive(Clone)]
pub struct Spell {
    pub fault: Fault,
    pub operation: &'static str,
    /// Smaller requests are spared.
    pub min_bytes: usize,
    /// How many more calls it strikes.
    pub times: usize,
}

/// A log event that was accepted.
#[derive(Debug)]
pub struct Line {
    pub access_key: String,
    pub group: String,
    pub stream: String,
    pub text: String,
}

/// How the server is to behave, and what it has received.
#[derive(Default)]
pub struct State {
    /// Strikes every call.
    pub fault: Option<Fault>,
    pub spells: Vec<Spell>,
    /// How long each batch of over 100 KB takes.
    pub slowness: Duration,
    pub connections: usize,
    /// Each operation, with the access key that signed it.
    pub calls: Vec<(String, String)>,
    pub lines: Vec<Line>,
    /// The form fields of each PutMetricData.
    pub metrics: Vec<BTreeMap<String, String>>,
    /// The tasks that serve the connections.
    servers: JoinSet<hyper::Result<()>>,
    /// The streams of each log group.
    streams: BTreeMap<String, BTreeSet<String>>,
}

pub struct CloudWatch {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl CloudWatch {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let of_connection = shared.clone();
                let service = service_fn(move |request| answer(request, of_connection.clone()));
                let mut state = shared.lock().unwrap();
                state.connections += 1;
                state.servers.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Closes every connection, as the service does with idle ones.
    pub async fn hang_up(&self) {
        let mut servers = std::mem::take(&mut self.state().servers);
        servers.shutdown().await;
    }

    /// The lines since the last call of this.
    pub fn take_text(&self) -> String {
        self.state().lines.drain(..).map(|line| line.text + "\n").collect()
    }
}

async fn answer(
    request: Request<Incoming>,
    state: Arc<Mutex<State>>,
) -> Result<Response<String>, Infallible> {
    let header = |name| request.headers().get(name).map_or("", |value| value.to_str().unwrap()).to_owned();
    // The header begins `AWS4-HMAC-SHA256 Credential=KEY/`.
    let access_key = header("authorization").split(['=', '/']).nth(1).unwrap().to_owned();
    // CloudWatch Logs names its operation in this header. Metrics come as a form, without it.
    let operation = header("x-amz-target").split('.').nth(1).unwrap_or("PutMetricData").to_owned();
    let body = request.collect().await.unwrap().to_bytes();
    if body.len() > 100_000 {
        let slowness = state.lock().unwrap().slowness;
        tokio::time::sleep(slowness).await;
    }
    let fault = {
        let mut state = state.lock().unwrap();
        state.calls.push((operation.clone(), access_key.clone()));
        state.fault.or_else(|| state.take_fault(&operation, body.len()))
    };
    let apply = || state.lock().unwrap().apply(&operation, &access_key, &body).map_err(|code| (400, code));
    let outcome = match fault {
        None => apply(),
        Some(Fault::Refuse(status, code)) => Err((status, code)),
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::Lag(delay)) => {
            let outcome = apply();
            tokio::time::sleep(delay).await;
            outcome
        }
    };
    let (status, body) = match outcome {
        Ok(()) => (200, json!({})),
        Err((status, code)) => (status, json!({ "__type": code, "message": "refused" })),
    };
    Ok(Response::builder().status(status).body(body.to_string()).unwrap())
}

impl State {
    /// How many calls of an operation have come in.
    pub fn count(&self, operation: &str) -> usize {
        self.calls.iter().filter(|(name, _)| name == operation).count()
    }

    fn take_fault(&mut self, operation: &str, bytes: usize) -> Option<Fault> {
        let strikes =
            |spell: &Spell| spell.times > 0 && spell.operation == operation && bytes >= spell.min_bytes;
        let spell = self.spells.iter_mut().find(|spell| strikes(spell))?;
        spell.times -= 1;
        Some(spell.fault)
    }

    /// Does what a call asks, or returns the service's error code.
    fn apply(&mut self, operation: &str, access_key: &str, body: &[u8]) -> Result<(), &'static str> {
        if operation == "PutMetricData" {
            self.metrics.push(form_urlencoded::parse(body).into_owned().collect());
            return Ok(());
        }
        let request: Value = serde_json::from_slice(body).unwrap();
        let group = request["logGroupName"].as_str().unwrap_or_default();
        let stream = request["logStreamName"].as_str().unwrap_or_default();

        match (operation, self.streams.get_mut(group)) {
            ("CreateLogGroup", Some(_)) => return Err("ResourceAlreadyExistsException"),
            ("CreateLogGroup", None) => {
                self.streams.insert(group.into(), BTreeSet::new());
            }
            ("CreateLogStream", Some(streams)) if !stream.contains([':', '*']) => {
                let is_new = streams.insert(stream.into());
                if !is_new {
                    return Err("ResourceAlreadyExistsException");
                }
            }
            ("PutLogEvents", Some(streams)) if streams.contains(stream) => {
                let events = request["logEvents"].as_array().unwrap();
                if !is_within_limits(events) {
                    return Err("InvalidParameterException");
                }
                for event in events {
                    self.lines.push(Line {
                        access_key: access_key.into(),
                        group: group.into(),
                        stream: stream.into(),
                        text: event["message"].as_str().unwrap().into(),
                    });
                }
            }
            _ => return Err("ResourceNotFoundException"),
        }
        Ok(())
    }
}

/// Whether PutLogEvents takes this batch: by its count, its size, the size of each event, and their order.
fn is_within_limits(events: &[Value]) -> bool {
    /// What the service adds to each message when it measures a batch.
    const EVENT_OVERHEAD: usize = 26;
    let batch_bytes: usize =
        events.iter().map(|event| event["message"].as_str().unwrap().len() + EVENT_OVERHEAD).sum();
    // As JSON, an empty message is its two quotes, so this refuses that too.
    let fits = |event: &Value| (3..256_000).contains(&event["message"].to_string().len());

    events.len() <= 10_000
        && batch_bytes <= 1 << 20
        && events.iter().all(fits)
        && events.is_sorted_by_key(|event| event["timestamp"].as_u64())
}
