//! A long operation, written from top to bottom.
//!
//! Each call runs the author's function from its start. A finished step gives its kept result, and one that must
//! wait gives an error, with which `?` leaves the function. The router then answers IN_PROGRESS.

mod attempt;
mod create;
mod record;
mod run;

use std::fmt;
use std::time::Duration;

use futures_util::TryFutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

pub use self::create::CreateSteps;
pub(super) use self::record::Record;
pub(super) use self::run::{Pause, Run};
use super::wait::Wait;
use crate::runtime::Budget;
use crate::{Backoff, Error, ErrorCode, Result, ResultExt};

/// How long a step is tried again after passing faults, unless the author says otherwise.
const RETRY_TIME: Duration = Duration::from_secs(300);

/// The named steps of a CREATE, UPDATE or DELETE, from `request.steps()`.
///
/// Code between the steps runs in every call, so put whatever has an effect into a step. A step's work must be
/// safe to repeat: it runs again after a retriable error, and if CloudFormation loses the answer that saved it.
/// A call that is half over leaves its next step to another.
///
/// ```
/// use std::time::Duration;
/// use cfn_handler::{Backoff, DeleteRequest, ProgressEvent, Resource, Result};
/// # async fn drain<I>(_: &I) -> Result<String> { Ok(String::new()) }
/// # async fn is_done(_: &str) -> Result<bool> { Ok(true) }
/// # async fn remove<I>(_: &I) -> Result<()> { Ok(()) }
///
/// async fn delete<M: Resource>(request: DeleteRequest<M>) -> Result<ProgressEvent<()>> {
///     let identifier = request.identifier()?;
///     let mut steps = request.steps();
///     let job = steps.once("drain", || drain(identifier)).await?;
///     steps.until("drained", Backoff::for_at_most(Duration::from_secs(600)), || is_done(&job)).await?;
///     steps.once("remove", || remove(identifier)).await?;
///     Ok(ProgressEvent::success(()))
/// }
/// ```
pub struct Steps {
    run: Run,
    budget: Budget,
    retries: Backoff,
}

impl Steps {
    /// `model` has the properties with which the function was called.
    pub(super) fn new(run: &Run, budget: Budget, model: &impl Serialize) -> Self {
        run.begin(json!(model));
        Self { run: run.clone(), budget, retries: Backoff::for_at_most(RETRY_TIME) }
    }

    /// Sets how the following steps are tried again after a retriable error. The default gives up after five minutes.
    pub fn set_retries(&mut self, backoff: Backoff) {
        self.retries = backoff;
    }

    /// Runs `work`, unless a step of this name has finished in an earlier call. Then it gives that one's result.
    ///
    /// The result travels in the callback context, as JSON and unencrypted.
    pub async fn once<T, F>(&mut self, name: &str, work: impl FnMut() -> F) -> Result<T>
    where
        T: Serialize + DeserializeOwned,
        F: Future<Output = Result<T>>,
    {
        if let Some(result) = self.kept(name)? {
            return Ok(result);
        }
        let result = self.attempt(name, work).await?;
        self.keep(name, &result)?;
        Ok(result)
    }

    /// Asks `is_ready` once in each call, until it gives true. Past the limit of `backoff`, it fails with NotStabilized.
    pub async fn until<F>(
        &mut self,
        name: &str,
        backoff: Backoff,
        mut is_ready: impl FnMut() -> F,
    ) -> Result<()>
    where
        F: Future<Output = Result<bool>>,
    {
        self.wait_for(name, backoff, || is_ready().map_ok(|is_ready| is_ready.then_some(()))).await
    }

    /// Like [`until`](Self::until), for a wait that ends in a value. That is kept as with [`once`](Self::once).
    pub async fn wait_for<T, F>(&mut self, name: &str, backoff: Backoff, poll: impl FnMut() -> F) -> Result<T>
    where
        T: Serialize + DeserializeOwned,
        F: Future<Output = Result<Option<T>>>,
    {
        if let Some(result) = self.kept(name)? {
            return Ok(result);
        }
        let Some(result) = self.attempt(name, poll).await? else {
            return Err(self.not_ready(name, backoff));
        };
        self.keep(name, &result)?;
        Ok(result)
    }

    /// The pause until the next poll, or NotStabilized.
    fn not_ready(&self, name: &str, backoff: Backoff) -> Error {
        let mut state = self.run.state();
        let wait = state.record.waits.entry(name.into()).or_insert_with(Wait::starting_now);
        let next_delay = wait.next_delay(backoff, Duration::ZERO);
        drop(state);
        match next_delay {
            Ok(seconds) => self.run.pause(seconds, format!("Waiting in the step `{name}`")),
            Err(spent) => {
                Error::new(ErrorCode::NotStabilized, format!("The step `{name}` was not ready after {spent}"))
            }
        }
    }

    /// The result of a step that has finished in an earlier call.
    fn kept<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some(text) = self.kept_text(name)? else { return Ok(None) };
        // To run the step again could make a second resource, so this is a failure.
        serde_json::from_str(text.get()).map(Some).map_err(|error| {
            let message = format!(
                "The kept result of the step `{name}` does not decode as {}. An operation in flight needs a handler that \
                 still reads the results it has kept",
                std::any::type_name::<T>()
            );
            // serde's message may quote the result, so it is a source, which goes to the log alone.
            Error::internal(message).with_source(error)
        })
    }

    /// The same as JSON. Every step begins here.
    fn kept_text(&self, name: &str) -> Result<Option<Box<RawValue>>> {
        // The function has dropped an earlier step's pause, and this step may depend on that one.
        if self.run.is_paused() {
            return Err(Error::pause());
        }
        let mut state = self.run.state();
        let Some(text) = state.record.done.get(name).cloned() else { return Ok(None) };
        let is_first_of_its_name = state.passed.insert(name.into());
        if !is_first_of_its_name {
            return Err(Error::internal(format!("Two steps are named `{name}`; this is the handler's bug")));
        }
        Ok(Some(text))
    }

    /// Marks a step as finished.
    fn keep(&self, name: &str, result: &impl Serialize) -> Result<()> {
        let context =
            format_args!("The result of the step `{name}` cannot be kept; this is the handler's bug");
        let text = to_raw_value(result).or_fail(ErrorCode::InternalFailure, context)?;
        let mut state = self.run.state();
        state.record.done.insert(name.into(), text);
        state.record.waits.remove(name);
        state.record.claimed.remove(name);
        state.passed.insert(name.into());
        state.has_unsaved_result = true;
        drop(state);
        tracing::info!("The step `{name}` is done");
        Ok(())
    }
}

/// Leaves out the results, in which a handler may keep anything.
impl fmt::Debug for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Steps").field("done", &self.run.state().record.done.keys()).finish_non_exhaustive()
    }
}
