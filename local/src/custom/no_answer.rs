//! Why CloudFormation would have no answer that it can use, and what it would do then.

use std::time::Duration;

use super::answer::MAX_BYTES;

/// Why a request has no answer. Its text has no secrets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoAnswer {
    /// The request never reached the function.
    #[error("the request was not sent: {0}")]
    NotSent(String),
    /// The function ended without an upload, and nothing is left that could make one.
    #[error(
        "no answer reached the ResponseURL: {cause}; CloudFormation would wait for ServiceTimeout ({} s), \
         and then fail",
        timeout.as_secs()
    )]
    #[non_exhaustive]
    Missing {
        /// How the function ended.
        cause: String,
        /// The resource's `ServiceTimeout`.
        timeout: Duration,
    },
    /// The function was still at work when `ServiceTimeout` had passed.
    #[error("no answer reached the ResponseURL within ServiceTimeout ({} s)", .0.as_secs())]
    TimedOut(Duration),
    /// The answer is over the limit.
    #[error("the function's answer has {bytes} bytes, and CloudFormation refuses more than {MAX_BYTES}")]
    #[non_exhaustive]
    TooLarge {
        /// The size of the answer.
        bytes: usize,
        /// The id that it named.
        physical_id: Option<String>,
    },
    /// The answer breaks a rule of the protocol.
    #[error("CloudFormation would refuse the function's answer: {problem}")]
    #[non_exhaustive]
    Malformed {
        /// The rule that it breaks.
        problem: String,
        /// The id that it named.
        physical_id: Option<String>,
    },
}

impl NoAnswer {
    /// The physical id in a refused answer, if it had a valid one. That resource may exist.
    pub fn physical_id(&self) -> Option<&str> {
        match self {
            Self::TooLarge { physical_id, .. } | Self::Malformed { physical_id, .. } => {
                physical_id.as_deref()
            }
            _ => None,
        }
    }

    /// Whether the function may have acted on the request.
    pub fn was_sent(&self) -> bool {
        !matches!(self, Self::NotSent(_))
    }
}
