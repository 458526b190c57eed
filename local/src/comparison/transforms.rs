//! `propertyTransform`: the other forms in which a service may return a value that was asked for.
//!
//! AWS does not document what an expression sees, or how its result is matched. Both follow what the
//! expressions of published schemas need.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use cfn_schema::{OnViolation, Pattern, PatternBudget, PropertyPath, Provider, Schema, child_pointer};
use serde_json::Value;

#[cfg(feature = "transforms")]
use super::jsonata::evaluate;

/// Separates the alternatives of a transform. It is CloudFormation's word, and no part of JSONata.
const OR: &str = "$OR";
/// No further evaluation begins after this time.
const MAX_TIME: Duration = Duration::from_secs(5);

#[cfg(not(feature = "transforms"))]
fn evaluate(_expression: &str, _context: &Value) -> Result<Option<Value>, String> {
    Err("cfn-local is built without its feature `transforms`".into())
}

/// What the transforms of a schema make of one set of properties.
pub(super) struct Transformed<'t> {
    schema: &'t Schema,
    /// The properties as they are compared.
    expected: &'t Value,
    /// The results for each pointer into them.
    results: BTreeMap<String, Vec<Value>>,
    /// Why an expression gave no result, by the pointer for which it was evaluated.
    faults: BTreeMap<String, String>,
}

impl<'t> Transformed<'t> {
    /// `typed` is `expected` in the schema's types and with its write-only values, which an expression may use.
    pub fn new(provider: &'t Provider, expected: &'t Value, typed: &Value) -> Self {
        let mut results = BTreeMap::<_, Vec<_>>::new();
        let mut faults = BTreeMap::new();
        let started = Instant::now();
        for (path, expression) in provider.transforms() {
            for pointer in pointers_of(&path, expected) {
                let context = context_at(&pointer, typed);
                for alternative in expression.split(OR) {
                    let is_late = started.elapsed() > MAX_TIME;
                    let outcome =
                        if is_late { Err("time ran out".into()) } else { evaluate(alternative, &context) };
                    match outcome {
                        Ok(result) => results.entry(pointer.clone()).or_default().extend(result),
                        Err(reason) => {
                            let fault =
                                format!("propertyTransform cannot be evaluated for {path} ({reason})");
                            faults.insert(pointer.clone(), fault);
                        }
                    }
                }
            }
        }
        Self { schema: provider.schema(), expected, results, faults }
    }

    /// Whether `actual` is what a transform makes of the value at `pointer`.
    pub fn accepts(&self, pointer: &str, actual: Option<&Value>) -> bool {
        self.results.get(pointer).into_iter().flatten().any(|result| match actual {
            None => result.is_null(),
            Some(actual) => self.is_met(pointer, result, actual) || matches_as_pattern(result, actual),
        })
    }

    /// Compares two values as the schema has it for the place at `pointer`.
    fn is_met(&self, pointer: &str, result: &Value, actual: &Value) -> bool {
        let model_with = |value: &Value| {
            let mut model = self.expected.clone();
            if let Some(place) = model.pointer_mut(pointer) {
                *place = value.clone();
            }
            self.schema.recast(self.schema.model, &mut model, OnViolation::Keep);
            model
        };
        !result.is_null() && self.schema.unmet(&model_with(result), &model_with(actual)).is_empty()
    }

    /// Why a transform could not be evaluated for the value at `pointer`, or for one inside or around it.
    pub fn fault_near(&self, pointer: &str) -> Option<&str> {
        let is_within = |inner: &str, outer: &str| format!("{inner}/").starts_with(&format!("{outer}/"));
        let mut faults = self.faults.iter();
        let (_, fault) = faults.find(|(place, _)| is_within(place, pointer) || is_within(pointer, place))?;
        Some(fault)
    }
}

/// The pointer of each value in `model` that `path` stands for.
fn pointers_of(path: &PropertyPath, model: &Value) -> Vec<String> {
    let mut pointers = vec![String::new()];
    for segment in path.segments() {
        let mut children = Vec::new();
        for parent in pointers {
            match (model.pointer(&parent), segment.as_str()) {
                (Some(Value::Array(items)), "*") => {
                    children.extend((0..items.len()).map(|index| child_pointer(&parent, index)));
                }
                (Some(Value::Object(entries)), "*") => {
                    children.extend(entries.keys().map(|key| child_pointer(&parent, key)));
                }
                (Some(Value::Object(entries)), key) if entries.contains_key(key) => {
                    children.push(child_pointer(&parent, key));
                }
                _ => {}
            }
        }
        pointers = children;
    }
    pointers
}

/// What the expression for `pointer` sees. Some name a nested property from the root and some by its own
/// name, so a name is looked for in the parent first, and then in the root.
fn context_at(pointer: &str, model: &Value) -> Value {
    let mut context = model.as_object().cloned().unwrap_or_default();
    let (parent, _) = pointer.rsplit_once('/').unwrap_or_default();
    if let Some(Value::Object(siblings)) = model.pointer(parent) {
        context.extend(siblings.clone());
    }
    context.into()
}

/// A text that an expression gives may be a regular expression, such as `8.0.*`. It must match the whole.
fn matches_as_pattern(result: &Value, actual: &Value) -> bool {
    let (Some(pattern), Some(text)) = (result.as_str(), actual.as_str()) else { return false };
    let Ok(whole) = Pattern::new(&format!(r"\A(?:{pattern})\z")) else { return false };
    whole.search(text, &mut PatternBudget::default()) == Some(true)
}
