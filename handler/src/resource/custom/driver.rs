//! Makes the calls of one request, and waits between them as the registry's service would.
//!
//! It follows IN_PROGRESS, repeats a call that fails with a retriable code, and keeps to the schedule. What
//! the end of a step leads to is for the lifecycle to say.

use std::time::Duration;

use cfn_schema::Secrets;
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::Ending;
use super::answer::reason_of;
use super::blocked;
use super::course::{Course, Step};
use super::handover;
use super::lifecycle::{Lifecycle, Next};
use super::schedule::{self, Shift};
use crate::clock::now_millis;
use crate::environment::Environment;
use crate::resource::action::Action;
use crate::resource::call::{Call, Operation};
use crate::resource::model_text::ModelText;
use crate::resource::outcome::Outcome;
use crate::runtime::{Failure, Invocation, Origin, halt_if_taken_over};
use crate::{Error, ErrorCode, Result};

/// How often a call is repeated after a retriable code. The wait doubles each time.
const MAX_RETRIES: u32 = 5;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(250);
/// Keeps a handler that asks for no delay from calling its service without a pause.
const SHORTEST_DELAY: Duration = Duration::from_millis(100);

/// Takes one request as far as this invocation can.
pub(super) struct Driver<'d> {
    lifecycle: Lifecycle<'d>,
    environment: &'d Environment,
    course: &'d mut Course,
    /// `None` outside Lambda.
    shift: Option<Shift>,
    /// Why no further invocation can be had, once that is known.
    no_handover: Option<String>,
}

/// What came of waiting for the next call.
enum Wait {
    Due,
    HandedOver,
    OutOfTime(Error),
}

impl<'d> Driver<'d> {
    pub fn new(lifecycle: Lifecycle<'d>, environment: &'d Environment, course: &'d mut Course) -> Self {
        let must_return = lifecycle.routes.returns_custom_answer;
        let no_handover = must_return.then(|| "must return its answer from this invocation".into());
        Self { shift: Shift::of(lifecycle.invocation), lifecycle, environment, course, no_handover }
    }

    pub async fn run(mut self) -> Result<Ending> {
        // An earlier invocation may have left a model in the course.
        self.mask_write_only(&self.course.model);
        loop {
            let next = match self.course.step.action() {
                None => Some(self.lifecycle.begin()?),
                Some(action) => {
                    let part =
                        self.lifecycle.invocation.part(action.name(), self.cutoff(self.service_limit()));
                    // This covers the wait too, in which a task of an earlier call may block the thread.
                    blocked::plan_answer(self.lifecycle, self.course, &part);
                    match self.wait(action).await {
                        Wait::Due => self.call(action, &part).await,
                        Wait::HandedOver => return Ok(Ending::HandedOver),
                        Wait::OutOfTime(error) => Some(self.lifecycle.fail_with(self.course, error)),
                    }
                }
            };
            match next {
                Some(Next::Answer(answer)) => return Ok(Ending::Answered(answer)),
                Some(Next::Step(step, model)) => self.course.begin(step, model),
                None => {}
            }
        }
    }

    /// Waits until the next call is due, unless it must be left to another invocation or comes too late.
    async fn wait(&mut self, action: Action) -> Wait {
        let due = schedule::moment(self.course.due_at);
        let service_limit = self.service_limit();
        let is_too_late_for = |limit: Instant| due.max(Instant::now()) >= limit;
        if is_too_late_for(service_limit) {
            return Wait::OutOfTime(self.past_service_timeout(action));
        }
        if let Some(shift) = &self.shift
            && due >= shift.handover()
        {
            let last_chance = shift.last_chance(&self.course.step);
            if self.no_handover.is_none() {
                // Each invocation waits as long as it can, since a request may take only so many.
                sleep_until(shift.handover()).await;
                self.no_handover = self.hand_over(action).await.err();
            }
            let Some(cause) = &self.no_handover else { return Wait::HandedOver };
            if is_too_late_for(service_limit) {
                return Wait::OutOfTime(self.past_service_timeout(action));
            }
            if is_too_late_for(last_chance) {
                return Wait::OutOfTime(self.past_lambda_timeout(action, cause));
            }
        }
        if self.course.due_at > now_millis() {
            sleep_until(due).await;
        }
        Wait::Due
    }

    async fn hand_over(&self, action: Action) -> Result<(), String> {
        // A request that the watchdog is failing must not go on elsewhere.
        halt_if_taken_over();
        let Lifecycle { request, invocation, .. } = self.lifecycle;
        let cutoff = self.cutoff(self.service_limit());
        let outcome = handover::invoke_self(request, self.course, self.environment, invocation, cutoff).await;
        match &outcome {
            Ok(()) => tracing::info!("{action} goes on in another invocation"),
            Err(cause) => tracing::warn!("{action} must end in this invocation, since the function {cause}"),
        }
        outcome
    }

    /// Makes one call. `None` if the step needs another.
    async fn call(&mut self, action: Action, part: &Invocation) -> Option<Next> {
        match self.guarded_call(action, part).await {
            Ok(Outcome::Again { model, context, delay_seconds, message }) => {
                tracing::info!("{action} is in progress, next call in {delay_seconds} s");
                self.mask_write_only(&model);
                self.lifecycle.note_made(self.course, &model, false);
                self.course.model = model;
                self.course.callback_context = context;
                self.course.retries = 0;
                self.course.remark = message.map(|text| self.lifecycle.invocation.message_for_user(text));
                self.call_again_after(Duration::from_secs(delay_seconds));
                None
            }
            Ok(Outcome::Done { model, .. }) => {
                tracing::info!("{action} succeeded");
                let model = model.as_ref().map(ModelText::to_value).unwrap_or_default();
                Some(self.lifecycle.after_success(self.course, model))
            }
            Ok(Outcome::Page { .. } | Outcome::Failed { .. }) => {
                unreachable!("no step calls LIST, and a route gives its failure as an error")
            }
            Err(failure) => self.after_failure(&failure),
        }
    }

    fn after_failure(&mut self, failure: &Failure) -> Option<Next> {
        // A resource that was there before is somebody else's, whatever the error has attached.
        if let Some(model) = &failure.attachment
            && failure.code != ErrorCode::AlreadyExists
        {
            self.lifecycle.note_made(self.course, model, true);
        }
        if !(failure.code.is_retriable() && self.course.retries < MAX_RETRIES) {
            return Some(self.lifecycle.after_failure(self.course, failure));
        }
        let backoff = FIRST_RETRY_DELAY * 2u32.pow(self.course.retries);
        let asked = failure.retry_after.unwrap_or_default();
        self.call_again_after(backoff.max(asked.min(self.lifecycle.request.service_timeout)));
        self.course.retries += 1;
        self.course.remark = Some(reason_of(failure));
        None
    }

    fn call_again_after(&mut self, delay: Duration) {
        let asked = delay.max(SHORTEST_DELAY);
        let waited = asked.min(self.environment.max_delay);
        // The time that a test skips still counts, so that an endless operation ends there too.
        let skipped = asked - waited;
        self.course.started_at = self.course.started_at.saturating_sub(skipped.as_millis() as u64);
        self.course.due_at = now_millis() + waited.as_millis() as u64;
    }

    /// Calls the handler, which may panic, wait for too long or block its thread.
    async fn guarded_call(&mut self, action: Action, part: &Invocation) -> Result<Outcome, Failure> {
        let service_limit = self.service_limit();
        // The guard has the part's cut-off, and must not end the call before the timeout below.
        let cutoff = part.cutoff().unwrap_or(service_limit);
        let is_service_limit_nearer = self.cutoff(service_limit) == service_limit;
        let started = Instant::now();

        let call = async { self.lifecycle.routes.start(self.next_call(action)?, part)?.await };
        // The guard has a time limit too, but only this one knows which of the two timeouts is near.
        let timed = async {
            match tokio::time::timeout_at(cutoff, call).await {
                Ok(outcome) => outcome,
                Err(_) if is_service_limit_nearer => Err(self.past_service_timeout(action)),
                Err(_) => {
                    Err(self.past_lambda_timeout(action, "cannot move a running call to another invocation"))
                }
            }
        };
        let outcome = part.attempt(timed).await;

        if let Some(shift) = &mut self.shift {
            shift.note_call(started.elapsed());
        }
        outcome
    }

    fn next_call(&self, action: Action) -> Result<Call> {
        let request = self.lifecycle.request;
        let previous_properties = match &self.course.step {
            Step::Update { previous } => previous.clone(),
            _ => Value::Null,
        };
        Ok(Call {
            action,
            origin: Origin {
                account_id: request.account_id().map(String::from),
                region: request.region().map(String::from),
                credentials: self.environment.credentials.clone(),
            },
            operation: Operation {
                token: request.ids.request.clone(),
                stack_id: Some(request.ids.stack.clone()),
                logical_resource_id: Some(request.ids.logical_resource.clone()),
                ..Operation::default()
            },
            properties: self.course.model.clone(),
            previous_properties,
            type_configuration: self.environment.type_configuration(self.lifecycle.routes.schema())?,
            callback_context: self.course.callback_context.clone(),
        })
    }

    fn service_limit(&self) -> Instant {
        schedule::service_limit(self.course, self.lifecycle.request.service_timeout)
    }

    /// When the current step is given up: at the nearer of the two limits.
    fn cutoff(&self, service_limit: Instant) -> Instant {
        let end = self.shift.as_ref().map(|shift| shift.end(&self.course.step));
        end.map_or(service_limit, |end| end.min(service_limit))
    }

    /// A handler may put a secret of its own making into its model. The registry's next request would carry it.
    fn mask_write_only(&self, model: &Value) {
        let mut secrets = Secrets::default();
        self.lifecycle.request.leave_public_parts_open(&mut secrets);
        secrets.add_write_only(self.lifecycle.routes.schema(), model);
        self.lifecycle.invocation.include_secrets(&secrets);
    }

    fn past_service_timeout(&self, action: Action) -> Error {
        let seconds = self.lifecycle.request.service_timeout.as_secs();
        self.out_of_time(format!(
            "{action} timed out: it would not end within the ServiceTimeout of {seconds} s"
        ))
    }

    /// `cause` ends a sentence about the function.
    fn past_lambda_timeout(&self, action: Action, cause: &str) -> Error {
        self.out_of_time(format!(
            "{action} timed out: it would not end before Lambda's deadline, and the function {cause}. \
             A longer timeout of the function gives it more time"
        ))
    }

    fn out_of_time(&self, mut message: String) -> Error {
        if let Some(remark) = &self.course.remark {
            message += &format!(". The handler last said: {remark}");
        }
        Error::new(ErrorCode::NotStabilized, message)
    }
}
