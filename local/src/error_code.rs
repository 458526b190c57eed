//! The error codes of the resource protocol, and what CloudFormation concludes from each.
//!
//! This is the only Rust source of the crate that spells a code. It is written from the protocol and
//! shares nothing with `cfn-handler`, so that it cannot share that crate's mistakes.

use std::fmt;

/// The `errorCode` of a progress event. It displays as it is written on the wire.
///
/// ```
/// use cfn_local::{ErrorCode, Event};
///
/// let event = Event::parse(br#"{ "status": "FAILED", "errorCode": "NotFound" }"#)?;
/// assert!(event.failed_with(ErrorCode::NotFound));
/// assert_eq!(ErrorCode::NotFound.to_string(), "NotFound");
/// # Ok::<(), cfn_local::Fault>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorCode {
    /// The caller lacks a permission.
    AccessDenied,
    /// CREATE found the resource already there.
    AlreadyExists,
    /// A downstream error that no other code describes.
    GeneralServiceException,
    /// The handler has a bug.
    InternalFailure,
    /// The caller's credentials were rejected.
    InvalidCredentials,
    /// The properties are wrong.
    InvalidRequest,
    /// The type configuration is missing or wrong.
    InvalidTypeConfiguration,
    /// The downstream service gave no answer. Retriable.
    NetworkFailure,
    /// The resource does not exist.
    NotFound,
    /// The resource never became ready.
    NotStabilized,
    /// UPDATE touched a property that cannot be changed.
    NotUpdatable,
    /// The resource is busy with another operation. Retriable.
    ResourceConflict,
    /// The downstream service failed. Retriable.
    ServiceInternalError,
    /// A lasting quota has been reached.
    ServiceLimitExceeded,
    /// The downstream service limits the rate of calls. Retriable.
    Throttling,
    /// The caller may not tag the resource.
    UnauthorizedTaggingOperation,
}

impl ErrorCode {
    /// Every code, in alphabetical order.
    pub(crate) const ALL: [Self; 16] = [
        Self::AccessDenied,
        Self::AlreadyExists,
        Self::GeneralServiceException,
        Self::InternalFailure,
        Self::InvalidCredentials,
        Self::InvalidRequest,
        Self::InvalidTypeConfiguration,
        Self::NetworkFailure,
        Self::NotFound,
        Self::NotStabilized,
        Self::NotUpdatable,
        Self::ResourceConflict,
        Self::ServiceInternalError,
        Self::ServiceLimitExceeded,
        Self::Throttling,
        Self::UnauthorizedTaggingOperation,
    ];

    /// The code with exactly this spelling.
    pub(crate) fn from_wire(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|code| code.as_str() == text)
    }

    /// Whether CloudFormation would try the call again.
    pub(crate) fn is_retriable(self) -> bool {
        matches!(
            self,
            Self::NetworkFailure | Self::ResourceConflict | Self::ServiceInternalError | Self::Throttling
        )
    }

    /// Whether the code turns a request down as a whole. The other codes may strike half way.
    pub(crate) fn is_refusal(self) -> bool {
        matches!(
            self,
            Self::AlreadyExists
                | Self::InvalidCredentials
                | Self::InvalidRequest
                | Self::InvalidTypeConfiguration
                | Self::ServiceLimitExceeded
        )
    }

    fn as_str(self) -> &'static str {
        match self {
            Self::AccessDenied => "AccessDenied",
            Self::AlreadyExists => "AlreadyExists",
            Self::GeneralServiceException => "GeneralServiceException",
            Self::InternalFailure => "InternalFailure",
            Self::InvalidCredentials => "InvalidCredentials",
            Self::InvalidRequest => "InvalidRequest",
            Self::InvalidTypeConfiguration => "InvalidTypeConfiguration",
            Self::NetworkFailure => "NetworkFailure",
            Self::NotFound => "NotFound",
            Self::NotStabilized => "NotStabilized",
            Self::NotUpdatable => "NotUpdatable",
            Self::ResourceConflict => "ResourceConflict",
            Self::ServiceInternalError => "ServiceInternalError",
            Self::ServiceLimitExceeded => "ServiceLimitExceeded",
            Self::Throttling => "Throttling",
            Self::UnauthorizedTaggingOperation => "UnauthorizedTaggingOperation",
        }
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ErrorCode;
    use crate::Event;

    fn event(status: &str, code: &str) -> Event {
        Event::parse(json!({ "status": status, "errorCode": code }).to_string().as_bytes()).unwrap()
    }

    #[test]
    fn each_code_is_read_and_displayed_under_the_name_of_its_variant() {
        for code in ErrorCode::ALL {
            let name = format!("{code:?}");
            assert_eq!(code.to_string(), name);
            assert_eq!(event("FAILED", &name).code(), Some(code));
            assert_eq!(event("FAILED", &name.to_lowercase()).code(), None);
        }
    }

    #[test]
    fn a_code_is_read_with_any_status_but_is_a_failure_only_with_failed() {
        let code = ErrorCode::Throttling;
        let in_progress = event("IN_PROGRESS", &code.to_string());
        assert_eq!(in_progress.code(), Some(code));
        assert!(!in_progress.failed_with(code) && !in_progress.is_retriable());

        let failed = event("FAILED", &code.to_string());
        assert!(failed.failed_with(code) && failed.is_retriable());
        assert!(!failed.failed_with(ErrorCode::NotFound));
    }
}
