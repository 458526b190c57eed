//! How a handler fails: a code, a message for the user, and causes for the log.
//!
//! `Display` and `Debug` hide the signatures of presigned URLs. The runtime masks the other secrets.

use std::fmt;
use std::time::Duration;

use cfn_schema::mask_presigned_urls;
use serde::Serialize;
use serde_json::Value;

/// How many causes of an error are followed. The limit ends a chain that leads back to itself.
const MAX_CAUSES: usize = 64;

/// The result of a handler, or of one of its steps.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) type Source = Box<dyn std::error::Error + Send + Sync>;

// The doc comments of the codes are published in `docs/schemas/progress-event.json`.
/// The `errorCode` of a FAILED event. CloudFormation may try the four retriable ones again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// The caller's credentials were refused.
    InvalidCredentials,
    /// The properties are wrong.
    InvalidRequest,
    /// The type configuration is missing or wrong.
    InvalidTypeConfiguration,
    /// The downstream service gave no answer. Retriable.
    NetworkFailure,
    /// The resource does not exist. For DELETE, CloudFormation takes this as done.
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
    /// The caller may not tag the resource. `cfn test` does not know this code.
    UnauthorizedTaggingOperation,
}

impl ErrorCode {
    /// Whether the same call could succeed a moment later.
    pub(crate) fn is_retriable(self) -> bool {
        matches!(
            self,
            Self::Throttling | Self::ServiceInternalError | Self::NetworkFailure | Self::ResourceConflict
        )
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A failure, which the router turns into a FAILED event.
///
/// The message is shown in the stack's events, and the whole chain of sources is logged. Secrets of
/// the request are masked in both.
///
/// ```
/// use cfn_handler::{Error, ErrorCode, Result, ResultExt};
///
/// fn port(text: &str) -> Result<u16> {
///     match text.parse().or_fail(ErrorCode::InvalidRequest, "/Port is not a port")? {
///         0 => Err(Error::invalid_request("/Port cannot be 0")),
///         port => Ok(port),
///     }
/// }
///
/// assert_eq!(port("http").unwrap_err().message(), "/Port is not a port: invalid digit found in string");
/// ```
pub struct Error(Box<Inner>);

/// Boxed, so that a `Result` is hardly larger than its value.
struct Inner {
    code: ErrorCode,
    message: String,
    source: Option<Source>,
    service_code: Option<String>,
    http_status: Option<u16>,
    retry_after: Option<Duration>,
    is_pause: bool,
    /// What the response is to carry besides the code and the message, such as a half-made resource.
    attachment: Option<Value>,
}

impl Error {
    /// A failure with any code.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            code,
            message: message.into(),
            source: None,
            service_code: None,
            http_status: None,
            retry_after: None,
            is_pause: false,
            attachment: None,
        }))
    }

    /// [`ErrorCode::InvalidRequest`].
    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidRequest, message)
    }

    /// [`ErrorCode::NotFound`].
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    /// [`ErrorCode::AlreadyExists`].
    pub fn already_exists(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::AlreadyExists, message)
    }

    /// [`ErrorCode::InternalFailure`].
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InternalFailure, message)
    }

    /// Adds the cause, for the log.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        self.0.source = Some(source.into());
        self
    }

    /// Sets the least time before the call that failed is made again. It counts only with a retriable code.
    #[must_use]
    pub fn with_retry_after(mut self, delay: impl Into<Option<Duration>>) -> Self {
        self.0.retry_after = delay.into();
        self
    }

    /// The code.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// The message, with nothing masked yet.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The AWS service's own code, such as `ResourceNotFoundException`, if this came from an SDK error.
    pub fn service_code(&self) -> Option<&str> {
        self.0.service_code.as_deref()
    }

    /// The status of the service's answer, if this came from an HTTP call or from the SDK.
    pub fn http_status(&self) -> Option<u16> {
        self.0.http_status
    }

    /// The least time before the call is made again, such as the service has asked for with `Retry-After`.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// Whether this is no failure, but a [step](crate::Steps) that goes on in the next call.
    ///
    /// Code that cleans up after an error must leave the resource alone then.
    pub fn is_pause(&self) -> bool {
        self.0.is_pause
    }

    /// What makes `?` leave a function whose steps must wait.
    pub(crate) fn pause() -> Self {
        let mut error = Self::internal("The steps go on in the next call, for which they need a `Router`");
        error.0.is_pause = true;
        error
    }

    pub(crate) fn with_code(mut self, code: ErrorCode) -> Self {
        self.0.code = code;
        self
    }

    /// Puts `context` and a colon before the message.
    pub(crate) fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    #[cfg(any(feature = "aws", feature = "http"))]
    pub(crate) fn with_http_status(mut self, status: u16) -> Self {
        self.0.http_status = Some(status);
        self
    }

    #[cfg(feature = "aws")]
    pub(crate) fn with_service_code(mut self, code: Option<String>) -> Self {
        self.0.service_code = code;
        self
    }

    pub(crate) fn with_attachment(mut self, attachment: Option<Value>) -> Self {
        self.0.attachment = attachment;
        self
    }

    pub(crate) fn take_attachment(&mut self) -> Option<Value> {
        self.0.attachment.take()
    }

    /// The causes, outermost first.
    fn sources(&self) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
        std::error::Error::source(self).into_iter().flat_map(causes)
    }
}

/// An error and its causes, outermost first.
pub(crate) fn causes<'e>(
    error: &'e (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'e (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source()).take(MAX_CAUSES)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&mask_presigned_urls(&self.0.message))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {self}", self.0.code)?;
        for source in self.sources() {
            write!(f, "\n  caused by: {}", mask_presigned_urls(&source.to_string()))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}
