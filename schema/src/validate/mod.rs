//! Checks recast values against the schema's constraints.
//!
//! The constraints are read into `rules`, which `examine` applies and whose faults `describe` puts into words.
//! The tests hold each verdict, and each message about a single keyword, to that of jsonschema.

mod assertions;
mod describe;
mod equality;
mod examine;
mod numbers;
mod patterns;
mod rules;
#[cfg(feature = "validate")]
mod subschemas;
mod verdict;

use serde_json::Value;

use crate::violation::Violations;
use crate::{OnViolation, PatternBudget, Schema, ShapeId, Violation};
use examine::Examiner;
use patterns::Patterns;
use rules::Rules;
#[cfg(feature = "validate")]
pub use subschemas::Validators;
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
    rules: Rules,
}

impl Validator {
    /// Compiles the `constraints` of a provider. Patterns are compiled when first used.
    pub fn new(constraints: &Value) -> Result<Self, String> {
        Ok(Self { rules: Rules::read(constraints, constraints, &Patterns::default())? })
    }

    /// Like [`new`](Self::new), for constraints that are needed no more.
    pub fn from_value(constraints: Value) -> Result<Self, String> {
        Self::new(&constraints)
    }

    /// Recasts new input in place and lists what is wrong with it.
    ///
    /// The list is limited like that of [`Schema::recast`]. All the values share one
    /// [`PatternBudget`], and a search that it cannot pay for refuses nothing.
    pub fn check(&self, schema: &Schema, model: &mut Value) -> Vec<Violation> {
        self.check_as(schema, schema.model, model)
    }

    /// Like [`check`](Self::check), if the constraints are those of another `shape` than the model.
    pub fn check_as(&self, schema: &Schema, shape: ShapeId, value: &mut Value) -> Vec<Violation> {
        let mut violations = Violations::default();
        schema.recast_into(shape, value, OnViolation::Keep, &mut violations);
        if let Verdict::Fails(faults) = Examiner::judge(&self.rules, value, &mut PatternBudget::default()) {
            describe::add_violations(&faults, &mut violations);
        }
        violations.into_list()
    }
}
