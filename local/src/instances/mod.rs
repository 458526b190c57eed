//! Seeded, valid instances of a schema's model.
//!
//! `search` makes candidates from the `rules` that apply to each value, with `number`, `text` and `formats`
//! for the scalars. Every candidate is validated, so the generators only have to be right most of the time.

mod formats;
mod number;
mod rules;
mod search;
mod style;
mod text;

use cfn_schema::{Provider, Validators};
use serde_json::Value;

use search::Search;
pub use style::Style;

/// Makes instances of one schema's model.
///
/// ```
/// use cfn_local::{Instances, Style};
/// use cfn_schema::Provider;
/// use serde_json::json;
///
/// let schema = json!({
///     "typeName": "Example::Storage::Shelf",
///     "properties": { "Name": { "type": "string", "pattern": "^shelf-[0-9]{3}$" } },
///     "required": ["Name"],
///     "primaryIdentifier": ["/properties/Name"],
/// });
/// let provider = Provider::from_value(schema, "shelf.json")?;
/// let model = Instances::new(&provider)?.generate(Style::Minimal, 7).unwrap();
/// assert!(model["Name"].as_str().unwrap().starts_with("shelf-"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Instances<'p> {
    constraints: &'p Value,
    validators: Validators,
}

impl<'p> Instances<'p> {
    /// Prepares for a schema. Fails if its constraints do not compile.
    pub fn new(provider: &'p Provider) -> Result<Self, String> {
        Self::of_constraints(provider.constraints())
    }

    pub(crate) fn of_constraints(constraints: &'p Value) -> Result<Self, String> {
        Ok(Self { constraints, validators: Validators::new(constraints)? })
    }

    /// A model that the schema accepts, read-only properties included. The same seed gives the same
    /// model. `None` if the search finds none, as when a required pattern is too intricate.
    pub fn generate(&self, style: Style, seed: u64) -> Option<Value> {
        let mut model = Search::new(self.constraints, &self.validators, style, seed).model()?;
        model.sort_all_objects();
        Some(model)
    }
}
