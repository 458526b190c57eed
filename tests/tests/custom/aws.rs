//! A loopback server for the two things that a custom resource calls: its response URL and Lambda.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpListener;

/// The path and query of the response URL, with the escapes that S3 has signed.
pub const SIGNED_PATH: &str = "/arn%3Aaws%3Acloudformation%7CThing?Expires=1&Signature=a-secret-signature%3D";

/// In place of a status: the connection is closed once the request has arrived.
pub const HANG_UP: u16 = 0;

#[derive(Default)]
struct State {
    received: Vec<Request<Vec<u8>>>,
    /// The statuses with which the next requests of each method are refused.
    refusals: VecDeque<(Method, u16)>,
}

pub struct Aws {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Aws {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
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

    /// Refuses one more request of this method.
    pub fn refuse(&self, method: Method, status: u16) {
        self.state.lock().unwrap().refusals.push_back((method, status));
    }

    /// The requests of this method since the last call, refused ones too.
    pub fn take(&self, method: Method) -> Vec<Request<Vec<u8>>> {
        let mut state = self.state.lock().unwrap();
        state.received.extract_if(.., |request| request.method() == method).collect()
    }

    /// The one answer to `request`, which must keep every rule of the protocol.
    #[track_caller]
    pub fn only_answer(&self, request: &Value) -> Value {
        let puts = self.take(Method::PUT);
        assert_eq!(puts.len(), 1, "there must be exactly one answer");
        let put = &puts[0];
        assert_eq!(put.uri(), SIGNED_PATH);
        assert_eq!(put.headers()["content-type"], "");
        assert_eq!(put.headers()["content-length"], put.body().len().to_string());
        assert!(put.body().len() <= 4096);

        let answer: Value = serde_json::from_slice(put.body()).unwrap();
        for key in ["StackId", "RequestId", "LogicalResourceId"] {
            assert_eq!(answer[key], request[key]);
        }
        assert!((1..=1024).contains(&answer["PhysicalResourceId"].as_str().unwrap().len()));
        let has_failed = answer["Status"] != "SUCCESS";
        assert!(!has_failed || answer["Reason"].as_str().is_some_and(|reason| !reason.is_empty()));
        let must_keep_id =
            request["RequestType"] == "Delete" || (request["RequestType"] == "Update" && has_failed);
        if must_keep_id {
            assert_eq!(answer["PhysicalResourceId"], request["PhysicalResourceId"]);
        }
        answer
    }
}

async fn answer(
    request: Request<Incoming>,
    state: Arc<Mutex<State>>,
) -> hyper::http::Result<Response<String>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.unwrap().to_bytes().to_vec();

    let mut state = state.lock().unwrap();
    let refusal = state.refusals.pop_front_if(|(method, _)| *method == head.method);
    let success = if head.method == Method::POST { 202 } else { 200 };
    state.received.push(Request::from_parts(head, body));
    let status = refusal.map_or(success, |(_, status)| status);
    Response::builder().status(status).body(String::new())
}
