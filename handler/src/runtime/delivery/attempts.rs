//! Tries one call to CloudWatch until it succeeds, fails for good, or runs out of time.
//!
//! The SDK's own retries stop after a count, and draw on a quota that one outage uses up for the
//! invocations after it. Here only the time matters.

use std::fmt;
use std::pin::pin;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::{Error, Result};

/// The pause between attempts starts here, and doubles up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
/// A healthy call can take this long, so a shorter silence is no reason to send it twice.
pub(super) const SHORTEST_SILENCE: Duration = Duration::from_millis(300);

/// Why a call came to nothing.
pub(super) enum Undelivered {
    /// The time ran out without an answer. The call may still take effect.
    TooSlow,
    /// The last answer was this error.
    Refused(Error),
}

impl From<Error> for Undelivered {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl fmt::Display for Undelivered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooSlow => f.write_str("CloudWatch did not answer in time"),
            Self::Refused(error) => error.fmt(f),
        }
    }
}

/// How hard to try.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// When to give up.
    pub until: Instant,
    /// Whether a call that stays silent is sent a second time, at the risk that both take effect.
    pub hedges: bool,
}

/// Two thirds of the time that is left. The last third is for whatever must happen after it.
pub(super) fn most_of_the_time(until: Instant) -> Duration {
    until.saturating_duration_since(Instant::now()) * 2 / 3
}

impl Patience {
    /// Makes `call` again after each error that may pass.
    pub async fn retry<T, F>(self, call: impl Fn() -> F) -> Result<T, Undelivered>
    where
        F: Future<Output = Result<T>>,
    {
        if Instant::now() >= self.until {
            return Err(Undelivered::TooSlow);
        }
        let mut pause = FIRST_PAUSE;
        loop {
            let error = match timeout_at(self.until, self.attempt(&call)).await {
                Ok(Ok(output)) => return Ok(output),
                Ok(Err(error)) => error,
                Err(_) => return Err(Undelivered::TooSlow),
            };
            // Another attempt needs time for the pause, and some for itself.
            let has_time = Instant::now() + pause + FIRST_PAUSE < self.until;
            if !(error.code().is_retriable() && has_time) {
                return Err(Undelivered::Refused(error));
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// One attempt. With `hedges`, a silent call gets a twin, and the first answer of the two counts.
    async fn attempt<F: Future>(self, call: &impl Fn() -> F) -> F::Output {
        let mut first = pin!(call());
        if !self.hedges {
            return first.await;
        }
        let silence = most_of_the_time(self.until).max(SHORTEST_SILENCE);
        if let Ok(answer) = timeout(silence, &mut first).await {
            return answer;
        }
        // The first call keeps its connection, which may be dead, so the second gets another.
        tokio::select! {
            answer = first => answer,
            answer = call() => answer,
        }
    }
}
