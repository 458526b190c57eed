//! The misbehaving shelf as a process, wired to a loopback CloudWatch.

use std::time::Duration;

use cfn_local::{Bootstrap, Handler};
use serde_json::{Value, json};

use crate::cloudwatch::CloudWatch;
use crate::{create_with, valid};

pub struct Shelf {
    pub handler: Handler,
    pub cloudwatch: CloudWatch,
    /// What the process printed during the last invocation.
    pub printed: String,
}

/// A CREATE that makes the shelf misbehave as `name` says, `count` times.
pub fn misbehave(name: &str, count: usize) -> Value {
    create_with(json!({ "Name": name, "Capacity": count }))
}

/// Without the provider's credentials, nothing is delivered to CloudWatch.
pub fn without_provider(mut request: Value) -> Value {
    request["requestData"]["providerCredentials"].take();
    request
}

impl Shelf {
    pub async fn start() -> Self {
        Self::start_with(&[], Duration::from_secs(120)).await
    }

    pub async fn start_with(env: &[(&str, &str)], timeout: Duration) -> Self {
        let cloudwatch = CloudWatch::start().await;
        let mut bootstrap =
            Bootstrap::new(env!("CARGO_BIN_EXE_misbehaving-shelf")).log_sink(false).timeout(timeout);
        for name in ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_CLOUDWATCH", "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS"] {
            bootstrap = bootstrap.env(name, &cloudwatch.url);
        }
        // The developer's own settings must not change what the process prints.
        bootstrap = bootstrap.env("RUST_LOG", "").env("RUST_BACKTRACE", "0");
        for (name, value) in env {
            bootstrap = bootstrap.env(name, value);
        }
        Self { handler: Handler::process(bootstrap), cloudwatch, printed: String::new() }
    }

    pub async fn send_bytes(&mut self, payload: Vec<u8>) -> Value {
        let invocation = self.handler.invoke(payload).await;
        self.printed = invocation.log;
        let body = invocation.response.unwrap_or_else(|fault| panic!("{fault}\n{}", self.printed));
        valid(serde_json::from_slice(&body).unwrap())
    }

    pub async fn send(&mut self, request: Value) -> Value {
        self.send_bytes(request.to_string().into()).await
    }
}
