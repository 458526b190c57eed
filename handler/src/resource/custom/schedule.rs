//! The two limits on a request's time: CloudFormation's `ServiceTimeout`, and Lambda's on each invocation.
//!
//! Work ends early enough before either for its failure to reach the stack.

use std::time::Duration;

use tokio::time::Instant;

use super::course::{Course, Step};
use crate::clock::now_millis;
use crate::runtime::Invocation;

/// The most of `ServiceTimeout` that is kept back. CloudFormation's clock started before ours.
const SERVICE_RESERVE: Duration = Duration::from_secs(30);
/// The most of an invocation that is kept back, for the answer and its retries.
const LAMBDA_RESERVE: Duration = Duration::from_secs(10);
/// The time that the contract gives a call.
const CALL_TIME: Duration = Duration::from_secs(60);

/// The moment at which a time since the epoch comes, or now if it has passed.
pub(super) fn moment(epoch_millis: u64) -> Instant {
    // No request lasts a day, and an instant that is much further off could overflow.
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    Instant::now() + Duration::from_millis(epoch_millis.saturating_sub(now_millis())).min(DAY)
}

/// When the current step must be given up, so that the answer comes before `ServiceTimeout`.
pub(super) fn service_limit(course: &Course, service_timeout: Duration) -> Instant {
    let mut reserve = SERVICE_RESERVE.min(service_timeout / 4);
    // A step that ran out of time may leave something to discard, which gets half of what was kept back.
    if matches!(course.step, Step::Discard { .. }) {
        reserve /= 2;
    }
    let usable = service_timeout - reserve;
    moment(course.started_at.saturating_add(usable.as_millis() as u64))
}

/// The part of one invocation in which calls are made.
pub(super) struct Shift {
    /// When a call that is still running is given up.
    end: Instant,
    /// The same for a discard, which must still be tried after a call has reached `end`.
    end_of_discard: Instant,
    /// The time that a call should have ahead of it when it starts.
    usual_room: Duration,
    longest_call: Duration,
}

impl Shift {
    /// `None` outside Lambda.
    pub fn of(invocation: &Invocation) -> Option<Self> {
        let lambda = invocation.lambda()?;
        // A function with a short timeout keeps back shares of it, and still has half for starting calls.
        Some(Self {
            end: lambda.deadline - LAMBDA_RESERVE.min(lambda.allowed / 3),
            end_of_discard: invocation.cutoff()?,
            usual_room: CALL_TIME.min(lambda.allowed / 6),
            longest_call: Duration::ZERO,
        })
    }

    /// When a call of this step is given up.
    pub fn end(&self, step: &Step) -> Instant {
        if matches!(step, Step::Discard { .. }) { self.end_of_discard } else { self.end }
    }

    /// Notes how long a call took, since the next may take as long.
    pub fn note_call(&mut self, duration: Duration) {
        self.longest_call = self.longest_call.max(duration);
    }

    /// From when on a call is better left to another invocation.
    pub fn handover(&self) -> Instant {
        self.end - self.usual_room.max(self.longest_call * 3 / 2)
    }

    /// From when on a call is not worth starting, even if no other invocation can be had.
    pub fn last_chance(&self, step: &Step) -> Instant {
        if matches!(step, Step::Discard { .. }) { self.end_of_discard } else { self.end - self.longest_call }
    }
}
