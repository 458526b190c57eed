//! Runs the work of one step: within the call's time, and again after a fault that may pass.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::Steps;
use crate::backoff::SETTLING_TIME;
use crate::resource::wait::Wait;
use crate::{Error, ErrorCode, Result};

impl Steps {
    /// The result of `work`, or a pause, or the step's failure.
    pub(super) async fn attempt<T, F>(&self, name: &str, mut work: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        self.yield_if_late(name)?;
        loop {
            let fault = match timeout_at(self.budget.end_of_steps(), work()).await {
                Ok(Ok(output)) => {
                    self.run.state().record.faults.remove(name);
                    return Ok(output);
                }
                Ok(Err(error)) if error.code().is_retriable() => error,
                Ok(Err(error)) => return Err(error.within(format_args!("The step `{name}` failed"))),
                Err(_) => Error::new(ErrorCode::NotStabilized, "It was still running at the end of the call")
                    .with_retry_after(SETTLING_TIME),
            };
            let delay = self.delay_after(name, fault)?;
            sleep(delay).await;
        }
    }

    /// Leaves a step to the next call if this one is half over. Each call runs at least one, or none might ever run.
    fn yield_if_late(&self, name: &str) -> Result<()> {
        let has_worked = std::mem::replace(&mut self.run.state().has_worked, true);
        if has_worked && Instant::now() > self.budget.halfway() {
            return Err(self.run.pause(0, format!("The step `{name}` is next")));
        }
        Ok(())
    }

    /// How long to sleep before the next try. It is an error if that try is left to another call, or never comes.
    fn delay_after(&self, name: &str, fault: Error) -> Result<Duration> {
        let asked = fault.retry_after().unwrap_or_default();
        let mut state = self.run.state();
        let faults = state.record.faults.entry(name.into()).or_insert_with(Wait::starting_now);
        let next_delay = faults.next_delay(self.retries, asked);
        state.has_given_up |= next_delay.is_err();
        let is_ours = state.is_ours;
        drop(state);

        let seconds = match next_delay {
            Ok(seconds) => seconds,
            Err(spent) => {
                let mut context = format!(
                    "The step `{name}` was given up after {} s, at try {}",
                    spent.seconds, spent.checks
                );
                if !asked.is_zero() {
                    context += &format!(", with a delay of {} s asked for", asked.as_secs());
                }
                return Err(fault.within(context));
            }
        };
        tracing::warn!("The step `{name}` is tried again in {seconds} s, after {fault:?}");

        // `cfn test` refuses an IN_PROGRESS without the identifier, so this waits here while there is time.
        let delay = Duration::from_secs(seconds);
        if !is_ours && Instant::now() + delay < self.budget.halfway() {
            return Ok(delay);
        }
        Err(self.run.pause(seconds, format!("The step `{name}` is tried again: {fault}")))
    }
}
