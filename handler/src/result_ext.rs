//! Turns the errors of other crates and of services into an [`Error`] with the right code.

use std::fmt;

use crate::error::Source;
use crate::{Error, ErrorCode, Result};

/// Keeps other crates from implementing [`ResultExt`], so that it can gain methods.
mod sealed {
    pub trait Sealed {}
    impl<T, E> Sealed for Result<T, E> {}
}

/// Turns other errors into an [`Error`] in one call.
///
/// ```
/// use cfn_handler::{ErrorCode, Result, ResultExt};
/// # async fn describe_queue() -> Result<u32> { Ok(0) }
/// # async fn delete_queue() -> Result<()> { Ok(()) }
///
/// async fn delete_if_empty() -> Result<()> {
///     let length = describe_queue().await.map_code("QueueDoesNotExist", ErrorCode::NotFound)?;
///     if length == 0 {
///         delete_queue().await.allow_code("QueueDoesNotExist")?;
///     }
///     Ok(())
/// }
/// ```
pub trait ResultExt<T, E>: sealed::Sealed {
    /// Fails with `code`. The message is `context`, a colon, and the error's own text.
    fn or_fail(self, code: ErrorCode, context: impl fmt::Display) -> Result<T>
    where
        E: Into<Box<dyn std::error::Error + Send + Sync>>;

    /// Like `?` on an AWS SDK error, except that the service's error `service_code` gets `code`.
    ///
    /// `?` never picks NotFound or AlreadyExists, since it cannot know which resource the service
    /// means. Say so with `.map_code("ResourceNotFoundException", ErrorCode::NotFound)?`.
    fn map_code(self, service_code: &str, code: ErrorCode) -> Result<T>
    where
        E: Into<Error>;

    /// Like `?` on an AWS SDK error, except that the service's error `service_code` gives `None`.
    fn allow_code(self, service_code: &str) -> Result<Option<T>>
    where
        E: Into<Error>;

    /// Like `?` on an HTTP call, except that an answer with this `status` gets `code`.
    ///
    /// `?` never picks NotFound or AlreadyExists. Say so with `.map_status(404, ErrorCode::NotFound)?`.
    fn map_status(self, status: u16, code: ErrorCode) -> Result<T>
    where
        E: Into<Error>;

    /// Like `?` on an HTTP call, except that an answer with this `status` gives `None`.
    fn allow_status(self, status: u16) -> Result<Option<T>>
    where
        E: Into<Error>;
}

impl<T, E> ResultExt<T, E> for Result<T, E> {
    fn or_fail(self, code: ErrorCode, context: impl fmt::Display) -> Result<T>
    where
        E: Into<Source>,
    {
        self.map_err(|error| {
            let source: Source = error.into();
            Error::new(code, format!("{context}: {source}")).with_source(source)
        })
    }

    fn map_code(self, service_code: &str, code: ErrorCode) -> Result<T>
    where
        E: Into<Error>,
    {
        self.map_err(|error| recode(error.into(), code, |error| error.service_code() == Some(service_code)))
    }

    fn allow_code(self, service_code: &str) -> Result<Option<T>>
    where
        E: Into<Error>,
    {
        allow(self.map_err(Into::into), |error| error.service_code() == Some(service_code))
    }

    fn map_status(self, status: u16, code: ErrorCode) -> Result<T>
    where
        E: Into<Error>,
    {
        self.map_err(|error| recode(error.into(), code, |error| error.http_status() == Some(status)))
    }

    fn allow_status(self, status: u16) -> Result<Option<T>>
    where
        E: Into<Error>,
    {
        allow(self.map_err(Into::into), |error| error.http_status() == Some(status))
    }
}

fn recode(error: Error, code: ErrorCode, applies: impl Fn(&Error) -> bool) -> Error {
    if applies(&error) { error.with_code(code) } else { error }
}

fn allow<T>(result: Result<T>, applies: impl Fn(&Error) -> bool) -> Result<Option<T>> {
    match result {
        Err(error) if applies(&error) => Ok(None),
        other => other.map(Some),
    }
}
