//! How far a wait has come. It travels in the callback envelope, so it is a stored format.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Backoff;
use crate::clock::{now_millis, since, whole_seconds};

/// A run of polls that share one [`Backoff`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wait {
    /// Milliseconds since the epoch.
    started_at: u64,
    /// How many delays have been asked for.
    polls: u32,
    /// The sum of the delays asked for, in seconds. It ends a wait even where a test shortens them.
    asked: u64,
}

/// A wait that has reached its limit. It displays as `20 s and 6 checks`.
pub(super) struct Exhausted {
    pub seconds: u64,
    pub checks: u32,
}

impl fmt::Display for Exhausted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} s and {} checks", self.seconds, self.checks)
    }
}

impl Wait {
    pub fn starting_now() -> Self {
        Self { started_at: now_millis(), polls: 0, asked: 0 }
    }

    /// Counts one more poll, and returns the seconds until the next, which are `at_least` this long.
    ///
    /// It fails once the limit is reached, or if `at_least` would pass it.
    pub fn next_delay(&mut self, backoff: Backoff, at_least: Duration) -> Result<u64, Exhausted> {
        let waited = since(self.started_at).max(Duration::from_secs(self.asked));
        let checks = self.polls.saturating_add(1);
        let Some(delay) = backoff.next_delay(self.polls, waited, at_least) else {
            return Err(Exhausted { seconds: waited.as_secs(), checks });
        };
        let delay = whole_seconds(delay);
        self.polls = checks;
        self.asked = self.asked.saturating_add(delay);
        Ok(delay)
    }
}
