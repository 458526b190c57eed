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

/// A delay as CloudFormation takes it: rounded up, and no more than a signed 32-bit integer holds.
pub(crate) fn whole_seconds(delay: Duration) -> u64 {
    (delay.as_secs_f64().ceil() as u64).min(i32::MAX as u64)
}
