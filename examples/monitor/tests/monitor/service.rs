//! The uptime service, on loopback. Every request needs the header `X-Api-Key`.
//!
//! | Request | Answer |
//! |---|---|
//! | `POST /v1/monitors` | The new monitor, with a numeric `id`. Its `reference` is free text |
//! | `GET /v1/monitors?reference=&cursor=` | `monitors`, two a page, and `next_cursor` |
//! | `GET`, `PUT /v1/monitors/ID` | The monitor. After a change its `state` is `pending`, and then `active` or `rejected` |
//! | `DELETE /v1/monitors/ID` | 204 |

use std::collections::{BTreeMap, VecDeque};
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

pub const API_KEY: &str = "an-example-api-key";
const PAGE_SIZE: usize = 2;
const WRITABLE: [&str; 7] =
    ["name", "url", "interval_seconds", "paused", "request_headers", "alerts", "reference"];

/// What goes wrong with one request.
#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    /// It is refused with 429, and this `Retry-After`.
    Throttle(&'static str),
    /// It is answered late.
    Lag,
    /// It takes effect, but a proxy's page comes back with this status.
    Junk(u16),
}

#[derive(Default)]
pub struct State {
    pub monitors: BTreeMap<u64, Value>,
    /// How many monitors there have ever been.
    pub made: u64,
    /// Trouble for the next requests of each method.
    pub planned: VecDeque<(&'static str, Trouble)>,
    /// Trouble for every third request, in turn.
    pub recurring: Vec<Trouble>,
    pub requests: usize,
}

pub struct Service {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Service {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let shared = shared.clone();
                let service = service_fn(move |request| answer(request, shared.clone()));
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

async fn answer(
    request: Request<Incoming>,
    state: Arc<Mutex<State>>,
) -> hyper::http::Result<Response<String>> {
    let (head, body) = request.into_parts();
    let body = serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap_or_default();
    let key = head.headers.get("x-api-key").and_then(|key| key.to_str().ok()).unwrap_or_default();
    if key != API_KEY {
        return Response::builder()
            .status(401)
            .body(json!({ "error": format!("No account has the key {key}") }).to_string());
    }

    let trouble = state.lock().unwrap().next_trouble(head.method.as_str());
    match trouble {
        Some(Trouble::Throttle(delay)) => {
            return Response::builder().status(429).header("retry-after", delay).body("Slow down".into());
        }
        Some(Trouble::Lag) => tokio::time::sleep(Duration::from_millis(50)).await,
        _ => {}
    }
    let (status, json) = state.lock().unwrap().serve(head.method.as_str(), &head.uri, body);
    match trouble {
        Some(Trouble::Junk(status)) => {
            Response::builder().status(status).body("<html>\n<h1>Oops</h1>".into())
        }
        _ => Response::builder().status(status).body(json.to_string()),
    }
}

impl State {
    fn next_trouble(&mut self, method: &str) -> Option<Trouble> {
        self.requests += 1;
        if let Some((_, trouble)) = self.planned.pop_front_if(|(wanted, _)| *wanted == method) {
            return Some(trouble);
        }
        let turn = (self.requests / 3).checked_rem(self.recurring.len())?;
        let trouble = self.recurring[turn];
        // The repeat of such a DELETE is rightly NotFound, which a stack takes for success and the suite does not.
        let hides_a_deletion = method == "DELETE" && matches!(trouble, Trouble::Junk(_));
        (self.requests.is_multiple_of(3) && !hides_a_deletion).then_some(trouble)
    }

    fn serve(&mut self, method: &str, uri: &hyper::Uri, body: Value) -> (u16, Value) {
        if let Some(key) =
            body.as_object().and_then(|body| body.keys().find(|key| !WRITABLE.contains(&key.as_str())))
        {
            return (422, json!({ "errors": [format!("{key} cannot be set")] }));
        }
        let id = uri.path().strip_prefix("/v1/monitors/").and_then(|id| id.parse().ok());
        let id = id.filter(|id| self.monitors.contains_key(id));
        match (method, uri.path(), id) {
            ("GET", "/v1/monitors", _) => (200, self.page(uri.query().unwrap_or_default())),
            ("POST", "/v1/monitors", _) => {
                self.made += 1;
                (201, self.save(self.made, body))
            }
            ("GET", _, Some(id)) => (200, self.look_at(id)),
            ("PUT", _, Some(id)) => (200, self.save(id, body)),
            ("DELETE", _, Some(id)) => {
                self.monitors.remove(&id);
                (204, Value::Null)
            }
            _ => (404, json!({ "error": "There is no such monitor" })),
        }
    }

    /// Like a real service, it adds keys of its own, and has `null` for what is not set.
    fn save(&mut self, id: u64, mut monitor: Value) -> Value {
        for key in WRITABLE {
            monitor[key] = monitor[key].take();
        }
        for alert in monitor["alerts"].as_array_mut().into_iter().flatten() {
            alert["last_sent_at"] = "2026-01-01T00:00:00Z".into();
        }
        monitor["id"] = id.into();
        monitor["state"] = "pending".into();
        monitor["dashboard_url"] = format!("https://uptime.example.com/{id}").into();
        self.monitors.insert(id, monitor.clone());
        monitor
    }

    /// A monitor is pending until it has been looked at once.
    fn look_at(&mut self, id: u64) -> Value {
        let monitor = self.monitors.get_mut(&id).unwrap();
        let seen = monitor.clone();
        let is_private = monitor["url"].as_str().unwrap().contains(".internal");
        monitor["state"] = if is_private { "rejected" } else { "active" }.into();
        seen
    }

    fn page(&self, query: &str) -> Value {
        let query: BTreeMap<_, _> = form_urlencoded::parse(query.as_bytes()).collect();
        let first_id = query.get("cursor").map_or(0, |cursor| cursor.parse().unwrap());
        let is_wanted =
            |monitor: &&Value| query.get("reference").is_none_or(|wanted| monitor["reference"] == **wanted);
        let mut found = self.monitors.range(first_id..).map(|(_, monitor)| monitor).filter(is_wanted);
        let monitors: Vec<_> = found.by_ref().take(PAGE_SIZE).collect();
        json!({ "monitors": monitors, "next_cursor": found.next().map(|monitor| monitor["id"].to_string()) })
    }
}
