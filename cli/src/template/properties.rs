//! The properties for one use of a type: made-up values for the required ones, and parameters for secrets.
//!
//! If no valid values can be made up, or none that a template can hold, the user gives them as parameters.

use cfn_local::{Instances, Style};
use cfn_schema::{PropertyPath, Provider, Schema, Shape, Validator, stringify};
use serde_json::{Map, Value, json};

use super::yaml::{self, Names};

/// The properties that CloudFormation itself reads from a custom resource.
pub const RESERVED: [&str; 2] = ["ServiceToken", "ServiceTimeout"];

/// How many samples are tried. The seeds are fixed, so that one schema always gives the same template.
const SEEDS: u64 = 8;
/// A template that is not uploaded may have 51,200 bytes.
const LARGEST_SAMPLE: usize = 20_000;
/// A template may have 200 parameters, and one is kept for the type configuration.
const MOST_PARAMETERS: usize = 199;

/// A parameter of the template that gives one value of the properties.
pub struct Parameter {
    pub name: String,
    pub is_secret: bool,
}

pub struct Properties {
    /// The values, with a `Ref` wherever a parameter gives one.
    pub values: Map<String, Value>,
    pub parameters: Vec<Parameter>,
    /// Whether the schema accepts the values. If not, some may be missing.
    pub is_complete: bool,
}

impl Properties {
    /// `names` has the template's logical ids, and gains those of the parameters.
    pub fn required_by(provider: &Provider, names: &mut Names) -> Self {
        let schema = provider.schema();
        let Some(mut values) = sample(provider) else {
            return Self::from_parameters(schema, names);
        };

        let mut parameters = Vec::new();
        for (path, value) in secrets(schema, &mut values) {
            let name = names.take(&path.concat());
            *value = json!({ "Ref": name });
            parameters.push(Parameter { name, is_secret: true });
        }
        Self { values, parameters, is_complete: true }
    }

    /// A parameter for each required property that is a scalar.
    fn from_parameters(schema: &Schema, names: &mut Names) -> Self {
        let mut properties = Self { values: Map::new(), parameters: Vec::new(), is_complete: false };
        for field in schema[schema.model].fields() {
            let path = [field.name.clone()];
            let is_wanted = field.required && !is_within(&path, &schema.read_only);
            let is_possible = is_scalar(&schema[field.shape])
                && is_usable_name(&field.name)
                && properties.parameters.len() < MOST_PARAMETERS;
            if is_wanted && is_possible {
                let name = names.take(&field.name);
                properties.values.insert(field.name.clone(), json!({ "Ref": name }));
                properties
                    .parameters
                    .push(Parameter { name, is_secret: is_within(&path, &schema.write_only) });
            }
        }
        properties
    }
}

pub fn is_scalar(shape: &Shape) -> bool {
    matches!(shape, Shape::Boolean | Shape::Integer | Shape::Number | Shape::String | Shape::Enum(_))
}

/// Whether one path is the other or lies within it.
pub fn overlap(one: &[String], other: &[String]) -> bool {
    one.iter().zip(other).all(|(one, other)| one == other || one == "*" || other == "*")
}

/// Whether `path` is one of `listed` or lies within one.
pub fn is_within(path: &[String], listed: &[PropertyPath]) -> bool {
    listed.iter().map(PropertyPath::segments).any(|outer| outer.len() <= path.len() && overlap(outer, path))
}

fn is_usable_name(name: &str) -> bool {
    yaml::is_literal_key(name) && !RESERVED.contains(&name)
}

/// The fewest properties that the schema accepts, if a template can hold them.
fn sample(provider: &Provider) -> Option<Map<String, Value>> {
    let schema = provider.schema();
    let instances = Instances::new(provider).ok()?;
    let validator = Validator::new(provider.constraints()).ok()?;
    // The handler gets every scalar as a string, so that is the form which must be valid.
    let is_valid = |values: &Map<String, Value>| {
        let mut sent = Value::Object(values.clone());
        stringify(&mut sent);
        validator.check(schema, &mut sent).is_empty()
    };

    for seed in 0..SEEDS {
        let Some(mut model) = instances.generate(Style::Minimal, seed) else { continue };
        for path in &schema.read_only {
            path.remove(&mut model);
        }
        if let Value::Object(mut values) = model
            && fits_a_template(schema, &mut values)
            && is_valid(&values)
        {
            return Some(plainer(values, is_valid));
        }
    }
    None
}

fn fits_a_template(schema: &Schema, values: &mut Map<String, Value>) -> bool {
    let size: usize = yaml::sorted_entries(values).iter().map(String::len).sum();
    size <= LARGEST_SAMPLE
        && values.iter().all(|(name, value)| is_usable_name(name) && yaml::is_literal(value))
        && secrets(schema, values).len() <= MOST_PARAMETERS
}

/// Puts `example` or 1 in place of a property's random value, wherever the schema allows it.
fn plainer(
    mut values: Map<String, Value>,
    is_valid: impl Fn(&Map<String, Value>) -> bool,
) -> Map<String, Value> {
    for (name, random) in values.clone() {
        let plain = match random {
            Value::String(_) => json!("example"),
            Value::Number(_) => json!(1),
            _ => continue,
        };
        values.insert(name.clone(), plain);
        if !is_valid(&values) {
            values.insert(name, random);
        }
    }
    values
}

/// Each scalar that is write-only, with its path, in the order of the paths.
fn secrets<'v>(schema: &Schema, values: &'v mut Map<String, Value>) -> Vec<(Vec<String>, &'v mut Value)> {
    let mut pending: Vec<_> = values.iter_mut().map(|(name, value)| (vec![name.clone()], value)).collect();
    let mut found = Vec::new();
    while let Some((path, value)) = pending.pop() {
        let child_path = |segment: String| [path.as_slice(), &[segment]].concat();
        match value {
            Value::Object(entries) => {
                pending.extend(entries.iter_mut().map(|(key, child)| (child_path(key.clone()), child)));
            }
            Value::Array(items) => {
                let items = items.iter_mut().enumerate();
                pending.extend(items.map(|(index, item)| (child_path(index.to_string()), item)));
            }
            scalar if is_within(&path, &schema.write_only) => found.push((path, scalar)),
            _ => {}
        }
    }
    found.sort_by(|(one, _), (other, _)| one.cmp(other));
    found
}
