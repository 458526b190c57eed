//! Which of CloudFormation's codes an AWS service's error stands for. `docs/handlers.md` publishes this.

use crate::ErrorCode;

/// Parts of service error codes, separated by spaces, and what they mean. The first match decides.
const MEANINGS: [(&str, ErrorCode); 9] = [
    (
        "Throttl TooManyRequests RequestLimitExceeded BandwidthLimitExceeded ThroughputExceeded SlowDown PriorRequestNotComplete RateExceeded RateLimit",
        ErrorCode::Throttling,
    ),
    ("RequestTimeout", ErrorCode::NetworkFailure),
    // Before the quotas, since a limit on what runs at once passes by itself.
    ("Concurrent InProgress", ErrorCode::ResourceConflict),
    (
        "ExpiredToken InvalidClientTokenId UnrecognizedClient InvalidAccessKeyId InvalidSignature SignatureDoesNotMatch AuthFailure MissingAuthenticationToken",
        ErrorCode::InvalidCredentials,
    ),
    ("AccessDenied Unauthorized NotAuthorized AuthorizationError Forbidden", ErrorCode::AccessDenied),
    ("LimitExceeded QuotaExceeded TooMany", ErrorCode::ServiceLimitExceeded),
    // Nothing says that it is our resource that is missing or present, and retrying would not help.
    ("NotFound NoSuch DoesNotExist AlreadyExists", ErrorCode::GeneralServiceException),
    ("Conflict OperationAborted InUse", ErrorCode::ResourceConflict),
    ("Internal ServiceUnavailable ServiceFailure", ErrorCode::ServiceInternalError),
];

/// Parts of the codes of those answers with status 409 that no retry changes, like `BucketAlreadyOwnedByYou`.
const LASTING_CONFLICTS: &str = "Already Exists Duplicate NotEmpty";

/// The statuses that the SDK retries, whatever the service's code.
const PASSING_SERVER_FAULTS: [u16; 4] = [500, 502, 503, 504];

/// Most statuses count only after the service's code, since many services throttle with a 400.
pub(super) fn classify(service_code: &str, message: &str, status: u16) -> ErrorCode {
    let has_any = |parts: &str| parts.split(' ').any(|part| service_code.contains(part));
    let meaning = MEANINGS.into_iter().find(|(parts, _)| has_any(parts)).map(|(_, code)| code);
    // Some services have one code for quotas and for throttling, and only the message tells which it is.
    let is_rate_exceeded = message.to_ascii_lowercase().contains("rate exceeded");
    match (status, meaning) {
        (429, _) => ErrorCode::Throttling,
        (408, _) => ErrorCode::NetworkFailure,
        _ if is_rate_exceeded => ErrorCode::Throttling,
        (_, Some(code)) if code.is_retriable() || !PASSING_SERVER_FAULTS.contains(&status) => code,
        (400 | 422, _) => ErrorCode::InvalidRequest,
        (401 | 403, _) => ErrorCode::AccessDenied,
        (409, _) if !has_any(LASTING_CONFLICTS) => ErrorCode::ResourceConflict,
        (500.., _) => ErrorCode::ServiceInternalError,
        _ => ErrorCode::GeneralServiceException,
    }
}

#[cfg(test)]
mod tests {
    use aws_runtime::retries::classifiers::{THROTTLING_ERRORS, TRANSIENT_ERRORS};

    use super::*;

    #[test]
    fn the_service_code_and_the_status_pick_the_code() {
        let cases = [
            ("ThrottlingException", 400, ErrorCode::Throttling),
            ("RequestLimitExceeded", 503, ErrorCode::Throttling),
            ("RateLimitExceededException", 400, ErrorCode::Throttling),
            ("LimitExceededException", 400, ErrorCode::ServiceLimitExceeded),
            ("LimitExceededException", 429, ErrorCode::Throttling),
            ("LimitExceededException", 503, ErrorCode::ServiceInternalError),
            ("ResourceNotFoundException", 408, ErrorCode::NetworkFailure),
            ("ConcurrentLimitExceededException", 400, ErrorCode::ResourceConflict),
            ("OperationAlreadyInProgress", 400, ErrorCode::ResourceConflict),
            ("ExpiredTokenException", 403, ErrorCode::InvalidCredentials),
            ("AccessDeniedException", 400, ErrorCode::AccessDenied),
            ("OperationAbortedException", 400, ErrorCode::ResourceConflict),
            ("InvalidParameterException", 400, ErrorCode::InvalidRequest),
            ("DuplicateTagKeys", 400, ErrorCode::InvalidRequest),
            ("Novel", 503, ErrorCode::ServiceInternalError),
            ("Novel", 409, ErrorCode::ResourceConflict),
            ("", 429, ErrorCode::Throttling),
            ("ResourceNotFoundException", 404, ErrorCode::GeneralServiceException),
            ("EntityAlreadyExists", 409, ErrorCode::GeneralServiceException),
            ("BucketAlreadyOwnedByYou", 409, ErrorCode::GeneralServiceException),
            ("BucketNotEmpty", 409, ErrorCode::GeneralServiceException),
        ];
        for (service_code, status, expected) in cases {
            assert_eq!(classify(service_code, "", status), expected, "{service_code} with {status}");
        }
    }

    #[test]
    fn the_message_tells_throttling_from_a_quota() {
        let code = |message| classify("LimitExceededException", message, 400);
        assert_eq!(code("Rate exceeded for stream clicks"), ErrorCode::Throttling);
        assert_eq!(code("This would exceed the shard limit"), ErrorCode::ServiceLimitExceeded);
    }

    #[test]
    fn what_the_sdk_retries_is_retriable_but_for_a_quota() {
        let retried = THROTTLING_ERRORS.iter().chain(TRANSIENT_ERRORS);
        let not_by_us: Vec<_> = retried.filter(|code| !classify(code, "", 400).is_retriable()).collect();
        assert_eq!(not_by_us, [&"LimitExceededException"]);
    }
}
