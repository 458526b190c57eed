//! Answers from another thread when the work blocks its own, which the guard cannot interrupt.
//!
//! Exactly one of the two answers. If it is the watchdog, the process then ends, since nothing else can stop
//! the blocked work.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::invocation::Invocation;
use super::protocol::Response;
use crate::aws;

/// The most that the guard may be late before its thread counts as blocked.
const LONGEST_GRACE: Duration = Duration::from_millis(500);

/// Watches one piece of work. Dropping it ends the watch.
pub(crate) struct Watchdog {
    /// Set by whichever side is going to answer.
    is_claimed: Arc<AtomicBool>,
    /// Nothing is ever sent. The thread wakes up when this is dropped.
    _leash: Sender<()>,
}

impl Watchdog {
    /// Runs `last_words` if the watch has not ended shortly after the invocation's cut-off, and gives Lambda
    /// their response. `None` outside Lambda, where the process is not ours to end.
    pub fn start<F>(invocation: &Invocation, last_words: F) -> Option<Self>
    where
        F: Future<Output = Response> + Send + 'static,
    {
        let lambda = invocation.lambda()?;
        let cutoff = invocation.cutoff?;
        let grace = LONGEST_GRACE.min(lambda.deadline.saturating_duration_since(cutoff) / 3);
        let patience = cutoff.saturating_duration_since(Instant::now()) + grace;
        let request_id = lambda.request_id.clone();

        let (leash, released) = channel();
        let is_claimed = Arc::new(AtomicBool::new(false));
        let watchdog = Self { is_claimed: is_claimed.clone(), _leash: leash };
        let watch = move || {
            let _ = released.recv_timeout(patience);
            if claim(&is_claimed) {
                answer_and_exit(last_words, &request_id);
            }
        };
        std::thread::Builder::new().spawn(watch).ok()?;
        Some(watchdog)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if claim(&self.is_claimed) {
            return;
        }
        // The work has come back too late. Its request is being answered, and the process is about to end.
        loop {
            std::thread::park();
        }
    }
}

/// Whether the caller is the first to ask.
fn claim(is_claimed: &AtomicBool) -> bool {
    !is_claimed.swap(true, Ordering::SeqCst)
}

fn answer_and_exit(last_words: impl Future<Output = Response>, request_id: &str) -> ! {
    if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() {
        let response = runtime.block_on(last_words);
        runtime.block_on(tell_lambda(response, request_id));
    }
    std::process::exit(0)
}

/// Without this, Lambda would count the invocation as failed and repeat it.
async fn tell_lambda(response: Response, request_id: &str) {
    let (ending, body) = match response.body {
        Ok(json) => ("response", json.to_string()),
        Err(error) => ("error", json!(error).to_string()),
    };
    let api = std::env::var("AWS_LAMBDA_RUNTIME_API").unwrap_or_default();
    let url = format!("http://{api}/2018-06-01/runtime/invocation/{request_id}/{ending}");
    let _ = aws::plain::send(http::Request::post(url), body).await;
}
