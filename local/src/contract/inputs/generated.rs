//! Makes up a set of inputs from the schema and a seed.

use cfn_schema::{Provider, Schema, Validator};
use serde_json::{Value, json};

use super::{Inputs, Overrides, keeping_fixed, require_valid};
use crate::contract::error::SetupError;
use crate::{Instances, Style};

/// The styles in which inputs are generated, one try each. The fullest come first, since they test the most.
const STYLES: [Style; 8] = [
    Style::Full,
    Style::Full,
    Style::Full,
    Style::Random,
    Style::Random,
    Style::Random,
    Style::Minimal,
    Style::Minimal,
];

/// The properties for CREATE and for UPDATE that the suite generates from a seed.
pub fn sample_inputs(provider: &Provider, seed: u64) -> Result<(Value, Value), SetupError> {
    let validator = Validator::new(provider.constraints()).map_err(SetupError)?;
    let inputs = generate(provider, &validator, seed, &Overrides::default())?;
    Ok((inputs.create, inputs.update))
}

/// The first valid instance is the create, and the next that makes a valid update is the update.
pub(in crate::contract) fn generate(
    provider: &Provider,
    validator: &Validator,
    seed: u64,
    overrides: &Overrides,
) -> Result<Inputs, SetupError> {
    let schema = provider.schema();
    // A value is often overridden because none can be generated for it.
    let mut constraints = provider.constraints().clone();
    for name in overrides.whole_properties() {
        if let Some(rules) =
            constraints.get_mut("properties").and_then(|properties| properties.get_mut(&name))
        {
            *rules = json!({});
        }
    }

    let instances = Instances::of_constraints(&constraints).map_err(SetupError)?;
    let is_valid = |model: &Value| validator.check(schema, &mut model.clone()).is_empty();
    let mut models = (0..)
        .zip(STYLES)
        .filter_map(|(offset, style)| instances.generate(style, seed.wrapping_add(offset)))
        .map(|model| without_read_only(schema, model));

    // An override may spoil one instance and suit the next, as when it chooses a branch of a union.
    let mut refusal =
        SetupError("no valid input could be generated; write inputs/inputs_1_create.json".into());
    let create = loop {
        let Some(model) = models.next() else { return Err(refusal) };
        let model = overrides.for_create(model)?;
        match require_valid(schema, validator, "with CREATE of overrides.json, the generated input", &model) {
            Ok(()) => break model,
            Err(error) if overrides.has_create() => refusal = error,
            Err(_) => {}
        }
    };

    for model in models {
        let model = overrides.for_create(model)?;
        let update = overrides.for_update(keeping_fixed(schema, &create, model))?;
        if is_valid(&update) {
            return Ok(Inputs::new(schema, None, create, update));
        }
    }
    let update = overrides.for_update(create.clone())?;
    require_valid(schema, validator, "with UPDATE of overrides.json, the generated input", &update)?;
    Ok(Inputs::new(schema, None, create, update))
}

fn without_read_only(schema: &Schema, mut model: Value) -> Value {
    for path in &schema.read_only {
        path.remove(&mut model);
    }
    model
}
