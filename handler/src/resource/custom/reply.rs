//! Gets an answer to CloudFormation: with a PUT to the response URL, or as the function's result.
//!
//! After a PUT the invocation succeeds whatever came of it, since Lambda would otherwise repeat the request.

use std::time::Duration;

use serde_json::Value;
use serde_json::value::to_raw_value;
use tokio::time::Instant;

use super::answer::{Answer, Verdict};
use super::request::{Ids, Request};
use super::retry::{self, Setback, Twice};
use crate::aws::plain;
use crate::resource::routes::Routes;
use crate::runtime::{Invocation, LambdaError, Response};
use crate::{Error, Result};

/// The most that all attempts at the PUT may take.
const LONGEST_DELIVERY: Duration = Duration::from_secs(30);
/// What telling Lambda of the invocation's end needs before its deadline.
const RESPONSE_TIME: Duration = Duration::from_millis(150);

/// The way by which one request is answered. It borrows nothing, so that another thread can use it.
pub(super) struct Reply {
    name: &'static str,
    ids: Ids,
    /// `None` if the answer is returned, because the author has asked for that or the URL is none.
    url: Option<http::Uri>,
    is_return_wanted: bool,
    lambda_deadline: Option<Instant>,
}

impl Reply {
    pub fn new(request: &Request, routes: &Routes, invocation: &Invocation) -> Self {
        let is_return_wanted = routes.returns_custom_answer;
        let url = request.response_url.parse::<http::Uri>().ok();
        let url = url.filter(|url| matches!(url.scheme_str(), Some("https" | "http")));
        Self {
            name: request.name(),
            ids: request.ids.clone(),
            url: url.filter(|_| !is_return_wanted),
            is_return_wanted,
            lambda_deadline: invocation.lambda().map(|lambda| lambda.deadline),
        }
    }

    /// Fails if the answer should be sent, and there is nowhere to send it.
    pub fn check(&self) -> Result<()> {
        if self.url.is_some() || self.is_return_wanted {
            return Ok(());
        }
        Err(Error::invalid_request(
            "`ResponseURL` is not a URL, so nothing was done. Behind CDK's provider framework, the handler \
             needs `Router::return_custom_answer(true)`",
        ))
    }

    /// Delivers and logs the answer. The response is for Lambda.
    pub async fn send(self, answer: Answer) -> Response {
        let body = match &self.url {
            Some(url) => {
                let body = answer.body(&self.ids);
                self.put(url, &body).await;
                Ok(body)
            }
            None => returned(&answer),
        };
        self.log(&answer);
        // Text and JSON values cannot fail to serialise.
        let body = body.map(|json| to_raw_value(&json).unwrap_or_default());
        Response { body, error_code: None }
    }

    async fn put(&self, url: &http::Uri, body: &Value) {
        let mut end = Instant::now() + LONGEST_DELIVERY;
        if let Some(deadline) = self.lambda_deadline {
            end = end.min(deadline - RESPONSE_TIME);
        }
        let body = body.to_string();
        let attempt = || {
            // Older URLs are signed for an empty content type, and refuse any other.
            let request =
                http::Request::put(url).header("content-type", "").header("content-length", body.len());
            plain::send(request, body.clone())
        };
        let cause = match retry::until(end, Twice::IsHarmless, attempt).await {
            Ok(()) => return,
            // The body of S3's refusal quotes the signature, so it is not shown.
            Err(Setback::Refused(reply)) => format!("its URL answered {}", reply.status),
            Err(Setback::Unreached(cause) | Setback::Unanswered(cause)) => {
                format!("{cause}. A function in a VPC needs a route to S3")
            }
        };
        tracing::error!("The answer was not delivered, so the stack waits until ServiceTimeout: {cause}");
    }

    fn log(&self, answer: &Answer) {
        let name = self.name;
        let physical_id = answer.physical_id.as_str();
        match &answer.verdict {
            Verdict::Success { .. } => {
                tracing::info!(physical_id, "{name} ends with {}", answer.with_note("SUCCESS"))
            }
            Verdict::Failed { reason } => {
                tracing::error!(physical_id, "{name} ends with FAILED: {}", answer.with_note(reason));
            }
        }
    }
}

/// The answer as CDK's provider framework expects it: a result, or an error of the function.
fn returned(answer: &Answer) -> Result<Value, LambdaError> {
    match &answer.verdict {
        Verdict::Success { .. } => Ok(answer.result()),
        Verdict::Failed { reason } => {
            Err(LambdaError { error_type: "CustomResourceFailed", error_message: answer.with_note(reason) })
        }
    }
}
