//! The ways in which a returned model can fall short of the schema, from the gravest to the slightest.
//!
//! A returned model may lack what is required of input, so that is never one of them.

use cfn_schema::{OnViolation, Schema, Validator, Violation, ViolationKind};
use serde_json::Value;

use super::session::STACK_TAG;
use crate::comparison::typed;
use crate::{Event, Status};

/// The first fault in a model of a SUCCESS, in words that follow the name of its action.
pub(super) fn misfit(event: &Event, fault_of: impl Fn(&Value) -> Option<String>) -> Option<String> {
    if event.status() != Status::Success {
        return None;
    }
    let fault = event.all_models().find_map(fault_of)?;
    Some(format!("returned a model that does not fit the schema: {fault}"))
}

/// What recasting cannot repair.
pub(super) fn type_fault(schema: &Schema, model: &Value) -> Option<String> {
    let mut violations = schema.recast(schema.model, &mut model.clone(), OnViolation::Keep);
    violations.retain(|violation| violation.kind != ViolationKind::Missing);
    if violations.is_empty() { None } else { Some(Violation::list(&violations)) }
}

/// The first value that recasting has to repair, such as `"8"` for an integer.
pub(super) fn recast_value(schema: &Schema, model: &Value) -> Option<String> {
    let repaired = schema.differences(model, &typed(schema, model));
    Some(format!("{}: not of its declared type", repaired.first()?.pointer))
}

/// The patterns, lengths, ranges and enums that a model of the right types breaks.
pub(super) fn broken_constraints(schema: &Schema, validator: &Validator, model: &Value) -> Option<String> {
    if type_fault(schema, model).is_some() {
        return None;
    }
    // The schema says what a template may hold, and a stack's own tags are not in a template.
    let mut model = schema.without_stack_tags(model, |key| key == STACK_TAG);
    let mut violations = validator.check(schema, &mut model);
    // An object may lack a required or write-only property. So one that fits no branch proves nothing.
    violations.retain(|violation| model.pointer(&violation.pointer).is_some_and(|value| !value.is_object()));
    if violations.is_empty() { None } else { Some(Violation::list(&violations)) }
}
