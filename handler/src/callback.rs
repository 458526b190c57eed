//! The envelope in `callbackContext`. Operations in flight hold it across releases: it is a stored format.
//!
//! Every value in it is a string, because the service may stringify scalars.

use std::any::TypeId;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::progress::Pace;
use crate::{Error, ErrorCode, NoState, Result};

const VERSION_KEY: &str = "cfnHandlerVersion";
const VERSION: &str = "1";

/// What the runtime remembers of an operation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progress {
    /// Milliseconds since the epoch.
    started_at: u64,
    /// The number of the call, from 1.
    pub attempt: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wait: Option<Wait>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wait {
    started_at: u64,
    polls: u32,
    /// The sum of the delays asked for, in seconds. It ends a wait even where a test shortens them.
    asked: u64,
}

pub(crate) fn now_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

fn since(millis: u64) -> Duration {
    Duration::from_millis(now_millis().saturating_sub(millis))
}

/// Missing, `null` and `{}` all mean the first call.
pub(crate) fn is_first_call(context: &Value) -> bool {
    context.is_null() || context.as_object().is_some_and(|entries| entries.is_empty())
}

fn undecodable(cause: impl std::fmt::Display) -> Error {
    Error::internal(format!(
        "The callback state cannot be decoded: {cause}. An operation in flight needs a handler that still reads the state it started with"
    ))
}

/// Reads the author's state and the progress from a request's context.
pub(crate) fn open<S: DeserializeOwned + 'static>(context: &Value) -> Result<(Option<S>, Progress)> {
    let new = |attempt| Progress { attempt, ..Progress::first() };
    // serde's message may quote the state, so it goes to the log alone.
    let mismatch =
        |error| undecodable(format_args!("it is not a {}", std::any::type_name::<S>())).with_source(error);
    match context.get(VERSION_KEY) {
        _ if is_first_call(context) => Ok((None, new(1))),
        Some(version) if version == VERSION => {
            let text = |key| {
                context[key].as_str().ok_or_else(|| undecodable(format_args!("its envelope lacks `{key}`")))
            };
            let mut progress: Progress = serde_json::from_str(text("progress")?)
                .map_err(|_| undecodable("its envelope is damaged"))?;
            progress.attempt = progress.attempt.saturating_add(1);
            Ok((Some(serde_json::from_str(text("state")?).map_err(mismatch)?), progress))
        }
        Some(_) => Err(undecodable("its envelope is from a later release of cfn-handler")),
        // A bare object was left by a handler in another language, which this one has replaced.
        None if !context.is_object() => Err(undecodable("`callbackContext` is not an object")),
        None if TypeId::of::<S>() == TypeId::of::<NoState>() => Ok((None, new(2))),
        None => Ok((Some(S::deserialize(context).map_err(mismatch)?), new(2))),
    }
}

impl Progress {
    pub fn first() -> Self {
        Self { started_at: now_millis(), attempt: 1, wait: None }
    }

    pub fn elapsed(&self) -> Duration {
        since(self.started_at)
    }

    /// The context and the delay in seconds for the next call, or NotStabilized.
    pub fn seal(
        mut self,
        state: &str,
        pace: Pace,
        is_same_step: bool,
        message: Option<&str>,
    ) -> Result<(Value, u64)> {
        let seconds = |delay: Duration| (delay.as_secs_f64().ceil() as u64).min(i32::MAX as u64);
        let wait = self.wait.take().filter(|_| is_same_step);
        let delay = match pace {
            Pace::After(delay) => seconds(delay),
            Pace::Backoff(backoff) => {
                let Wait { started_at, polls, asked } =
                    wait.unwrap_or(Wait { started_at: now_millis(), polls: 0, asked: 0 });
                let waited = since(started_at).max(Duration::from_secs(asked));
                let delay = backoff.next_delay(polls, waited).map(seconds).ok_or_else(|| {
                    let last = message.map(|message| format!(": {message}")).unwrap_or_default();
                    let (seconds, checks) = (waited.as_secs(), polls.saturating_add(1));
                    Error::new(
                        ErrorCode::NotStabilized,
                        format!("The resource was not ready after {seconds} s and {checks} checks{last}"),
                    )
                })?;
                self.wait = Some(Wait {
                    started_at,
                    polls: polls.saturating_add(1),
                    asked: asked.saturating_add(delay),
                });
                delay
            }
        };
        Ok((json!({ VERSION_KEY: VERSION, "progress": json!(self).to_string(), "state": state }), delay))
    }
}
