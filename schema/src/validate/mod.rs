//! Checks recast values against the schema's constraints.
//!
//! jsonschema says whether a value is valid, and for nearly all input that is the end of it. Its lists
//! of errors are not used, since they hold every branch of every union, which under a recursive schema
//! is exponential. A value that it refuses goes to `examine`, which has the last word, and then to
//! `describe`.

mod assertions;
mod describe;
mod examine;
mod patterns;
mod verdict;

use serde_json::Value;

use crate::violation::Violations;
use crate::{OnViolation, Schema, ShapeId, Violation};
use examine::Examiner;
use patterns::{Patterns, RequestBudget};
use verdict::Verdict;

/// The compiled constraints of a resource model.
///
/// ```
/// use cfn_schema::{Provider, Validator, Violation};
/// use serde_json::json;
///
/// let document = json!({
///     "typeName": "Example::Storage::Shelf",
///     "properties": { "Name": { "type": "string" }, "Capacity": { "type": "integer", "maximum": 10 } },
///     "primaryIdentifier": ["/properties/Name"],
/// });
/// let provider = Provider::from_value(document, "example-storage-shelf.json")?;
/// let validator = Validator::new(provider.constraints())?;
///
/// let violations = validator.check(provider.schema(), &mut json!({ "Capacity": "11" }));
/// assert_eq!(Violation::list(&violations), "/Capacity: value is greater than the maximum of 10");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Validator {
    compiled: jsonschema::Validator,
    constraints: Value,
    patterns: Patterns,
}

impl Validator {
    /// Compiles the `constraints` of a provider. Patterns are compiled when first used.
    pub fn new(constraints: &Value) -> Result<Self, String> {
        Self::from_value(constraints.clone())
    }

    /// Like [`new`](Self::new), without a copy of the constraints.
    pub fn from_value(constraints: Value) -> Result<Self, String> {
        let patterns = Patterns::default();
        let compiled = patterns.options().build(&constraints).map_err(|error| error.to_string())?;
        Ok(Self { compiled, constraints, patterns })
    }

    /// Recasts new input in place and lists what is wrong with it.
    ///
    /// The list is limited like that of [`Schema::recast`]. All the values share one
    /// [`PatternBudget`](crate::PatternBudget), and a search that it cannot pay for refuses nothing.
    pub fn check(&self, schema: &Schema, model: &mut Value) -> Vec<Violation> {
        self.check_as(schema, schema.model, model)
    }

    /// Like [`check`](Self::check), if the constraints are those of another `shape` than the model.
    pub fn check_as(&self, schema: &Schema, shape: ShapeId, value: &mut Value) -> Vec<Violation> {
        let mut violations = Violations::default();
        schema.recast_into(shape, value, OnViolation::Keep, &mut violations);
        let _budget = RequestBudget::start();
        if !self.compiled.is_valid(value) {
            let mut examiner = Examiner::new(&self.constraints, &self.patterns);
            if let Verdict::Fails(faults) = examiner.verdict(&self.constraints, value) {
                describe::add_violations(&faults, &mut violations);
            }
        }
        violations.into_list()
    }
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
        let compiled = patterns.options().build_map(constraints).map_err(|error| error.to_string())?;
        Ok(Self { compiled, constraints: constraints.clone(), patterns })
    }

    /// Whether the subschema at the JSON `pointer` accepts `value`. True if there is no subschema there.
    pub fn accepts(&self, pointer: &str, value: &Value) -> bool {
        let budget = RequestBudget::start();
        let Some(validator) = self.compiled.get(&format!("#{pointer}")) else { return true };
        if validator.is_valid(value) {
            return true;
        }
        if !budget.has_undecided() {
            return false;
        }
        // jsonschema took an undecided pattern for a match, which under `oneOf` or `not` is a refusal.
        // The examiner knows that it is only a doubt.
        let Some(subschema) = self.constraints.pointer(pointer) else { return false };
        let verdict = Examiner::new(&self.constraints, &self.patterns).verdict(subschema, value);
        !matches!(verdict, Verdict::Fails(_))
    }
}
