//! Validators for every subschema, by jsonschema. They serve the tools, and are in no handler's binary.

use std::cell::RefCell;

use jsonschema::{Keyword, ValidationError};
use serde_json::Value;

use super::examine::Examiner;
use super::patterns::{LazyPattern, Patterns};
use super::rules::Rules;
use super::verdict::Verdict;
use crate::PatternBudget;
use crate::keywords::JAVA_PATTERN;

// jsonschema hands a keyword nothing but the value, so the budget cannot be passed as an argument. A check
// never leaves its thread, which makes it safe to keep the budget there.
thread_local! {
    static SEARCHES: RefCell<Searches> = RefCell::default();
}

/// The searches for patterns in one check.
#[derive(Default)]
struct Searches {
    budget: PatternBudget,
    /// Whether one has ended without an answer.
    has_undecided: bool,
}

/// A validator for each subschema of the constraints, for building valid values piece by piece.
///
/// ```
/// use serde_json::json;
///
/// let constraints = json!({ "properties": { "Capacity": { "type": "integer", "maximum": 10 } } });
/// let validators = cfn_schema::Validators::new(&constraints)?;
/// assert!(validators.accepts("/properties/Capacity", &json!(10)));
/// assert!(!validators.accepts("/properties/Capacity", &json!(11)));
/// # Ok::<(), String>(())
/// ```
#[derive(Debug)]
pub struct Validators {
    compiled: jsonschema::ValidatorMap,
    constraints: Value,
    patterns: Patterns,
}

impl Validators {
    /// Compiles every subschema of a provider's `constraints`.
    pub fn new(constraints: &Value) -> Result<Self, String> {
        let patterns = Patterns::default();
        let shared = patterns.clone();
        let options = jsonschema::draft7::options()
            // Which formats CloudFormation checks is unknown, and we must not be stricter.
            .should_validate_formats(false)
            .with_keyword(JAVA_PATTERN, move |_, pair, _| Ok(Box::new(shared.get(pair))));
        let compiled = options.build_map(constraints).map_err(|error| error.to_string())?;
        Ok(Self { compiled, constraints: constraints.clone(), patterns })
    }

    /// Whether the subschema at the JSON `pointer` accepts `value`. True if there is no subschema there.
    pub fn accepts(&self, pointer: &str, value: &Value) -> bool {
        let Some(validator) = self.compiled.get(&format!("#{pointer}")) else { return true };
        let is_valid = validator.is_valid(value);
        let Searches { mut budget, has_undecided } = SEARCHES.take();
        if is_valid || !has_undecided {
            return is_valid;
        }
        // jsonschema took an undecided pattern for a match, which under `oneOf` or `not` is a refusal.
        // The examiner knows that it is only a doubt.
        let Some(subschema) = self.constraints.pointer(pointer) else { return false };
        let Ok(rules) = Rules::read(&self.constraints, subschema, &self.patterns) else { return false };
        !matches!(Examiner::judge(&rules, value, &mut budget), Verdict::Fails(_))
    }
}

impl<'i> Keyword<'i> for LazyPattern {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) {
            Ok(())
        } else {
            Err(ValidationError::custom("does not match the pattern"))
        }
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        let Some(text) = instance.as_str() else { return true };
        SEARCHES.with_borrow_mut(|searches| {
            let outcome = self.search(text, &mut searches.budget);
            searches.has_undecided |= outcome.is_none();
            // jsonschema has no "undecided", so such a search counts as a match.
            outcome.unwrap_or(true)
        })
    }
}
