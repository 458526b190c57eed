//! Drives one operation of a check to its last event.
//!
//! Every call is judged by the rules for all responses and booked in the ledger before the check sees it.
//! An interruption takes effect between calls, and only once the resource being made could be deleted.

use std::time::Duration;

use serde_json::Value;

use super::claims::Presence;
use super::expect::evidence;
use super::ledger::Attempt;
use super::retries::Retries;
use super::{Manner, Session};
use crate::capped::CappedLog;
use crate::contract::early_end::EarlyEnd;
use crate::contract::report::Failure;
use crate::{Action, Call, ErrorCode, Event, Fault, Operation, Status};

impl Session<'_> {
    /// Follows an operation to its last event, which may be FAILED. A call without an event fails the check.
    pub(super) async fn finish(&mut self, operation: Operation) -> Result<Event, EarlyEnd> {
        let attempt = self.begin(operation.action(), operation.properties()).await?;
        self.follow(operation, attempt).await
    }

    /// Creates a resource that the check can do without. `None` if its name is taken or it is refused.
    pub async fn create_if_possible(&mut self, properties: &Value) -> Result<Option<Value>, EarlyEnd> {
        let Ok(mut attempt) = self.begin(Action::Create, properties).await else { return Ok(None) };
        attempt.is_optional = true;

        let event = self.follow(self.operation(Action::Create, properties), attempt).await?;
        if event.status() == Status::Success { Ok(event.model().cloned()) } else { Ok(None) }
    }

    /// Creates the resource of the inputs once more, from another stack, while the check's own exists.
    pub async fn create_rival(&mut self) -> Result<Event, EarlyEnd> {
        let properties = &self.inputs.create;
        // An identifier that the handler comes up with may stand for a second resource, which must be booked.
        let may_make_another = self.schema.physical_id(properties).is_none();
        let mut attempt = Attempt::new(Action::Create, properties, may_make_another);
        attempt.is_optional = true;
        self.follow(self.foreign_operation(Action::Create, properties), attempt).await
    }

    /// Begins an operation. A CREATE fails here if it could overwrite somebody's resource.
    pub(super) async fn begin(&mut self, action: Action, properties: &Value) -> Result<Attempt, EarlyEnd> {
        let was_free = action == Action::Create && self.claim(properties).await? == Presence::Absent;
        Ok(Attempt::new(action, properties, was_free))
    }

    /// Calls the handler until it answers anything but IN_PROGRESS.
    async fn follow(&mut self, mut operation: Operation, mut attempt: Attempt) -> Result<Event, EarlyEnd> {
        self.log = CappedLog::default();
        self.named_in_progress.clear();
        loop {
            if attempt.is_interruptible() && *self.interrupted.borrow() {
                return Err(EarlyEnd::Interrupted);
            }

            let event = self.call(&mut operation, &mut attempt).await?;
            if event.status() != Status::InProgress {
                return Ok(event);
            }

            self.callbacks += 1;
            self.named_in_progress.extend(event.model().and_then(|model| self.schema.physical_id(model)));
            if self.restarts_before_callbacks {
                self.handler().restart().await;
            }
            self.wait_for_callback(event.callback_delay(), &attempt).await;
        }
    }

    /// Makes the operation's next call, and has it judged and booked. After a retriable code it tries again.
    pub(super) async fn call(
        &mut self,
        operation: &mut Operation,
        attempt: &mut Attempt,
    ) -> Result<Event, EarlyEnd> {
        let action = operation.action();
        let sent = operation.properties().clone();
        let mut retries = Retries::default();
        let mut retry_warning = None;
        let outcome = loop {
            let call = operation.call(self.resource, self.setup.settings).await;
            let outcome = call.outcome.clone();
            let backoff = retries.backoff_after(&call);
            self.findings.secrets.include(operation.secrets());
            self.put_on_record(action, call);

            let (Some(backoff), Ok(event)) = (backoff, &outcome) else { break outcome };
            let may_have_leaked = self.ledger.book_before_retry(attempt, event);
            if retry_warning.is_none() {
                retry_warning = self.warning_of_retry(action, event, may_have_leaked);
            }
            self.setup.settings.pause(backoff).await;
        };

        // One such warning is enough for a check, and none is needed beside a failure for the same code.
        let has_retry_helped = outcome.as_ref().is_ok_and(|event| !event.is_retriable());
        if has_retry_helped && self.warnings.is_empty() {
            self.warnings.extend(retry_warning);
        }
        self.book(attempt, &sent, &outcome);
        outcome.map_err(|fault| self.fail(&format!("{action} failed: {fault}.")))
    }

    /// What an author should know of a call that is made again, if anything.
    fn warning_of_retry(&self, action: Action, event: &Event, may_have_leaked: bool) -> Option<Failure> {
        let mut consequences = String::new();
        if self.manner == Manner::CfnTest {
            consequences += " `cfn test` would fail here, since it never tries again.";
        }
        if may_have_leaked {
            consequences += " If that call made a resource which the next did not find, it is left behind.";
        }
        if consequences.is_empty() {
            return None;
        }
        let message = format!("{action} was tried again, as in a stack, after {event}.{consequences}");
        Some(self.failure(&message, Vec::new()))
    }

    /// Enters one call in the ledger. `sent` is the model of its request.
    pub(super) fn book(&mut self, attempt: &mut Attempt, sent: &Value, outcome: &Result<Event, Fault>) {
        let code = outcome.as_ref().ok().and_then(Event::code);
        if code != Some(ErrorCode::AlreadyExists) {
            self.ledger.book(attempt, sent, outcome);
        } else if let Some(taken_name) = self.ledger.disown(attempt) {
            // Somebody has taken the name since the run began, so the next check must ask READ about it anew.
            self.findings.first_sightings.remove(&taken_name);
        }
    }

    /// Waits for the delay that the handler asked for, or until an interruption that may take effect.
    pub(super) async fn wait_for_callback(&self, delay: Duration, attempt: &Attempt) {
        let mut interrupted = self.interrupted.clone();
        // This gives false if nobody is left to send the signal. `select!` then goes on with the pause alone.
        let interruption = async { interrupted.wait_for(|is_interrupted| *is_interrupted).await.is_ok() };
        tokio::select! {
            () = self.setup.settings.pause(delay) => {}
            true = interruption, if attempt.is_interruptible() => {}
        }
    }

    /// Holds a call to the rules for all responses, and makes it the evidence for the next failure.
    pub(super) fn put_on_record(&mut self, action: Action, call: Call) {
        self.log.push(call.log.as_bytes());
        self.findings.responses.judge(self.schema, &self.setup.validator, action, &call, |message| {
            evidence(self.schema, &self.findings.secrets, Some(&call), &self.log, message)
        });
        self.last_call = Some(call);
        self.last_exchange = None;
    }
}
