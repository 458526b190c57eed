//! Error codes for the errors of any AWS SDK client.
//!
//! The code is never NotFound or AlreadyExists, since only the handler knows which resource a call is about.

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_smithy_types::error::operation::BuildError;

use crate::{Error, ErrorCode};

/// Parts of service error codes, separated by spaces, and what they mean. The first match decides.
const MEANINGS: [(&str, ErrorCode); 7] = [
    (
        "Throttl TooManyRequests RequestLimitExceeded BandwidthLimitExceeded ThroughputExceeded SlowDown PriorRequestNotComplete RateExceeded",
        ErrorCode::Throttling,
    ),
    (
        "ExpiredToken InvalidClientTokenId UnrecognizedClient InvalidAccessKeyId InvalidSignature SignatureDoesNotMatch AuthFailure MissingAuthenticationToken",
        ErrorCode::InvalidCredentials,
    ),
    ("AccessDenied Unauthorized NotAuthorized AuthorizationError Forbidden", ErrorCode::AccessDenied),
    ("LimitExceeded QuotaExceeded TooMany", ErrorCode::ServiceLimitExceeded),
    // Nothing says that it is our resource that is missing or present, and retrying would not help.
    ("NotFound NoSuch DoesNotExist AlreadyExists", ErrorCode::GeneralServiceException),
    ("Conflict ConcurrentModification OperationAborted InUse", ErrorCode::ResourceConflict),
    ("Internal ServiceUnavailable ServiceFailure", ErrorCode::ServiceInternalError),
];

/// The service's code comes before the HTTP status, since many services throttle with a 400.
fn classify(service_code: &str, status: u16) -> ErrorCode {
    for (parts, code) in MEANINGS {
        if parts.split(' ').any(|part| service_code.contains(part)) {
            return code;
        }
    }
    match status {
        400 | 422 => ErrorCode::InvalidRequest,
        401 | 403 => ErrorCode::AccessDenied,
        409 => ErrorCode::ResourceConflict,
        429 => ErrorCode::Throttling,
        500.. => ErrorCode::ServiceInternalError,
        _ => ErrorCode::GeneralServiceException,
    }
}

/// Picks the code from the service's error code, then from the HTTP status. It is never NotFound or
/// AlreadyExists: see [`ResultExt::map_code`](crate::ResultExt::map_code).
impl<E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static> From<SdkError<E, HttpResponse>>
    for Error
{
    fn from(error: SdkError<E, HttpResponse>) -> Self {
        // The SDK names each error type after its operation, as in `CreateLogGroupError`.
        let type_name = std::any::type_name::<E>().rsplit("::").next().unwrap_or_default();
        let operation = type_name.trim_end_matches("Error");
        let service_code = error.code().map(str::to_owned);
        let (code, reason) = match &error {
            SdkError::ServiceError(answer) => {
                let status = answer.raw().status().as_u16();
                let name = service_code.clone().unwrap_or_else(|| format!("HTTP {status}"));
                let code = classify(&name, status);
                match error.message() {
                    Some(message) => (code, format!("{name}: {message}")),
                    None => (code, name),
                }
            }
            SdkError::ConstructionFailure(_) => (ErrorCode::InternalFailure, with_root_cause(&error)),
            _ => (ErrorCode::NetworkFailure, with_root_cause(&error)),
        };
        Self::new(code, format!("{operation} failed: {reason}"))
            .with_service_code(service_code)
            .with_source(error)
    }
}

/// An error's text and its innermost cause. The SDK's own text says no more than "dispatch failure".
fn with_root_cause(error: &dyn std::error::Error) -> String {
    let mut root = error;
    while let Some(source) = root.source() {
        root = source;
    }
    format!("{error} ({root})")
}

/// The handler left out a field that the SDK requires.
impl From<BuildError> for Error {
    fn from(error: BuildError) -> Self {
        Self::internal(format!("The handler built an incomplete AWS request: {error}")).with_source(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_service_code_counts_before_the_status() {
        let cases = [
            ("ThrottlingException", 400, ErrorCode::Throttling),
            ("RequestLimitExceeded", 503, ErrorCode::Throttling),
            ("LimitExceededException", 400, ErrorCode::ServiceLimitExceeded),
            ("ExpiredTokenException", 403, ErrorCode::InvalidCredentials),
            ("AccessDeniedException", 400, ErrorCode::AccessDenied),
            ("OperationAbortedException", 400, ErrorCode::ResourceConflict),
            ("InvalidParameterException", 400, ErrorCode::InvalidRequest),
            ("Novel", 503, ErrorCode::ServiceInternalError),
            ("Novel", 429, ErrorCode::Throttling),
            ("ResourceNotFoundException", 404, ErrorCode::GeneralServiceException),
            ("EntityAlreadyExists", 409, ErrorCode::GeneralServiceException),
        ];
        for (service_code, status, expected) in cases {
            assert_eq!(classify(service_code, status), expected, "{service_code}");
        }
    }
}
