//! Checks recast values against the schema's constraints, with jsonschema.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{JsonType, Keyword, ValidationError, ValidationOptions};
use serde_json::Value;

use crate::recast::{parse_boolean, parse_number};
use crate::{OnViolation, Pattern, Schema, Violation, child_pointer, pattern};

/// How many alternatives a message spells out.
const LISTED: usize = 12;

/// The compiled constraints of a resource model.
#[derive(Debug)]
pub struct Validator(jsonschema::Validator);

impl Validator {
    /// Compiles the `constraints` of a provider. Patterns are compiled when first used.
    pub fn new(constraints: &Value) -> Result<Self, String> {
        options().build(constraints).map(Self).map_err(|error| error.to_string())
    }

    /// Recasts new input in place and lists everything that is wrong with it.
    pub fn check(&self, schema: &Schema, model: &mut Value) -> Vec<Violation> {
        let mut violations = schema.recast(schema.model, model, OnViolation::Keep);
        if !self.0.is_valid(model) {
            let known: HashSet<_> = violations.iter().map(|violation| violation.pointer.clone()).collect();
            let found = self.0.iter_errors(model).filter(|error| !is_excused(error));
            violations
                .extend(found.flat_map(|error| describe(&error)).filter(|v| !known.contains(&v.pointer)));
        }
        violations
    }
}

/// A validator for each subschema of the constraints, for building valid values piece by piece.
#[derive(Debug)]
pub struct Validators(jsonschema::ValidatorMap);

impl Validators {
    /// Compiles every subschema of a provider's `constraints`.
    pub fn new(constraints: &Value) -> Result<Self, String> {
        options().build_map(constraints).map(Self).map_err(|error| error.to_string())
    }

    /// Whether the subschema at the JSON `pointer` accepts `value`. No subschema, no objection.
    pub fn accepts(&self, pointer: &str, value: &Value) -> bool {
        self.0.get(&format!("#{pointer}")).is_none_or(|validator| validator.is_valid(value))
    }
}

fn options() -> ValidationOptions<'static> {
    jsonschema::draft7::options()
        // Which formats CloudFormation checks is unknown, and we must not be stricter.
        .should_validate_formats(false)
        .with_keyword(pattern::KEYWORD, |_, value, _| {
            let text = |index: usize| value[index].as_str().unwrap_or_default().to_owned();
            Ok(Box::new(LazyPattern { written: text(0), translated: text(1), regex: OnceLock::new() }))
        })
}

struct LazyPattern {
    written: String,
    translated: String,
    regex: OnceLock<Option<Pattern>>,
}

impl<'i> Keyword<'i> for LazyPattern {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) {
            return Ok(());
        }
        Err(ValidationError::custom(format!("does not match the pattern {}", self.written)))
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        let Some(text) = instance.as_str() else { return true };
        let regex = self.regex.get_or_init(|| Pattern::from_translation(&self.translated).ok());
        regex.as_ref().is_none_or(|regex| regex.is_found_in(text))
    }
}

/// Where the branches that could apply disagree on a type, recasting leaves `"8"` a string. It is still an integer.
fn is_excused(error: &ValidationError) -> bool {
    match error.kind() {
        Kind::Type { kind } => error.instance().as_str().is_some_and(|text| {
            let wanted = |json_type| match kind {
                TypeKind::Single(single) => *single == json_type,
                TypeKind::Multiple(set) => set.contains(json_type),
            };
            (wanted(JsonType::Boolean) && parse_boolean(text).is_some())
                || (wanted(JsonType::Integer) && text.parse::<i64>().is_ok())
                || (wanted(JsonType::Number) && parse_number(text).is_some())
        }),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            context.iter().any(|branch| branch.iter().all(is_excused))
        }
        _ => false,
    }
}

fn describe(error: &ValidationError) -> Vec<Violation> {
    let pointer = error.instance_path().as_str();
    let message = match error.kind() {
        Kind::Required { property: Value::String(name) } => {
            return vec![Violation::missing(child_pointer(pointer, name))];
        }
        Kind::AdditionalProperties { unexpected } => {
            return unexpected.iter().map(|key| Violation::undeclared(child_pointer(pointer, key))).collect();
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            // A branch whose `const` or `enum` does not match is not the one that was meant.
            let is_other_tag =
                |error: &ValidationError| matches!(error.kind(), Kind::Constant { .. } | Kind::Enum { .. });
            let meant: Vec<_> = context.iter().filter(|branch| !branch.iter().any(is_other_tag)).collect();
            if let [only] = meant[..] {
                return only.iter().filter(|error| !is_excused(error)).flat_map(describe).collect();
            }
            let first_faults =
                meant.iter().filter_map(|branch| branch.iter().find(|error| !is_excused(error)));
            let tag_faults = context
                .iter()
                .filter(|_| meant.is_empty())
                .filter_map(|branch| branch.iter().find(|error| is_other_tag(error)));
            let reasons: BTreeSet<_> =
                first_faults.chain(tag_faults).flat_map(describe).map(|fault| fault.to_string()).collect();
            format!(
                "fits none of the schema's alternatives ({})",
                Vec::from_iter(reasons.into_iter().take(LISTED)).join(", or ")
            )
        }
        Kind::Enum { options } => {
            let all = options.as_array().map_or(&[][..], Vec::as_slice);
            let shown: Vec<_> = all.iter().take(LISTED).map(Value::to_string).collect();
            format!(
                "expected one of {}{}",
                shown.join(", "),
                if all.len() > LISTED { " and more" } else { "" }
            )
        }
        Kind::PropertyNames { error } => {
            let place = child_pointer(pointer, error.instance().as_str().unwrap_or_default());
            let as_key =
                |fault: Violation| Violation::invalid(place.clone(), format!("this key {}", fault.message));
            return describe(error).into_iter().map(as_key).collect();
        }
        Kind::OneOfMultipleValid { .. } => "fits more than one of the schema's alternatives".into(),
        _ => error.masked().to_string(),
    };
    vec![Violation::invalid(pointer.into(), message)]
}
