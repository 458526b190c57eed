//! Wall-clock time, for what outlasts a process: the times of log lines and of an operation's start.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Milliseconds since the epoch, or 0 if the clock is set before it.
pub(crate) fn now_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

/// The time since a moment that [`now_millis`] gave.
pub(crate) fn since(millis: u64) -> Duration {
    Duration::from_millis(now_millis().saturating_sub(millis))
}
