//! Repeats one HTTP call while it fails in a way that may pass, within a bound on both attempts and time.
//!
//! No message from here has the URL, which may be a secret.

use std::time::Duration;

use http::StatusCode;
use hyper_util::client::legacy;
use tokio::time::{Instant, sleep, timeout};

use crate::aws::plain::{Reply, Trouble};
use crate::error::causes;

const MAX_ATTEMPTS: u32 = 8;
/// The pause between attempts starts here, and doubles.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// The most that one attempt may take.
const LONGEST_ATTEMPT: Duration = Duration::from_secs(5);

/// Why a call came to nothing.
pub(super) enum Setback {
    /// The server answered with an error.
    Refused(Reply),
    /// No connection could be made, for this reason.
    Unreached(String),
    /// No answer came, for this reason. The call may have taken effect.
    Unanswered(String),
}

/// What happens if a call takes effect twice.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Twice {
    IsHarmless,
    DoesHarm,
}

impl Setback {
    fn is_worth_repeating(&self, twice: Twice) -> bool {
        match self {
            Self::Refused(Reply { status, body }) => {
                status.is_server_error()
                    || matches!(*status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT)
                    // S3 reports a stalled upload with status 400.
                    || body.contains("<Code>RequestTimeout</Code>")
            }
            Self::Unreached(_) => true,
            Self::Unanswered(_) => twice == Twice::IsHarmless,
        }
    }
}

/// Makes `call` until it succeeds, is refused for good, or has no time left. The first attempt is always made.
pub(super) async fn until<F>(end: Instant, twice: Twice, call: impl Fn() -> F) -> Result<(), Setback>
where
    F: Future<Output = Result<Reply, Trouble>>,
{
    let mut pause = FIRST_PAUSE;
    let mut attempts = 1;
    loop {
        let Err(setback) = attempt(end, call()).await else { return Ok(()) };
        let has_time = Instant::now() + pause + FIRST_PAUSE < end;
        if !(setback.is_worth_repeating(twice) && has_time && attempts < MAX_ATTEMPTS) {
            return Err(setback);
        }
        sleep(pause).await;
        pause *= 2;
        attempts += 1;
    }
}

async fn attempt(end: Instant, call: impl Future<Output = Result<Reply, Trouble>>) -> Result<(), Setback> {
    let limit = end.saturating_duration_since(Instant::now()).clamp(FIRST_PAUSE, LONGEST_ATTEMPT);
    match timeout(limit, call).await {
        Ok(Ok(reply)) if reply.status.is_success() => Ok(()),
        Ok(Ok(reply)) => Err(Setback::Refused(reply)),
        Ok(Err(trouble)) if trouble.downcast_ref().is_some_and(legacy::Error::is_connect) => {
            Err(Setback::Unreached(with_causes(&*trouble)))
        }
        Ok(Err(trouble)) => Err(Setback::Unanswered(with_causes(&*trouble))),
        Err(_) => Err(Setback::Unanswered(format!("no answer within {:.1} s", limit.as_secs_f32()))),
    }
}

fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
