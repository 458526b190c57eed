//! The envelope in `callbackContext`. Operations in flight hold it across releases: it is a stored format.
//!
//! Every value in it is a string, because the service may stringify scalars.

use std::any::TypeId;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::clock::now_millis;
use crate::progress::Pace;
use crate::{Backoff, Error, ErrorCode, NoState, Result};

/// Marks a context as an envelope of ours.
const VERSION_KEY: &str = "cfnHandlerVersion";
const VERSION: &str = "1";

/// What the runtime remembers of an operation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Progress {
    /// Milliseconds since the epoch.
    started_at: u64,
    /// The number of the call, from 1.
    pub attempt: u32,
    /// `None` unless the last call ended with a back-off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wait: Option<Wait>,
}

/// A run of calls that all ended with a back-off, in the same step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wait {
    /// Milliseconds since the epoch.
    started_at: u64,
    /// How many delays have been asked for.
    polls: u32,
    /// The sum of the delays asked for, in seconds. It ends a wait even where a test shortens them.
    asked: u64,
}

fn since(millis: u64) -> Duration {
    Duration::from_millis(now_millis().saturating_sub(millis))
}

/// Missing, `null` and `{}` all mean the first call.
pub(super) fn is_first_call(context: &Value) -> bool {
    context.is_null() || context.as_object().is_some_and(|entries| entries.is_empty())
}

fn undecodable(cause: impl std::fmt::Display) -> Error {
    Error::internal(format!(
        "The callback state cannot be decoded: {cause}. An operation in flight needs a handler that still reads the state it started with"
    ))
}

/// Reads the author's state and the progress from a request's context.
pub(super) fn open<S: DeserializeOwned + 'static>(context: &Value) -> Result<(Option<S>, Progress)> {
    if is_first_call(context) {
        return Ok((None, Progress::first()));
    }
    match context.get(VERSION_KEY) {
        Some(version) if version == VERSION => open_envelope(context),
        Some(_) => Err(undecodable("its envelope is from a later release of cfn-handler")),
        None if context.is_object() => open_foreign(context),
        None => Err(undecodable("`callbackContext` is not an object")),
    }
}

/// Reads what [`Progress::seal`] wrote.
fn open_envelope<S: DeserializeOwned>(envelope: &Value) -> Result<(Option<S>, Progress)> {
    let text =
        |key| envelope[key].as_str().ok_or_else(|| undecodable(format_args!("its envelope lacks `{key}`")));
    let mut progress: Progress =
        serde_json::from_str(text("progress")?).map_err(|_| undecodable("its envelope is damaged"))?;
    progress.attempt = progress.attempt.saturating_add(1);
    let state = serde_json::from_str(text("state")?).map_err(not_the_state::<S>)?;
    Ok((Some(state), progress))
}

/// Reads a bare object, left by a handler in another language that this one has replaced. The object is
/// the state, and nothing is known of the progress but that this call is not the first.
fn open_foreign<S: DeserializeOwned + 'static>(context: &Value) -> Result<(Option<S>, Progress)> {
    let progress = Progress { attempt: 2, ..Progress::first() };
    if TypeId::of::<S>() == TypeId::of::<NoState>() {
        return Ok((None, progress));
    }
    let state = S::deserialize(context).map_err(not_the_state::<S>)?;
    Ok((Some(state), progress))
}

fn not_the_state<S>(error: serde_json::Error) -> Error {
    // serde's message may quote the state, so it is a source, which goes to the log alone.
    undecodable(format_args!("it is not a {}", std::any::type_name::<S>())).with_source(error)
}

impl Progress {
    /// The progress of an operation that starts now.
    pub fn first() -> Self {
        Self { started_at: now_millis(), attempt: 1, wait: None }
    }

    /// The time since the operation's first call.
    pub fn elapsed(&self) -> Duration {
        since(self.started_at)
    }

    /// The context and the delay in seconds for the next call, or NotStabilized.
    ///
    /// `state` is the author's, as JSON. `message` is the author's too, and explains NotStabilized.
    pub fn seal(
        mut self,
        state: &str,
        pace: Pace,
        is_same_step: bool,
        message: Option<&str>,
    ) -> Result<(Value, u64)> {
        let wait_so_far = self.wait.take().filter(|_| is_same_step);
        let delay = match pace {
            Pace::After(delay) => whole_seconds(delay),
            Pace::Backoff(backoff) => {
                let mut wait = wait_so_far.unwrap_or_else(Wait::starting_now);
                let delay = wait.next_delay(backoff, message)?;
                self.wait = Some(wait);
                delay
            }
        };
        Ok((json!({ VERSION_KEY: VERSION, "progress": json!(self).to_string(), "state": state }), delay))
    }
}

impl Wait {
    fn starting_now() -> Self {
        Self { started_at: now_millis(), polls: 0, asked: 0 }
    }

    /// Counts one more poll, and returns the seconds until the next. NotStabilized once the limit is reached.
    fn next_delay(&mut self, backoff: Backoff, message: Option<&str>) -> Result<u64> {
        let waited = since(self.started_at).max(Duration::from_secs(self.asked));
        let checks = self.polls.saturating_add(1);
        let Some(delay) = backoff.next_delay(self.polls, waited) else {
            let seconds = waited.as_secs();
            let reason = message.map(|message| format!(": {message}")).unwrap_or_default();
            return Err(Error::new(
                ErrorCode::NotStabilized,
                format!("The resource was not ready after {seconds} s and {checks} checks{reason}"),
            ));
        };
        let delay = whole_seconds(delay);
        self.polls = checks;
        self.asked = self.asked.saturating_add(delay);
        Ok(delay)
    }
}

/// Rounds up, to no more than a signed 32-bit integer holds.
fn whole_seconds(delay: Duration) -> u64 {
    (delay.as_secs_f64().ceil() as u64).min(i32::MAX as u64)
}
