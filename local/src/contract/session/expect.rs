//! A check's assertions, and the failures that they give.
//!
//! A failure carries the last call and the log of its operation. Every secret that the run has met so far
//! is masked in it.

use cfn_schema::{Difference, Schema, Secrets};
use serde_json::Value;

use super::{Manner, STACK_TAG, Session};
use crate::capped::CappedLog;
use crate::comparison::Strictness;
use crate::contract::early_end::EarlyEnd;
use crate::contract::report::Failure;
use crate::custom::Answer;
use crate::{Action, Call, Comparison, ErrorCode, Event, Operation, Status};

const ONLY_CFN_TEST_MINDS: &str = " A stack would not mind, but `cfn test` does: for it \"8\" is not 8, null is not \
    absent, and an array may gain nothing. So write inputs in the schema's types, and return them as they are.";

impl Session<'_> {
    /// A failure with the evidence of this moment.
    pub fn failure(&self, message: &str, differences: Vec<String>) -> Failure {
        let secrets = &self.findings.secrets;
        let mut failure = evidence(self.schema, secrets, self.last_call.as_ref(), &self.log, message.into());
        failure.differences = differences.into_iter().map(|difference| secrets.mask(difference)).collect();
        if let Some(exchange) = &self.last_exchange {
            failure.request = Some(exchange.request.clone());
            failure.response = exchange.outcome.as_ref().ok().map(Answer::masked);
            failure.log.clone_from(&exchange.log);
        }
        failure
    }

    pub fn fail(&self, message: &str) -> EarlyEnd {
        EarlyEnd::Failed(Box::new(self.failure(message, Vec::new())))
    }

    /// Adds a warning with the evidence of this moment. The check goes on.
    pub fn warn(&mut self, message: &str, differences: Vec<String>) {
        self.warnings.push(self.failure(message, differences));
    }

    /// Turns the failure of some steps into a warning, which begins with `context`.
    pub fn warn_only<T>(&mut self, context: &str, steps: Result<T, EarlyEnd>) -> Result<(), EarlyEnd> {
        match steps {
            Ok(_) => Ok(()),
            Err(EarlyEnd::Failed(mut failure)) => {
                failure.message = format!("{context} {}", failure.message);
                self.warnings.push(*failure);
                Ok(())
            }
            Err(other) => Err(other),
        }
    }

    /// Fails with `message` unless the condition holds.
    pub fn require(&self, holds: bool, message: &str) -> Result<(), EarlyEnd> {
        if holds { Ok(()) } else { Err(self.fail(message)) }
    }

    /// Fails with `message` and the differences, if there are any.
    pub fn require_no_differences(&self, message: &str, differences: Vec<String>) -> Result<(), EarlyEnd> {
        if differences.is_empty() {
            return Ok(());
        }
        Err(EarlyEnd::Failed(Box::new(self.failure(message, differences))))
    }

    /// Runs an operation that must succeed, and returns its last event.
    pub async fn expect_success(&mut self, operation: Operation) -> Result<Event, EarlyEnd> {
        let action = operation.action();
        let event = self.finish(operation).await?;
        if event.status() != Status::Success {
            let hint = self.hint_for(&event);
            return Err(self.fail(&format!("{action} should succeed, but answered {event}{hint}")));
        }
        Ok(event)
    }

    /// Runs an operation that must succeed with an identifier, and returns its model.
    pub async fn expect_model(&mut self, operation: Operation) -> Result<Value, EarlyEnd> {
        let action = operation.action();
        let event = self.expect_success(operation).await?;
        self.identified_model(action, &event)
    }

    /// The model of a success, which must have the identifier.
    pub fn identified_model(&self, action: Action, event: &Event) -> Result<Value, EarlyEnd> {
        match event.model() {
            Some(model) if self.schema.missing_identifier(model).is_empty() => Ok(model.clone()),
            _ => {
                let message = format!("{action} succeeded without a model that has the primary identifier.");
                Err(self.fail(&message))
            }
        }
    }

    /// Runs an operation that must fail with this code, and returns its last event.
    pub async fn expect_failure(&mut self, operation: Operation, code: ErrorCode) -> Result<Event, EarlyEnd> {
        let action = operation.action();
        let event = self.finish(operation).await?;
        let message = format!("{action} should fail with {code}, but answered {event}");
        self.require(event.failed_with(code), &message)?;
        Ok(event)
    }

    pub async fn expect_not_found(&mut self, operation: Operation) -> Result<(), EarlyEnd> {
        self.expect_failure(operation, ErrorCode::NotFound).await?;
        Ok(())
    }

    /// Checks that `returned` has all of `input` that a handler must give back. `source` says where it is from.
    pub fn expect_match(&mut self, source: &str, input: &Value, returned: &Value) -> Result<(), EarlyEnd> {
        let comparison = self.comparison();
        let unmet = comparison.unmet(input, returned);
        if unmet.is_empty() {
            return Ok(());
        }

        let mut message = format!("The model from {source} is not what was asked for.");
        if let Some(cause) = comparison.likely_cause(input, &unmet) {
            message += &format!(" {cause}.");
        } else if self.manner == Manner::CfnTest
            && Comparison::new(self.resource).unmet(input, returned).is_empty()
        {
            message += ONLY_CFN_TEST_MINDS;
        }

        // Without the evaluator, nothing shows that the handler is at fault.
        let lacks_evidence = !cfg!(feature = "transforms")
            && comparison.transform_faults(input, &unmet).iter().all(Option::is_some);
        let differences = unmet.iter().map(describe).collect();
        if lacks_evidence {
            if self.warnings.is_empty() {
                self.warn(&message, differences);
            }
            return Ok(());
        }
        self.require_no_differences(&message, differences)
    }

    /// A returned model without the tags that came from the stack.
    pub fn without_stack_tags(&self, model: &Value) -> Value {
        self.comparison().with_own_tags_only(model)
    }

    fn comparison(&self) -> Comparison<'_> {
        let strictness = match self.manner {
            Manner::CfnTest => Strictness::NativeInput,
            Manner::Production if self.setup.has_quoted_scalars => Strictness::Stack,
            Manner::Production => Strictness::StringifiedInput,
        };
        Comparison::new(self.setup.resource)
            .strictness(strictness)
            .without_stack_tags([STACK_TAG.into()].into())
    }

    /// A further line that says what to do about a failed event, or nothing if that is not known.
    pub(super) fn hint_for(&self, event: &Event) -> &'static str {
        let has_configuration = self.setup.resource.type_configuration(self.setup.settings).is_some();
        if event.code() == Some(ErrorCode::InvalidTypeConfiguration) && !has_configuration {
            "\nGive one with --type-configuration FILE, or Suite::type_configuration."
        } else {
            ""
        }
    }
}

fn describe(difference: &Difference) -> String {
    let show = |side: &Option<Value>| match side {
        Some(value) => value.to_string(),
        None => "nothing".into(),
    };
    format!("{}: expected {}, got {}", difference.pointer, show(&difference.before), show(&difference.after))
}

/// A failure without differences. It masks the message; the request and the log come masked from their call.
pub(super) fn evidence(
    schema: &Schema,
    secrets: &Secrets,
    call: Option<&Call>,
    log: &CappedLog,
    message: String,
) -> Failure {
    let event = call.and_then(|call| call.outcome.as_ref().ok());
    Failure {
        message: secrets.mask(message),
        differences: Vec::new(),
        request: call.map(|call| call.request.clone()),
        response: event.map(|event| event.masked(schema)),
        log: log.text(),
    }
}
