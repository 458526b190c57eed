//! The envelope in `callbackContext`. Operations in flight hold it across releases: it is a stored format.
//!
//! Every value in it is a string, because the service may stringify scalars.

use std::any::TypeId;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::steps::Record;
use super::wait::Wait;
use crate::clock::{now_millis, since, whole_seconds};
use crate::progress::Pace;
use crate::{Error, ErrorCode, NoState, Result};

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

/// What the last call has left for this one. `S` is the author's state.
pub(super) struct Callback<S> {
    pub state: Option<S>,
    /// `state` as JSON. Steps that pause hand it on unchanged.
    pub state_text: Option<String>,
    pub steps: Option<Record>,
    pub progress: Progress,
}

impl<S> Callback<S> {
    fn without_state(progress: Progress) -> Self {
        Self { state: None, state_text: None, steps: None, progress }
    }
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

/// Reads a request's context.
pub(super) fn open<S: DeserializeOwned + 'static>(context: &Value) -> Result<Callback<S>> {
    if is_first_call(context) {
        return Ok(Callback::without_state(Progress::first()));
    }
    match context.get(VERSION_KEY) {
        Some(version) if version == VERSION => open_envelope(context),
        Some(_) => Err(undecodable("its envelope is from a later release of cfn-handler")),
        None if context.is_object() => open_foreign(context),
        None => Err(undecodable("`callbackContext` is not an object")),
    }
}

/// Reads what [`Progress::seal`] wrote.
fn open_envelope<S: DeserializeOwned>(envelope: &Value) -> Result<Callback<S>> {
    let lacks = |key| undecodable(format_args!("its envelope lacks `{key}`"));
    let progress_text = envelope["progress"].as_str().ok_or_else(|| lacks("progress"))?;
    let mut progress: Progress =
        serde_json::from_str(progress_text).map_err(|_| undecodable("its envelope is damaged"))?;
    progress.attempt = progress.attempt.saturating_add(1);

    let steps = envelope["steps"].as_str().map(Record::from_text).transpose().map_err(undecodable)?;
    let state_text = envelope["state"].as_str();
    if state_text.is_none() && steps.is_none() {
        return Err(lacks("state"));
    }
    let state = state_text.map(serde_json::from_str).transpose().map_err(not_the_state::<S>)?;
    Ok(Callback { state, state_text: state_text.map(String::from), steps, progress })
}

/// Reads a bare object, left by a handler in another language that this one has replaced. The object is
/// the state, and nothing is known of the progress but that this call is not the first.
fn open_foreign<S: DeserializeOwned + 'static>(context: &Value) -> Result<Callback<S>> {
    let progress = Progress { attempt: 2, ..Progress::first() };
    if TypeId::of::<S>() == TypeId::of::<NoState>() {
        return Ok(Callback::without_state(progress));
    }
    let state = S::deserialize(context).map_err(not_the_state::<S>)?;
    Ok(Callback { state: Some(state), state_text: Some(context.to_string()), steps: None, progress })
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

    /// The seconds until the next call, or NotStabilized, which the author's `message` explains.
    pub fn delay(&mut self, pace: Pace, is_same_step: bool, message: Option<&str>) -> Result<u64> {
        let wait_so_far = self.wait.take().filter(|_| is_same_step);
        let backoff = match pace {
            Pace::After(delay) => return Ok(whole_seconds(delay)),
            Pace::Backoff(backoff) => backoff,
        };
        let wait = self.wait.insert(wait_so_far.unwrap_or_else(Wait::starting_now));
        wait.next_delay(backoff, Duration::ZERO).map_err(|spent| {
            let reason = message.map(|message| format!(": {message}")).unwrap_or_default();
            Error::new(ErrorCode::NotStabilized, format!("The resource was not ready after {spent}{reason}"))
        })
    }

    /// The context for the next call. It needs the author's `state` or the record of the `steps`, as JSON.
    pub fn seal(self, state: Option<String>, steps: Option<String>) -> Value {
        let mut envelope = json!({ VERSION_KEY: VERSION, "progress": json!(self).to_string() });
        if let Some(state) = state {
            envelope["state"] = state.into();
        }
        if let Some(steps) = steps {
            envelope["steps"] = steps.into();
        }
        envelope
    }
}
