//! The time of one call of a handler function, and when its parts must end for the whole to be on time.

use std::time::Duration;

use tokio::time::Instant;

/// From a call's start to the moment at which it is cut off.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    start: Instant,
    end: Instant,
}

impl Budget {
    /// A budget that starts now. It has the time `allowed`, or less if `cutoff` comes sooner.
    pub fn new(allowed: Duration, cutoff: Option<Instant>) -> Self {
        let start = Instant::now();
        let end = start + allowed;
        Self { start, end: cutoff.map_or(end, |cutoff| cutoff.min(end)) }
    }

    pub fn time_left(&self) -> Duration {
        self.end.saturating_duration_since(Instant::now())
    }

    pub fn halfway(&self) -> Instant {
        self.start + self.length() / 2
    }

    /// When a running step is given up, so that those before it can still be saved.
    pub fn end_of_steps(&self) -> Instant {
        self.end - self.margin()
    }

    /// When a request to a service is given up. It is before its step is, since its error says more.
    #[cfg(feature = "http")]
    pub fn end_of_requests(&self) -> Instant {
        self.end - self.margin() * 2
    }

    fn margin(&self) -> Duration {
        Duration::from_millis(500).min(self.length() / 16)
    }

    fn length(&self) -> Duration {
        self.end.saturating_duration_since(self.start)
    }
}
