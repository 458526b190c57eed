//! The two ways in which a step can go wrong, which must never be confused.
//!
//! A [`Failure`] is a resource's or a template's, and the stack reacts to it, as by rolling back. An error
//! of the stored state ends the command at once, since nothing may be done that cannot be written down.

use crate::error::Error;

pub(super) type StepResult<T> = Result<T, StepError>;

/// Why a step did not succeed.
pub(super) enum StepError {
    Failed(Failure),
    State(Error),
}

/// Something that a stack could not do.
pub(super) struct Failure {
    /// For the status of whatever is next to fail because of it.
    pub reason: String,
    /// The innermost failure, with its place, once that has an event.
    pub cause: Option<String>,
}

impl Failure {
    /// What went wrong first.
    pub fn first_cause(&self) -> &str {
        self.cause.as_ref().unwrap_or(&self.reason)
    }

    /// The reason for a stack's status. The service gives no cause there, and users have to search for it.
    pub fn explanation(&self) -> String {
        match &self.cause {
            // The service's sentence about hooks has no full stop.
            Some(cause) if self.reason.ends_with(']') => format!("{}. {cause}", self.reason),
            Some(cause) => format!("{} {cause}", self.reason),
            None => self.reason.clone(),
        }
    }
}

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        Self::State(error)
    }
}

impl From<Failure> for StepError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// Fails for a reason that has no deeper cause.
pub(super) fn fail<T>(reason: impl Into<String>) -> StepResult<T> {
    Err(Failure { reason: reason.into(), cause: None }.into())
}

/// Separates the two: `catch(result)?` passes on an error of the state, and leaves a failure to handle.
pub(super) fn catch<T>(result: StepResult<T>) -> Result<Result<T, Failure>, Error> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(StepError::Failed(failure)) => Ok(Err(failure)),
        Err(StepError::State(error)) => Err(error),
    }
}
