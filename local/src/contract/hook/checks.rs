//! The checks of a hook. Their names are public: people skip checks by them, and programs read them.

use cfn_schema::{HookAction, child_pointer};
use serde_json::{Value, json};

use super::inputs::Case;
use super::trial::{Outcome, Trial};
use crate::Status;
use crate::contract::Verdict;
use crate::hook::{Delivery, Style, covers};

const AS_CFN_TEST: Style = Style {
    delivery: Delivery::Inline,
    has_strings: false,
    has_string_settings: false,
    is_like_cfn_test: true,
};
/// A stack's envelope. Each check adds the one difference that it is about.
const AS_STACK: Style = Style { is_like_cfn_test: false, ..AS_CFN_TEST };
const WITH_STRINGS: Style = Style { has_strings: true, ..AS_STACK };

const PROPERTIES: &str = "resourceProperties";
/// How many booleans of one input are tried the other way round.
const MAX_FLIPS: usize = 50;

#[derive(Clone, Copy)]
pub(super) enum Check {
    ValidInput,
    InvalidInput,
    UnknownTarget,
    Strings,
    ServedPayload,
    RefusedPayload,
    NewerProperty,
    UnresolvedValue,
}

impl Check {
    pub const ALL: [Self; 8] = [
        Self::ValidInput,
        Self::InvalidInput,
        Self::UnknownTarget,
        Self::Strings,
        Self::ServedPayload,
        Self::RefusedPayload,
        Self::NewerProperty,
        Self::UnresolvedValue,
    ];

    pub fn name_and_rule(self) -> (&'static str, &'static str) {
        match self {
            Self::ValidInput => ("hook_valid_input", "A hook passes each valid input"),
            Self::InvalidInput => {
                ("hook_invalid_input", "A hook refuses each invalid input, with a code and a message")
            }
            Self::UnknownTarget => {
                ("hook_unknown_target", "A type that it does not know gives UnsupportedTarget")
            }
            Self::Strings => (
                "hook_strings",
                "Numbers and booleans get the same verdict as the strings that a stack sends",
            ),
            Self::ServedPayload => {
                ("hook_served_payload", "A target gets the same verdict from a presigned URL")
            }
            Self::RefusedPayload => {
                ("hook_refused_payload", "A hook never passes a target that it could not download")
            }
            Self::NewerProperty => {
                ("hook_newer_property", "A property that AWS adds later changes no verdict")
            }
            Self::UnresolvedValue => {
                ("hook_unresolved_value", "A dynamic reference does not pass for a compliant value")
            }
        }
    }

    pub async fn run(self, trial: &mut Trial<'_>, cases: &[Case]) -> Verdict {
        let applies = |case: &&Case| match self {
            Self::ValidInput | Self::RefusedPayload => case.must_pass,
            Self::InvalidInput => !case.must_pass,
            Self::UnknownTarget => case.must_pass && case.is_resource(),
            Self::Strings | Self::ServedPayload => true,
            Self::NewerProperty => case.model[PROPERTIES].is_object(),
            Self::UnresolvedValue => with_references(case, cases).is_some(),
        };
        let applicable: Vec<_> = cases.iter().filter(applies).collect();
        if applicable.is_empty() {
            return Verdict::Skipped { reason: "no input is of the kind that it needs".into() };
        }
        for case in applicable {
            if let Err(failure) = self.try_case(trial, case, cases).await {
                return Verdict::Failed(failure);
            }
        }
        Verdict::Passed
    }

    async fn try_case(self, trial: &mut Trial<'_>, case: &Case, cases: &[Case]) -> Outcome {
        match self {
            Self::ValidInput => trial.expect(case, AS_CFN_TEST, "").await.map(drop),
            Self::InvalidInput => invalid_input(trial, case).await,
            Self::UnknownTarget => unknown_target(trial, case).await,
            Self::Strings => strings(trial, case).await,
            Self::ServedPayload | Self::RefusedPayload => {
                let outcome = match self {
                    Self::ServedPayload => served_payload(trial, case).await,
                    _ => refused_payload(trial, case).await,
                };
                if !case.is_resource() && case.action != HookAction::Delete {
                    return outcome;
                }
                // AWS's libraries would download a resource too, but the service is not known to ask that. And
                // a stack's deletion has nothing in its payload that a hook would need.
                trial.only_warn(outcome);
                Ok(())
            }
            Self::NewerProperty => newer_property(trial, case).await,
            Self::UnresolvedValue => {
                unresolved_value(trial, case, cases).await;
                Ok(())
            }
        }
    }
}

async fn invalid_input(trial: &mut Trial<'_>, case: &Case) -> Outcome {
    let answer = trial.expect(case, AS_CFN_TEST, "").await?;
    if answer.message().is_none_or(str::is_empty) {
        return Err(trial.failure(format!("{case} was refused with an empty message")));
    }
    if !answer.is_non_compliant() {
        trial.warn(format!(
            "{case} was not refused with NonCompliant, so the hook may have broken and not judged it"
        ));
    }
    Ok(())
}

/// `cfn test` asks this only of a handler with a wildcard. A Lambda hook without filters gets every type too.
async fn unknown_target(trial: &mut Trial<'_>, case: &Case) -> Outcome {
    const UNKNOWN: &str = "Unheard::Of::Thing";
    let patterns = trial.hook.schema().targets(case.action);
    let has_wildcard = patterns.iter().any(|pattern| pattern.contains(['*', '?']));
    let is_covered = patterns.iter().any(|pattern| covers(pattern, UNKNOWN));
    let mut stranger = case.clone();
    stranger.target_name = UNKNOWN.into();

    let answer = trial.send(&stranger, AS_CFN_TEST).await;
    if answer.as_ref().is_some_and(|answer| answer.error_code() == Some("UnsupportedTarget")) {
        return Ok(());
    }
    let action = case.action;
    if is_covered {
        trial.warn(format!(
            "`cfn test` wants UnsupportedTarget for {action} of a made-up type, even though `*` covers it"
        ));
    } else if has_wildcard {
        return Err(trial.failure(format!("{action} of {UNKNOWN} did not give UnsupportedTarget")));
    } else if answer.is_some_and(|answer| answer.status() == Status::Success) {
        trial.warn(format!("{action} of {UNKNOWN} was approved, though the schema does not name that type"));
    }
    Ok(())
}

async fn strings(trial: &mut Trial<'_>, case: &Case) -> Outcome {
    trial.expect(case, WITH_STRINGS, ", with its numbers and booleans as strings,").await?;

    // An invalid input that merely leaves a property out would never show that `"false"` is taken for true.
    let properties = &case.model[PROPERTIES];
    for pointer in boolean_pointers("", properties).into_iter().take(MAX_FLIPS) {
        let mut flipped = case.clone();
        let Some(Value::Bool(value)) = flipped.model[PROPERTIES].pointer_mut(&pointer) else { continue };
        *value = !*value;
        let value = *value;
        let as_boolean = trial.approves(&flipped, AS_STACK).await;
        if trial.approves(&flipped, WITH_STRINGS).await != as_boolean {
            let (first, second) = if as_boolean { ("approved", "refused") } else { ("refused", "approved") };
            return Err(trial.failure(format!(
                "{case} is {first} with {pointer} = {value}, but {second} with \"{value}\""
            )));
        }
    }

    // Nobody knows whether the service does this to a configuration.
    let configuration = trial.hook.configuration(trial.settings).value;
    if configuration.as_object().is_some_and(|settings| !settings.is_empty()) {
        let style = Style { has_string_settings: true, ..WITH_STRINGS };
        let outcome = trial.expect(case, style, ", with the configuration's values as strings,").await;
        trial.only_warn(outcome);
    }
    Ok(())
}

/// Sorted, so that the same ones are tried in every build.
fn boolean_pointers(pointer: &str, value: &Value) -> Vec<String> {
    let mut found: Vec<_> = match value {
        Value::Bool(_) => vec![pointer.into()],
        Value::Array(items) => items
            .iter()
            .zip(0..)
            .flat_map(|(item, index)| boolean_pointers(&child_pointer(pointer, index), item))
            .collect(),
        Value::Object(entries) => entries
            .iter()
            .flat_map(|(key, child)| boolean_pointers(&child_pointer(pointer, key), child))
            .collect(),
        _ => Vec::new(),
    };
    found.sort();
    found
}

async fn served_payload(trial: &mut Trial<'_>, case: &Case) -> Outcome {
    let style = Style { delivery: Delivery::Served, ..AS_STACK };
    trial.expect(case, style, ", served from a presigned URL,").await.map(drop)
}

async fn refused_payload(trial: &mut Trial<'_>, case: &Case) -> Outcome {
    for (delivery, what) in
        [(Delivery::Refused, "its URL answered 403"), (Delivery::Garbled, "only half of it came")]
    {
        if trial.approves(case, Style { delivery, ..AS_STACK }).await {
            return Err(trial.failure(format!("{case} was approved, though {what}")));
        }
    }
    Ok(())
}

async fn newer_property(trial: &mut Trial<'_>, case: &Case) -> Outcome {
    let mut newer = case.clone();
    for side in [PROPERTIES, "previousResourceProperties"] {
        if let Some(Value::Object(properties)) = newer.model.get_mut(side).filter(|side| **side != json!({}))
        {
            properties.insert("NewerThanTheSchema".into(), json!({ "Mode": "new" }));
        }
    }
    trial.expect(&newer, AS_STACK, ", with one more property,").await.map(drop)
}

/// Only a warning, since a rule may have good reason to accept a reference, as for a password.
async fn unresolved_value(trial: &mut Trial<'_>, case: &Case, cases: &[Case]) {
    let Some(hidden) = with_references(case, cases) else { return };
    if trial.approves(&hidden, WITH_STRINGS).await {
        trial.warn(format!("{case} was approved once its offending values came from a dynamic reference"));
    }
}

/// An invalid case with a reference for each scalar in which it differs from its valid twin. `None` if there is none.
fn with_references(invalid: &Case, cases: &[Case]) -> Option<Case> {
    let is_twin = |valid: &&Case| {
        valid.must_pass
            && (&valid.set, valid.action, &valid.target_name)
                == (&invalid.set, invalid.action, &invalid.target_name)
    };
    let valid = cases.iter().find(is_twin).filter(|_| !invalid.must_pass)?;
    let mut hidden = invalid.clone();
    hide_differences(hidden.model.get_mut(PROPERTIES)?, &valid.model[PROPERTIES]);
    (hidden.model != invalid.model).then_some(hidden)
}

fn hide_differences(value: &mut Value, valid: &Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| hide_differences(item, &valid[index]))
        }
        Value::Object(entries) => {
            entries.iter_mut().for_each(|(key, child)| hide_differences(child, &valid[key]))
        }
        scalar if scalar != valid => *scalar = "{{resolve:secretsmanager:contract-suite}}".into(),
        _ => {}
    }
}
