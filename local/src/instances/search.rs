//! The search for one instance: make a candidate, validate it, and try again in a plainer style.
//!
//! It always ends, also for a schema that admits nothing finite. A seed stands for one instance only as long
//! as the random numbers are drawn in the same order, and people repeat a failed run by its seed.

use std::collections::BTreeSet;

use cfn_schema::Validators;
use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::number;
use super::rules::{Rules, Size, names};
use super::style::Style;
use super::text::Patterns;

/// How often a value is tried before its parent gives up on it.
const ATTEMPTS: usize = 12;
/// How many of those attempts keep the style that was asked for.
const ATTEMPTS_IN_STYLE: usize = 4;
/// How many strings are tried within one attempt.
const STRING_ATTEMPTS: usize = 40;
/// After this many values, or below this depth, only what is required is added.
const OPTIONAL_VALUES: usize = 3_000;
const OPTIONAL_DEPTH: usize = 24;
/// Bounds the search where a schema admits nothing, or nothing finite.
const MAX_VALUES: usize = 60_000;
const MAX_DEPTH: usize = 60;
/// From this depth on, [`Style::Full`] gives a collection one item and not two, to keep the model small.
const SINGLE_ITEM_DEPTH: usize = 5;
/// The length that a generated key aims at.
const KEY_LENGTH: usize = 6;

/// One search. Its methods take `pointers`, which name the subschemas that a value must satisfy.
pub(super) struct Search<'p> {
    constraints: &'p Value,
    validators: &'p Validators,
    rng: Rng,
    /// The style of the attempt that is under way.
    style: Style,
    patterns: Patterns,
    /// How many values have been attempted.
    attempted: usize,
    /// The subschemas of the enclosing values, by which recursion is noticed.
    trail: Vec<Vec<String>>,
}

impl<'p> Search<'p> {
    pub fn new(constraints: &'p Value, validators: &'p Validators, style: Style, seed: u64) -> Self {
        Self {
            constraints,
            validators,
            rng: Rng::with_seed(seed),
            style,
            patterns: Patterns::default(),
            attempted: 0,
            trail: Vec::new(),
        }
    }

    /// A value for the root of the schema.
    pub fn model(mut self) -> Option<Value> {
        self.value(&[String::new()])
    }

    fn accepts(&self, pointers: &[String], value: &Value) -> bool {
        pointers.iter().all(|pointer| self.validators.accepts(pointer, value))
    }

    /// A valid value, unless every attempt fails.
    fn value(&mut self, pointers: &[String]) -> Option<Value> {
        if self.trail.len() > MAX_DEPTH {
            return None;
        }
        let parent_style = self.style;
        let is_recursing = !pointers.is_empty() && self.trail.iter().any(|outer| outer == pointers);
        let wanted_style = if is_recursing { Style::Minimal } else { parent_style };

        self.trail.push(pointers.to_vec());
        let found = (0..ATTEMPTS).find_map(|attempt| self.attempt(pointers, attempt, wanted_style));
        self.trail.pop();

        self.style = parent_style;
        found
    }

    /// One candidate, if it is valid. Later attempts give up `wanted_style` for plainer ones.
    fn attempt(&mut self, pointers: &[String], attempt: usize, wanted_style: Style) -> Option<Value> {
        self.attempted += 1;
        if self.attempted >= MAX_VALUES {
            return None;
        }

        let is_large = self.attempted > OPTIONAL_VALUES || self.trail.len() > OPTIONAL_DEPTH;
        self.style = match attempt {
            0..ATTEMPTS_IN_STYLE if is_large => Style::Minimal,
            0..ATTEMPTS_IN_STYLE => wanted_style,
            _ if attempt.is_multiple_of(2) => Style::Random,
            _ => Style::Minimal,
        };

        let rules = Rules::gather(self.constraints, pointers, &mut self.rng);
        self.candidate(&rules, pointers).filter(|value| self.accepts(pointers, value))
    }

    /// A value that is likely to be valid.
    fn candidate(&mut self, rules: &Rules<'p>, pointers: &[String]) -> Option<Value> {
        if let Some(constant) = rules.all("const").next() {
            return Some(constant.clone());
        }
        if let Some(listed) = rules.all("enum").last().and_then(Value::as_array) {
            return self.rng.choice(listed).cloned();
        }

        let type_name = match rules.all("type").last() {
            Some(written) => self.rng.choice(names(written))?,
            None => implied_type(rules),
        };
        match type_name {
            "null" => Some(Value::Null),
            "boolean" => Some(self.rng.bool().into()),
            "integer" => number::generate(&mut self.rng, rules, self.style, number::Kind::Integer),
            "number" => number::generate(&mut self.rng, rules, self.style, number::Kind::Number),
            "array" => Some(self.array(rules)),
            "object" => self.object(rules, pointers),
            _ => self.string(rules, pointers),
        }
    }

    fn string(&mut self, rules: &Rules<'p>, pointers: &[String]) -> Option<Value> {
        for _ in 0..STRING_ATTEMPTS {
            let text = self.patterns.generate(&mut self.rng, rules, self.style).into();
            if self.accepts(pointers, &text) {
                return Some(text);
            }
        }
        None
    }

    /// How many items or undeclared entries a collection gets in the present style.
    fn count(&mut self, bounds: Size) -> usize {
        let wanted = match self.style {
            Style::Minimal => 0,
            Style::Full if self.trail.len() < SINGLE_ITEM_DEPTH => 2,
            Style::Full => 1,
            Style::Random => self.rng.usize(0..=2),
            Style::Edge => self.rng.usize(0..=1),
        };
        bounds.nearest_to(wanted).min(MAX_VALUES)
    }

    fn array(&mut self, rules: &Rules<'p>) -> Value {
        let is_set = rules.all("uniqueItems").any(|unique| unique == true);
        let count = self.count(rules.size("Items"));

        let mut items = Vec::new();
        // A set refuses a repeated item, so there are three draws for each item that is wanted.
        for _ in 0..count * 3 {
            let Some(item) = self.value(&rules.item(items.len())) else { break };
            if !is_set || !items.contains(&item) {
                items.push(item);
            }
            if items.len() == count {
                break;
            }
        }
        items.into()
    }

    fn object(&mut self, rules: &Rules<'p>, pointers: &[String]) -> Option<Value> {
        let mut declared = rules.properties();
        let is_free_form = declared.is_empty();
        let required: BTreeSet<_> = rules.all("required").flat_map(names).collect();

        let mut object = json!({});
        for name in required {
            let property_pointers = declared.remove(name).unwrap_or_default();
            object[name] = self.value(&property_pointers)?;
        }

        let optional = declared.into_iter().collect();
        self.add_optional_properties(&mut object, optional, rules, pointers);

        let bounds = rules.size("Properties");
        let lacking = bounds.least.saturating_sub(entry_count(&object));
        for _ in 0..self.count(Size { least: lacking, ..bounds }) {
            if let Some((key, value)) = self.undeclared_entry(rules, is_free_form) {
                object.as_object_mut()?.entry(key).or_insert(value);
            }
        }
        Some(object)
    }

    /// Adds those of `optional`, each a name with its pointers, that the style or `minProperties` asks for.
    fn add_optional_properties(
        &mut self,
        object: &mut Value,
        mut optional: Vec<(&str, Vec<String>)>,
        rules: &Rules<'p>,
        pointers: &[String],
    ) {
        let bounds = rules.size("Properties");
        // Where properties exclude or need each other, each addition is checked by itself.
        let is_entangled = rules.has_any(&["anyOf", "oneOf", "not", "dependencies"]);

        self.rng.shuffle(&mut optional);
        for (name, property_pointers) in optional {
            let is_wanted = match self.style {
                Style::Full => true,
                Style::Minimal => false,
                Style::Random | Style::Edge => self.rng.u8(..3) > 0,
            };
            let size = entry_count(object);
            if size >= bounds.most || (size >= bounds.least && !is_wanted) {
                continue;
            }
            let Some(value) = self.value(&property_pointers) else { continue };

            let was_valid = is_entangled && self.accepts(pointers, object);
            object[name] = value;
            let is_spoilt = was_valid && !self.accepts(pointers, object);
            if is_spoilt && let Some(entries) = object.as_object_mut() {
                entries.remove(name);
            }
        }
    }

    /// A key and a value for `patternProperties` or `additionalProperties`.
    ///
    /// An object that declares properties and says nothing of others gets one only in [`Style::Edge`].
    fn undeclared_entry(&mut self, rules: &Rules<'p>, is_free_form: bool) -> Option<(String, Value)> {
        if let Some(keys) = self.rng.choice(rules.key_patterns()) {
            let key = self.patterns.matching(&mut self.rng, keys.pattern, KEY_LENGTH, self.style);
            let value = self.value(&[keys.value_pointer])?;
            return Some((key, value));
        }

        let value_pointers = rules.additional_property();
        let is_closed = rules.all("additionalProperties").any(|rest| rest == false);
        let expects_others = is_free_form || !value_pointers.is_empty();
        if is_closed || !(expects_others || self.style == Style::Edge) {
            return None;
        }

        let key = format!("Extra{}", self.rng.u16(..));
        let value = self.value(&value_pointers)?;
        Some((key, value))
    }
}

/// The type that the keywords suggest, where no subschema names one.
fn implied_type(rules: &Rules) -> &'static str {
    if rules.has_any(&["properties", "if", "additionalProperties", "required"]) {
        "object"
    } else if rules.has_any(&["items"]) {
        "array"
    } else if rules.has_any(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]) {
        "number"
    } else {
        "string"
    }
}

fn entry_count(object: &Value) -> usize {
    object.as_object().map_or(0, Map::len)
}
