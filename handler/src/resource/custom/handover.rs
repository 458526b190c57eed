//! Has the function invoke itself, so that a request can outlast one invocation.
//!
//! The new invocation is asynchronous. It gets the request with its course, and owes the answer from then on.

use tokio::time::Instant;

use super::course::Course;
use super::request::Request;
use super::retry::{self, Setback, Twice};
use crate::aws::plain::{self, Service};
use crate::environment::Environment;
use crate::runtime::{Invocation, region_or_default};

/// Lambda takes a chain of about 16 invocations for an endless loop, and stops it without a word.
const MAX_INVOCATIONS: u32 = 15;

const ASYNCHRONOUSLY: (&str, &str) = ("x-amz-invocation-type", "Event");

/// Starts the next invocation, and tries until `cutoff`.
///
/// The error says why there is none, as the end of a sentence about the function.
pub(super) async fn invoke_self(
    request: &Request,
    course: &Course,
    environment: &Environment,
    invocation: &Invocation,
    cutoff: Instant,
) -> Result<(), String> {
    if course.invocations >= MAX_INVOCATIONS {
        return Err(format!("has used all {MAX_INVOCATIONS} invocations that one request may take"));
    }
    let Some(credentials) = &environment.credentials else {
        return Err("has no credentials with which to invoke itself".into());
    };
    // Behind SNS, the function may be in another region than the stack.
    let region = region_or_default(None);
    let service = Service { name: "lambda", region: &region, credentials };
    let endpoint = plain::endpoint(service.name, &region, "AWS_ENDPOINT_URL_LAMBDA");
    let endpoint = endpoint.map_err(|error| format!("could not invoke itself: {error}"))?;
    let function: String = form_urlencoded::byte_serialize(own_name(invocation).as_bytes()).collect();
    let url = format!("{}/2015-03-31/functions/{function}/invocations", endpoint.trim_end_matches('/'));

    let payload = course.attached_to(&request.json);
    // Two invocations would give two answers.
    let outcome =
        retry::until(cutoff, Twice::DoesHarm, || service.post(&url, ASYNCHRONOUSLY, payload.clone())).await;
    outcome.map_err(|setback| match setback {
        Setback::Refused(reply) if reply.status == http::StatusCode::FORBIDDEN => {
            "may not invoke itself: its role needs lambda:InvokeFunction on it".into()
        }
        Setback::Refused(reply) => format!("could not invoke itself: {}: {:.300}", reply.status, reply.body),
        Setback::Unreached(cause) | Setback::Unanswered(cause) => format!("could not invoke itself: {cause}"),
    })
}

/// The ARN keeps the alias or version that CloudFormation invoked. An emulator may send none.
fn own_name(invocation: &Invocation) -> String {
    match invocation.lambda() {
        Some(lambda) if !lambda.function_arn.is_empty() => lambda.function_arn.clone(),
        _ => std::env::var("AWS_LAMBDA_FUNCTION_NAME").unwrap_or_default(),
    }
}
