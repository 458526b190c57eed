//! Fetches a target from the presigned URL in a request. No error here names that URL.

use std::time::Duration;

use aws_smithy_types::body::SdkBody;
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde_json::Value;

use crate::transport::{CONNECT_TIME, root_cause};
use crate::{Error, ErrorCode, Result, aws};

/// A template has at most 1 MB. A change set repeats its values several times, as JSON within JSON.
const MAX_MEGABYTES: usize = 32;
/// The pause before each attempt.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_millis(100), Duration::from_millis(400)];
/// All attempts together must leave the functions some of their 30 seconds.
const ATTEMPT_TIME: Duration = Duration::from_secs(7);

/// The JSON object at `url`. A passing fault is tried again.
pub(super) async fn payload(url: &str) -> Result<Value> {
    let mut outcome = Ok(Bytes::new());
    for pause in PAUSES {
        if !pause.is_zero() {
            tokio::time::sleep(pause).await;
        }
        let timed_out =
            |_| Err(failed(ErrorCode::NetworkFailure, format_args!("no answer within {ATTEMPT_TIME:?}")));
        outcome = tokio::time::timeout(ATTEMPT_TIME, get(url)).await.unwrap_or_else(timed_out);
        if !outcome.as_ref().is_err_and(|error| error.code().is_retriable()) {
            break;
        }
    }

    match serde_json::from_slice(&outcome?) {
        Ok(payload @ Value::Object(_)) => Ok(payload),
        Ok(_) => Err(Error::invalid_request("its payload is not a JSON object")),
        Err(error) => Err(Error::invalid_request(format!("its payload is not valid JSON ({error})"))),
    }
}

async fn get(url: &str) -> Result<Bytes> {
    let network =
        |error: &(dyn std::error::Error + 'static)| failed(ErrorCode::NetworkFailure, root_cause(error));
    let request = http::Request::get(url)
        .body(SdkBody::empty())
        .ok()
        .filter(|request| request.uri().scheme().is_some());
    let request = request.ok_or_else(|| Error::invalid_request("its `payload` is not a URL"))?;
    let client = aws::http::pool(Some(CONNECT_TIME)).map_err(|error| network(&error))?.client;
    let response = client.request(request).await.map_err(|error| network(&error))?;

    // A redirect is not followed, and any other success, such as a part, is not the whole payload.
    let status = response.status();
    if status != http::StatusCode::OK {
        let code = match status.as_u16() {
            403 => ErrorCode::AccessDenied,
            500.. => ErrorCode::ServiceInternalError,
            _ => ErrorCode::GeneralServiceException,
        };
        return Err(failed(code, format_args!("HTTP {status}")));
    }
    match Limited::new(response.into_body(), MAX_MEGABYTES * 1_000_000).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => {
            Err(Error::invalid_request(format!("its payload is larger than the limit of {MAX_MEGABYTES} MB")))
        }
        Err(error) => Err(network(&*error)),
    }
}

fn failed(code: ErrorCode, cause: impl std::fmt::Display) -> Error {
    Error::new(code, format!("its payload could not be downloaded: {cause}"))
}
