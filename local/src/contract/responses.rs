//! The rules that every response is held to, whichever check asked for it.
//!
//! A breach does not end the check that met it. The first one of each rule is kept for the end of the report.
//!
//! `progress-event.json` is the suite's own picture of a valid response. It is written from the protocol and
//! not generated from `cfn-handler`, so that a mistake or a new error code there does not become valid here.

use std::collections::BTreeMap;
use std::time::Duration;

use cfn_schema::{OnViolation, Schema, Violation, ViolationKind};
use serde_json::Value;

use super::report::{Failure, Verdict};
use crate::{Action, Call, Event, Fault, Status};

const ENVELOPE_SCHEMA: &str = include_str!("progress-event.json");

/// A rule for all responses. The report lists each like a check.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rule {
    ProgressEvent,
    TypedModels,
    IdentifierReturned,
    WriteOnly,
    TimeLimits,
}

impl Rule {
    /// In the order of the report.
    pub const ALL: [Self; 5] =
        [Self::ProgressEvent, Self::TypedModels, Self::IdentifierReturned, Self::WriteOnly, Self::TimeLimits];

    pub fn name(self) -> &'static str {
        match self {
            Self::ProgressEvent => "progress_event",
            Self::TypedModels => "typed_models",
            Self::IdentifierReturned => "identifier_returned",
            Self::WriteOnly => "write_only",
            Self::TimeLimits => "time_limits",
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            Self::ProgressEvent => "Each response is a valid ProgressEvent for its action",
            Self::TypedModels => "A returned model has only declared properties, of their declared types",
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
    envelope: jsonschema::Validator,
    /// The first breach of each rule.
    breaches: BTreeMap<Rule, Failure>,
    /// Whether any call has given a progress event.
    has_seen_event: bool,
}

impl Responses {
    pub fn new() -> Result<Self, String> {
        let schema = serde_json::from_str(ENVELOPE_SCHEMA).map_err(|error| error.to_string())?;
        let envelope = jsonschema::draft7::new(&schema).map_err(|error| error.to_string())?;
        Ok(Self { envelope, breaches: BTreeMap::new(), has_seen_event: false })
    }

    /// The verdict on a rule at the end of the run.
    pub fn take_verdict(&mut self, rule: Rule, schema: &Schema) -> Verdict {
        match self.breaches.remove(&rule) {
            Some(failure) => Verdict::Failed(Box::new(failure)),
            None if !self.has_seen_event => Verdict::Skipped { reason: "the handler gave no answer".into() },
            None if rule == Rule::WriteOnly && schema.write_only.is_empty() => {
                Verdict::Skipped { reason: "the schema has no write-only property".into() }
            }
            None => Verdict::Passed,
        }
    }

    /// Holds one call to every rule. `evidence` adds the request and the log to a message.
    pub fn judge(
        &mut self,
        schema: &Schema,
        action: Action,
        call: &Call,
        evidence: impl Fn(String) -> Failure,
    ) {
        self.has_seen_event |= call.outcome.is_ok();
        for rule in Rule::ALL {
            if !self.breaches.contains_key(&rule)
                && let Some(breach) = self.breach(rule, schema, action, call)
            {
                self.breaches.insert(rule, evidence(format!("{action} {breach}.")));
            }
        }
    }

    /// How a call breaks a rule, in words that follow the name of its action.
    fn breach(&self, rule: Rule, schema: &Schema, action: Action, call: &Call) -> Option<String> {
        match (rule, &call.outcome) {
            (Rule::TimeLimits, _) => overrun(action, call),
            (Rule::ProgressEvent, Ok(event)) => {
                self.invalid_envelope(event).or_else(|| misfit_success(action, event))
            }
            (
                Rule::ProgressEvent,
                Err(fault @ (Fault::Malformed(_) | Fault::Function(_) | Fault::Exited(_))),
            ) => Some(format!("failed: {fault}")),
            (Rule::TypedModels, Ok(event)) => untyped_model(schema, event),
            (Rule::IdentifierReturned, Ok(event)) => missing_identifier(schema, event),
            (Rule::WriteOnly, Ok(event)) => returned_write_only(schema, event),
            (_, Err(_)) => None,
        }
    }

    /// The first place at which a response does not fit `progress-event.json`.
    fn invalid_envelope(&self, event: &Event) -> Option<String> {
        let mut json = event.json().clone();
        // The Go plugin always sends this one as null, and CloudFormation takes it.
        json.as_object_mut()?.retain(|key, value| key != "resourceModels" || !value.is_null());

        let error = self.envelope.iter_errors(&json).next()?;
        let status = event.status();
        Some(format!("answered {status} with a fault at \"{}\": {}", error.instance_path(), error.masked()))
    }
}

/// A call that took longer than its action may.
fn overrun(action: Action, call: &Call) -> Option<String> {
    let limit = Duration::from_secs(if action.only_reads() { 30 } else { 60 });
    let is_late = call.elapsed > limit || matches!(call.outcome, Err(Fault::TimedOut(_)));
    if is_late { Some(format!("took {:.1} s", call.elapsed.as_secs_f32())) } else { None }
}

/// A SUCCESS with a valid envelope, which has the wrong models for its action.
fn misfit_success(action: Action, event: &Event) -> Option<String> {
    if event.status() != Status::Success {
        return None;
    }
    let has_model = event.model().is_some();
    let has_page = event.json()["resourceModels"].is_array();
    let misfit = match action {
        Action::Delete if has_model => "with a `resourceModel`",
        Action::List if !has_page => "without `resourceModels`",
        Action::Create | Action::Read | Action::Update if !has_model => "without a `resourceModel`",
        _ => return None,
    };
    Some(format!("succeeded {misfit}"))
}

fn returned_write_only(schema: &Schema, event: &Event) -> Option<String> {
    // The model of IN_PROGRESS is the next call's input, so it needs its write-only values.
    if event.status() == Status::InProgress {
        return None;
    }
    for model in event.all_models() {
        for path in &schema.write_only {
            if path.select(model).iter().any(|value| !value.is_null()) {
                return Some(format!("returned the write-only {path}"));
            }
        }
    }
    None
}

fn missing_identifier(schema: &Schema, event: &Event) -> Option<String> {
    // A CREATE may fail before there is an identifier.
    if event.status() == Status::Failed {
        return None;
    }
    let path = event.all_models().find_map(|model| schema.missing_identifier(model).first().copied())?;
    Some(format!("answered {} without the identifier {path}", event.status()))
}

fn untyped_model(schema: &Schema, event: &Event) -> Option<String> {
    if event.status() != Status::Success {
        return None;
    }
    let fault = event.all_models().find_map(|model| type_fault(schema, model))?;
    Some(format!("returned a model that does not fit the schema: {fault}"))
}

/// What recasting cannot repair in a model, or else the first value that it had to repair.
fn type_fault(schema: &Schema, model: &Value) -> Option<String> {
    let mut recast = model.clone();
    let mut violations = schema.recast(schema.model, &mut recast, OnViolation::Keep);
    // A returned model may lack what is required of input.
    violations.retain(|violation| violation.kind != ViolationKind::Missing);
    if !violations.is_empty() {
        return Some(Violation::list(&violations));
    }

    let repaired = schema.differences(model, &recast);
    Some(format!("{}: not of its declared type", repaired.first()?.pointer))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::ErrorCode;

    fn envelope_fault(response: &Value) -> Option<String> {
        let event = Event::parse(response.to_string().as_bytes()).unwrap();
        Responses::new().unwrap().invalid_envelope(&event)
    }

    fn failed_with(code: &str) -> Value {
        json!({ "status": "FAILED", "errorCode": code, "message": "no" })
    }

    #[test]
    fn the_schema_pins_exactly_the_codes_of_the_type() {
        let schema: Value = serde_json::from_str(ENVELOPE_SCHEMA).unwrap();
        let branches = schema["properties"]["errorCode"]["oneOf"].as_array().unwrap();
        let pinned: Vec<_> = branches.iter().map(|branch| branch["const"].as_str().unwrap()).collect();
        assert_eq!(pinned, ErrorCode::ALL.map(|code| code.to_string()));

        for code in pinned {
            assert_eq!(envelope_fault(&failed_with(code)), None);
        }
    }

    #[test]
    fn a_faulty_envelope_is_refused_with_the_place_of_its_fault() {
        let code = ErrorCode::Throttling.to_string();
        let cases = [
            (failed_with("NoSuchCode"), "/errorCode"),
            // A code of hooks, and one of Cloud Control.
            (failed_with("NonCompliant"), "/errorCode"),
            (failed_with("ServiceTimeout"), "/errorCode"),
            (json!({ "status": "FAILED", "errorCode": code }), ""),
            (json!({ "status": "FAILED", "errorCode": code, "message": "" }), "/message"),
            (json!({ "status": "SUCCESS", "errorCode": code }), "/errorCode"),
            (json!({ "status": "SUCCESS", "callbackDelaySeconds": 5 }), "/callbackDelaySeconds"),
            (json!({ "status": "SUCCESS", "resourceModel": null }), "/resourceModel"),
            (json!({ "status": "SUCCESS", "resourceModels": [], "nextToken": "" }), "/nextToken"),
            (json!({ "status": "IN_PROGRESS" }), ""),
            (
                json!({ "status": "IN_PROGRESS", "resourceModel": {}, "resourceModels": [] }),
                "/resourceModels",
            ),
        ];
        for (response, place) in cases {
            let fault = envelope_fault(&response).unwrap_or_default();
            assert!(fault.contains(&format!("a fault at \"{place}\"")), "{response}: {fault}");
        }
    }

    #[test]
    fn the_extras_of_the_official_plugins_are_accepted() {
        let response = json!({
            "status": "SUCCESS",
            "bearerToken": "token",
            "callbackDelaySeconds": 0,
            "message": "",
            "resourceModels": null,
        });
        assert_eq!(envelope_fault(&response), None);
    }
}
