//! The rules that every response is held to, whichever check asked for it.

use std::collections::BTreeMap;
use std::time::Duration;

use cfn_schema::{OnViolation, Schema, Violation};
use serde_json::Value;

use super::{Failure, Verdict};
use crate::{Action, Call, Event, Fault, Status};

const PROGRESS_EVENT: &str = "progress_event";
const TYPED_MODELS: &str = "typed_models";
const IDENTIFIER_RETURNED: &str = "identifier_returned";
const WRITE_ONLY: &str = "write_only";
const TIME_LIMITS: &str = "time_limits";

pub(super) const RULES: [(&str, &str); 5] = [
    (PROGRESS_EVENT, "Each response is a valid ProgressEvent for its action"),
    (TYPED_MODELS, "A returned model has only declared properties, of their declared types"),
    (IDENTIFIER_RETURNED, "Each model that comes with SUCCESS or IN_PROGRESS has the primary identifier"),
    (WRITE_ONLY, "No final model has a write-only value"),
    (TIME_LIMITS, "A call takes at most 60 seconds, or 30 for READ and LIST"),
];

pub(super) fn time_limit(action: Action) -> Duration {
    Duration::from_secs(if matches!(action, Action::Read | Action::List) { 30 } else { 60 })
}

pub(super) struct Responses {
    envelope: jsonschema::Validator,
    /// The first breach of each rule.
    breaches: BTreeMap<&'static str, Failure>,
    answered: usize,
}

impl Responses {
    pub fn new() -> Result<Self, String> {
        let schema =
            serde_json::from_str(include_str!("progress-event.json")).map_err(|error| error.to_string())?;
        let envelope = jsonschema::draft7::new(&schema).map_err(|error| error.to_string())?;
        Ok(Self { envelope, breaches: BTreeMap::new(), answered: 0 })
    }

    pub fn verdict(&mut self, rule: &str, schema: &Schema) -> Verdict {
        match self.breaches.remove(rule) {
            Some(failure) => Verdict::Failed(Box::new(failure)),
            None if self.answered == 0 => Verdict::Skipped { reason: "the handler gave no answer".into() },
            None if rule == WRITE_ONLY && schema.write_only.is_empty() => {
                Verdict::Skipped { reason: "the schema has no write-only property".into() }
            }
            None => Verdict::Passed,
        }
    }

    /// `evidence` adds the request and the log to a message.
    pub fn judge(
        &mut self,
        schema: &Schema,
        action: Action,
        call: &Call,
        evidence: impl Fn(String) -> Failure,
    ) {
        let mut found = Vec::new();
        if call.elapsed > time_limit(action) || matches!(call.outcome, Err(Fault::TimedOut(_))) {
            found.push((TIME_LIMITS, format!("took {:.1} s", call.elapsed.as_secs_f32())));
        }
        match &call.outcome {
            Ok(event) => {
                self.answered += 1;
                found.extend(self.malformation(action, event).map(|fault| (PROGRESS_EVENT, fault)));
                event
                    .model()
                    .into_iter()
                    .chain(event.models())
                    .for_each(|model| found.extend(model_faults(schema, event.status(), model)));
            }
            Err(fault @ (Fault::Malformed(_) | Fault::Function(_) | Fault::Exited(_))) => {
                found.push((PROGRESS_EVENT, format!("failed: {fault}")))
            }
            Err(_) => {}
        }
        for (rule, fault) in found {
            self.breaches.entry(rule).or_insert_with(|| evidence(format!("{action} {fault}.")));
        }
    }

    fn malformation(&self, action: Action, event: &Event) -> Option<String> {
        let mut json = event.json().clone();
        // The Go plugin always sends this one as null, and CloudFormation takes it.
        json.as_object_mut()?.retain(|key, value| key != "resourceModels" || !value.is_null());
        if let Some(error) = self.envelope.iter_errors(&json).next() {
            return Some(format!(
                "answered {} with a fault at \"{}\": {}",
                event.status(),
                error.instance_path(),
                error.masked()
            ));
        }
        let has = |key| json.get(key).is_some();
        let fault = match action {
            _ if event.status() != Status::Success => return None,
            Action::Delete if has("resourceModel") => "with a `resourceModel`",
            Action::List if !has("resourceModels") => "without `resourceModels`",
            Action::Create | Action::Read | Action::Update if !has("resourceModel") => {
                "without a `resourceModel`"
            }
            _ => return None,
        };
        Some(format!("succeeded {fault}"))
    }
}

fn model_faults(schema: &Schema, status: Status, model: &Value) -> Vec<(&'static str, String)> {
    let mut found = Vec::new();
    let secret =
        schema.write_only.iter().find(|path| path.select(model).iter().any(|value| !value.is_null()));
    found.extend(
        secret
            .filter(|_| status != Status::InProgress)
            .map(|path| (WRITE_ONLY, format!("returned the write-only {path}"))),
    );
    if status == Status::Failed {
        return found;
    }
    let missing = schema.missing_identifier(model).first().copied();
    found.extend(
        missing.map(|path| (IDENTIFIER_RETURNED, format!("answered {status} without the identifier {path}"))),
    );
    if status == Status::Success {
        let mut recast = model.clone();
        let mut violations = schema.recast(schema.model, &mut recast, OnViolation::Keep);
        // A returned model may lack what is required of input.
        violations.retain(|violation| violation.kind != cfn_schema::ViolationKind::Missing);
        let retyped = schema
            .differences(model, &recast)
            .into_iter()
            .next()
            .map(|found| format!("{}: not of its declared type", found.pointer));
        let fault = (!violations.is_empty()).then(|| Violation::list(&violations)).or(retyped);
        found.extend(
            fault.map(|fault| {
                (TYPED_MODELS, format!("returned a model that does not fit the schema: {fault}"))
            }),
        );
    }
    found
}
