//! When a call that has failed is made again. Local stacks keep the same rule.

use std::time::Duration;

use crate::{Call, Event};

const MAX_RETRIES: u32 = 5;
/// Each later wait is twice as long.
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

/// Counts the retries in a row of one call.
#[derive(Default)]
pub(super) struct Retries(u32);

impl Retries {
    /// The wait before `call` is made again. `None` if its outcome stands.
    pub fn backoff_after(&mut self, call: &Call) -> Option<Duration> {
        if self.0 == MAX_RETRIES || !call.outcome.as_ref().is_ok_and(Event::is_retriable) {
            return None;
        }
        let backoff = FIRST_BACKOFF * 2u32.pow(self.0);
        self.0 += 1;
        Some(backoff)
    }
}
