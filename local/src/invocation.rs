//! What comes of sending a handler one payload: the body of a response, or the [`Fault`] that prevented one.
//!
//! Nothing here is masked yet. A [`Call`](crate::Call) is the form that may be shown.

use std::time::Duration;

use tokio::time::Instant;

/// Why an invocation gave no progress event.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The bootstrap could not be started.
    #[error("the handler could not be started: {0}")]
    Start(String),
    /// The process ended.
    #[error("the handler's process ended without an answer ({0})")]
    Exited(String),
    /// No answer came in time.
    #[error("the handler did not answer within {0:?}; it may be stuck in a blocking call")]
    TimedOut(Duration),
    /// The runtime reported a Lambda function error, with this body.
    #[error("the handler raised a Lambda error instead of answering: {0}")]
    Function(String),
    /// The answer is not a progress event.
    #[error("the handler's answer is not a progress event: {0}")]
    Malformed(String),
    /// The handler kept answering IN_PROGRESS past its `timeoutInMinutes`.
    #[error("the operation was still in progress after its limit of {0} minutes")]
    NeverFinished(u64),
    /// A hook kept answering IN_PROGRESS.
    #[error("the hook was still in progress after its limit of {0} calls")]
    TooManyCalls(u32),
}

/// What one invocation gave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Invocation {
    /// The body of the response.
    pub response: Result<Vec<u8>, Fault>,
    /// What the handler logged meanwhile. Of more than 1 MiB, only the beginning and the end are kept.
    pub log: String,
    /// The time until the response, with the start of the process if it needed one.
    pub elapsed: Duration,
}

impl Invocation {
    /// An invocation that ends at this moment, of a handler that has printed nothing.
    pub(crate) fn without_log(response: Result<Vec<u8>, Fault>, started: Instant) -> Self {
        Self { response, log: String::new(), elapsed: started.elapsed() }
    }
}
