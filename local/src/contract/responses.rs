//! The rules that every response is held to, whichever check asked for it.
//!
//! A breach does not end the check that met it. The first grave one of each rule, and the first slight one,
//! are kept for the end of the report.

use std::collections::BTreeMap;
use std::time::Duration;

use cfn_schema::{Schema, Validator};
use serde_json::Value;

use super::envelope::{Envelope, misfit_success};
use super::models::{broken_constraints, misfit, recast_value, type_fault};
use super::report::{Failure, Verdict};
use super::runner::Outcome;
use crate::{Action, Call, Event, Fault, Status};

/// A rule for all responses. The report lists each like a check.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rule {
    ProgressEvent,
    TypedModels,
    ValidModels,
    IdentifierReturned,
    WriteOnly,
    TimeLimits,
}

impl Rule {
    /// In the order of the report.
    pub const ALL: [Self; 6] = [
        Self::ProgressEvent,
        Self::TypedModels,
        Self::ValidModels,
        Self::IdentifierReturned,
        Self::WriteOnly,
        Self::TimeLimits,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ProgressEvent => "progress_event",
            Self::TypedModels => "typed_models",
            Self::ValidModels => "valid_models",
            Self::IdentifierReturned => "identifier_returned",
            Self::WriteOnly => "write_only",
            Self::TimeLimits => "time_limits",
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            Self::ProgressEvent => "Each response is a valid ProgressEvent for its action",
            Self::TypedModels => "A returned model has only declared properties, of their declared types",
            Self::ValidModels => "A returned value keeps the schema's patterns, lengths, ranges and enums",
            Self::IdentifierReturned => {
                "Each model that comes with SUCCESS or IN_PROGRESS has the primary identifier"
            }
            Self::WriteOnly => "No final model has a write-only value",
            Self::TimeLimits => "A call takes at most 60 seconds, or 30 for READ and LIST",
        }
    }
}

/// The judge of all responses in one run.
pub(super) struct Responses {
    envelope: Envelope,
    /// The first breach of each rule that fails it.
    failures: BTreeMap<Rule, Failure>,
    /// The first that only warns.
    warnings: BTreeMap<Rule, Failure>,
    /// Whether any call has given a progress event.
    has_seen_event: bool,
    /// Whether a number or a boolean that comes back as a string only warns.
    forgives_quotes: bool,
}

impl Responses {
    pub fn new(forgives_quotes: bool) -> Result<Self, String> {
        let envelope = Envelope::new()?;
        Ok(Self {
            envelope,
            failures: BTreeMap::new(),
            warnings: BTreeMap::new(),
            has_seen_event: false,
            forgives_quotes,
        })
    }

    /// How a rule went, at the end of the run.
    pub fn take_outcome(&mut self, rule: Rule, schema: &Schema) -> Outcome {
        let verdict = match self.failures.remove(&rule) {
            Some(failure) => Verdict::Failed(Box::new(failure)),
            None if !self.has_seen_event => return Outcome::skipped("the handler gave no answer"),
            None if rule == Rule::WriteOnly && schema.write_only.is_empty() => {
                return Outcome::skipped("the schema has no write-only property");
            }
            None => Verdict::Passed,
        };
        Outcome { verdict, warnings: Vec::from_iter(self.warnings.remove(&rule)) }
    }

    /// Holds one call to every rule. `evidence` adds the request and the log to a message.
    pub fn judge(
        &mut self,
        schema: &Schema,
        validator: &Validator,
        action: Action,
        call: &Call,
        evidence: impl Fn(String) -> Failure,
    ) {
        self.has_seen_event |= call.outcome.is_ok();
        for rule in Rule::ALL {
            if !self.failures.contains_key(&rule)
                && let Some(breach) = self.grave_breach(rule, schema, action, call)
            {
                self.failures.insert(rule, evidence(format!("{action} {breach}.")));
            }
            if !self.warnings.contains_key(&rule)
                && let Ok(event) = &call.outcome
                && let Some(breach) = self.slight_breach(rule, schema, validator, event)
            {
                self.warnings.insert(rule, evidence(format!("{action} {breach}.")));
            }
        }
    }

    /// How a call fails a rule, in words that follow the name of its action.
    fn grave_breach(&self, rule: Rule, schema: &Schema, action: Action, call: &Call) -> Option<String> {
        match (rule, &call.outcome) {
            (Rule::TimeLimits, _) => overrun(action, call),
            (Rule::ProgressEvent, Ok(event)) => {
                self.envelope.fault(action, event).or_else(|| misfit_success(action, event))
            }
            (
                Rule::ProgressEvent,
                Err(fault @ (Fault::Malformed(_) | Fault::Function(_) | Fault::Exited(_))),
            ) => Some(format!("failed: {fault}")),
            (Rule::TypedModels, Ok(event)) if self.forgives_quotes => {
                misfit(event, |model| type_fault(schema, model))
            }
            (Rule::TypedModels, Ok(event)) => {
                misfit(event, |model| type_fault(schema, model).or_else(|| recast_value(schema, model)))
            }
            (Rule::IdentifierReturned, Ok(event)) => missing_identifier(schema, event),
            (Rule::WriteOnly, Ok(event)) => returned_write_only(schema, event, |value| !is_blank(value)),
            (Rule::ValidModels, _) | (_, Err(_)) => None,
        }
    }

    /// How an event breaks a rule in a way that `cfn test` lets pass, and that seldom hurts.
    fn slight_breach(
        &self,
        rule: Rule,
        schema: &Schema,
        validator: &Validator,
        event: &Event,
    ) -> Option<String> {
        match rule {
            Rule::ProgressEvent if event.status() == Status::Failed && event.message().is_none() => {
                Some("failed without a message, so a stack's events would not say why".into())
            }
            Rule::TypedModels if self.forgives_quotes => misfit(event, |model| recast_value(schema, model)),
            Rule::ValidModels => misfit(event, |model| broken_constraints(schema, validator, model)),
            Rule::WriteOnly => {
                let found = returned_write_only(schema, event, |value| is_blank(value) && !value.is_null())?;
                Some(format!("{found}, though with nothing in it"))
            }
            _ => None,
        }
    }
}

/// Whether `cfn test` takes a value for absent, as Python takes it for false.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_true) => !is_true,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
    }
}

/// A call that took longer than its action may.
fn overrun(action: Action, call: &Call) -> Option<String> {
    let limit = Duration::from_secs(if action.only_reads() { 30 } else { 60 });
    let is_late = call.elapsed > limit || matches!(call.outcome, Err(Fault::TimedOut(_)));
    if is_late { Some(format!("took {:.1} s", call.elapsed.as_secs_f32())) } else { None }
}

fn returned_write_only(schema: &Schema, event: &Event, counts: impl Fn(&Value) -> bool) -> Option<String> {
    // The model of IN_PROGRESS is the next call's input, so it needs its write-only values.
    if event.status() == Status::InProgress {
        return None;
    }
    for model in event.all_models() {
        for path in &schema.write_only {
            if path.select(model).into_iter().any(&counts) {
                return Some(format!("returned the write-only {path}"));
            }
        }
    }
    None
}

fn missing_identifier(schema: &Schema, event: &Event) -> Option<String> {
    let status = event.status();
    // A CREATE may fail before there is an identifier.
    if status == Status::Failed {
        return None;
    }
    if let Some(path) = event.all_models().find_map(|model| schema.missing_identifier(model).first().copied())
    {
        return Some(format!("answered {status} without the identifier {path}"));
    }

    let model = event.model()?;
    let path = schema.primary_identifier.iter().find(|path| path.get(model).is_some_and(is_blank))?;
    Some(format!(
        "answered {status} with an identifier {path} that is 0, false or empty, which `cfn test` refuses"
    ))
}
