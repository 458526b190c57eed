//! Turns a panic or an overrun of an invocation's work into an error, so that there is always an answer.
//!
//! The time limit takes effect only where the work awaits. Work that blocks its thread is left to the watchdog.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tokio::time::{Instant, timeout_at};

use super::invocation::Invocation;
use super::watchdog;
use crate::{Error, Result};

/// Runs `work` until it ends, panics, or reaches the invocation's cut-off.
pub(super) async fn run<T>(invocation: &Invocation, work: impl Future<Output = Result<T>>) -> Result<T> {
    let work = AssertUnwindSafe(work)
        .catch_unwind()
        .map(|caught| caught.unwrap_or_else(|panic| Err(panicked(invocation, invocation.name(), &*panic))));
    let Some(cutoff) = invocation.cutoff else {
        return work.await;
    };
    let seconds = cutoff.saturating_duration_since(Instant::now()).as_secs_f32();
    let outcome = timeout_at(cutoff, work).await;
    watchdog::halt_if_taken_over();
    outcome.unwrap_or_else(|_| Err(timed_out(invocation, seconds)))
}

/// The error for a `panic` in the work that is called `name`.
pub(super) fn panicked(invocation: &Invocation, name: &str, panic: &(dyn Any + Send)) -> Error {
    // `panic!` carries a `&str` if its text is a literal, and a `String` if it is formatted.
    let literal = panic.downcast_ref::<&str>().copied();
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let text = literal.or(formatted).unwrap_or("no message");
    let place = match invocation.journal.take_panic_location() {
        Some(location) => format!(" at {location}"),
        None => String::new(),
    };
    Error::internal(format!("{name} panicked{place}, which is the handler's bug: {text}"))
}

fn timed_out(invocation: &Invocation, seconds: f32) -> Error {
    let name = invocation.name();
    let advice =
        "A handler must give its calls timeouts, and where it can, answer IN_PROGRESS instead of waiting";
    Error::internal(format!(
        "{name} timed out: it was still running after {seconds:.1} s, near the call's deadline. {advice}"
    ))
}

/// The error for work that has not come back to the guard by its cut-off.
pub(super) fn blocked(invocation: &Invocation) -> Error {
    let name = invocation.name();
    let advice = "Give each blocking call a timeout, and make it in tokio::task::spawn_blocking";
    Error::internal(format!(
        "{name} timed out while it blocked its thread, which is the handler's bug. {advice}"
    ))
}
