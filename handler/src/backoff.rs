//! The delays between the polls of a wait. None is under a second, and the wait always ends.

use std::time::Duration;

/// CloudFormation takes delays in whole seconds.
const SHORTEST_DELAY: Duration = Duration::from_secs(1);

/// The pause after a change that was given up while it was running. The service may still be working on it, and
/// the next try should find its result.
pub(crate) const SETTLING_TIME: Duration = Duration::from_secs(30);

/// How to wait for a resource: delays that double across callbacks, up to a limit on the whole wait.
///
/// Hand it to [`Steps::until`](crate::Steps::until) or [`ProgressEvent::backoff`](crate::ProgressEvent::backoff).
///
/// ```
/// use std::time::Duration;
/// use cfn_handler::Backoff;
///
/// // 2, 4, 8, 16, 30, 30, ... seconds, and NotStabilized after ten minutes.
/// const STARTING: Backoff = Backoff::for_at_most(Duration::from_secs(600)).first_delay(Duration::from_secs(2));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    limit: Duration,
    first_delay: Duration,
    max_delay: Duration,
}

impl Backoff {
    /// Gives up after `limit`. The delays start at 1 second and grow to 30.
    pub const fn for_at_most(limit: Duration) -> Self {
        Self { limit, first_delay: Duration::from_secs(1), max_delay: Duration::from_secs(30) }
    }

    /// Sets the first delay.
    #[must_use]
    pub const fn first_delay(mut self, delay: Duration) -> Self {
        self.first_delay = delay;
        self
    }

    /// Sets the longest delay. With the same first delay, it makes the interval constant.
    #[must_use]
    pub const fn max_delay(mut self, delay: Duration) -> Self {
        self.max_delay = delay;
        self
    }

    /// The delay after `polls` earlier ones, which is `at_least` this long. `None` if the limit leaves no room.
    pub(crate) fn next_delay(&self, polls: u32, waited: Duration, at_least: Duration) -> Option<Duration> {
        let left = self.limit.saturating_sub(waited);
        if left.is_zero() || at_least > left {
            return None;
        }
        let doubled = self.first_delay.max(SHORTEST_DELAY).saturating_mul(2u32.saturating_pow(polls));
        // A first delay above the longest one is still honoured.
        let longest = self.max_delay.max(self.first_delay);
        let delay = doubled.min(longest).min(left);
        Some(delay.max(at_least).max(SHORTEST_DELAY))
    }
}
