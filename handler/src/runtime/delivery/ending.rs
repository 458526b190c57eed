//! How the courier learns that an invocation's work is over.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use crate::ErrorCode;

/// How the work has ended, and how long delivery may still take.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub duration: Duration,
    pub error_code: Option<ErrorCode>,
    pub until: Instant,
}

/// The ending of one invocation, which may be yet to come.
pub(super) struct AwaitedEnding(pub watch::Receiver<Option<Ending>>);

impl AwaitedEnding {
    pub async fn wait(&self) -> Ending {
        let mut receiver = self.0.clone();
        let ending = receiver.wait_for(Option::is_some).await.ok().and_then(|ending| *ending);
        // An invocation is dropped unfinished only when its runtime shuts down, which leaves no time.
        ending.unwrap_or(Ending { duration: Duration::ZERO, error_code: None, until: Instant::now() })
    }

    pub async fn comes_within(&self, time: Duration) -> bool {
        timeout(time, self.wait()).await.is_ok()
    }

    /// Runs `work`. If the ending comes first, that is returned instead, and `work` is left unfinished.
    pub async fn unless_first<T>(&self, work: impl Future<Output = T>) -> Result<T, Ending> {
        tokio::select! {
            biased;
            output = work => Ok(output),
            ending = self.wait() => Err(ending),
        }
    }
}
