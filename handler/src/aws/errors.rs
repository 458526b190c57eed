//! Makes `?` work on the errors of any AWS SDK client.
//!
//! The code is never NotFound or AlreadyExists, since only the handler knows which resource a call is about.

use std::time::Duration;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_smithy_types::error::operation::BuildError;

use super::codes::classify;
use crate::backoff::SETTLING_TIME;
use crate::transport::{retry_after, root_cause};
use crate::{Error, ErrorCode};

/// Picks the code from the HTTP status and the service's error code. It is never NotFound or
/// AlreadyExists: see [`ResultExt::map_code`](crate::ResultExt::map_code).
impl<E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static> From<SdkError<E, HttpResponse>>
    for Error
{
    fn from(error: SdkError<E, HttpResponse>) -> Self {
        // The SDK names each error type after its operation, as in `CreateLogGroupError`.
        let type_name = std::any::type_name::<E>().rsplit("::").next().unwrap_or_default();
        let operation = type_name.trim_end_matches("Error");
        let converted = match &error {
            SdkError::ServiceError(answer) => refusal(answer.err(), answer.raw()),
            SdkError::ConstructionFailure(_) => Self::internal(with_root_cause(&error)),
            SdkError::DispatchFailure(failure) if failure.is_user() => {
                Self::internal(with_root_cause(&error))
            }
            SdkError::TimeoutError(_) => {
                Self::new(ErrorCode::NetworkFailure, with_root_cause(&error)).with_retry_after(SETTLING_TIME)
            }
            _ => Self::new(ErrorCode::NetworkFailure, with_root_cause(&error)),
        };
        converted.within(format_args!("{operation} failed")).with_source(error)
    }
}

/// The error for what a service has answered.
fn refusal(error: &impl ProvideErrorMetadata, response: &HttpResponse) -> Error {
    let status = response.status().as_u16();
    let code = classify(error.code().unwrap_or_default(), error.message().unwrap_or_default(), status);
    let name = error.code().map_or_else(|| format!("HTTP {status}"), String::from);
    let reason = match error.message() {
        Some(message) => format!("{name}: {message}"),
        None => name,
    };
    Error::new(code, reason)
        .with_service_code(error.code().map(String::from))
        .with_http_status(status)
        .with_retry_after(asked_delay(response))
}

/// The delay in AWS's own header, which has milliseconds, or else in the standard one.
fn asked_delay(response: &HttpResponse) -> Option<Duration> {
    let headers = response.headers();
    let millis = headers.get("x-amz-retry-after").and_then(|text| text.parse().ok());
    millis
        .map(Duration::from_millis)
        .or_else(|| retry_after(headers.get("retry-after")?, headers.get("date")))
}

/// An error's text and its innermost cause. The SDK's own text says no more than "dispatch failure".
fn with_root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    format!("{error} ({})", root_cause(error))
}

/// The handler left out a field that the SDK requires.
impl From<BuildError> for Error {
    fn from(error: BuildError) -> Self {
        Self::internal(format!("The handler built an incomplete AWS request: {error}")).with_source(error)
    }
}
