//! Seeded, valid instances of a schema's model.

mod number;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use cfn_schema::{Provider, Validators, child_pointer};
use fastrand::Rng;
use serde_json::{Map, Value, json};

/// How often a value is tried before its parent gives up on it.
const ATTEMPTS: usize = 12;
/// After this many values, or below this depth, only what is required is added.
const OPTIONAL_VALUES: usize = 3_000;
const OPTIONAL_DEPTH: usize = 24;
/// Bounds the search where a schema admits nothing, or nothing finite.
const MAX_VALUES: usize = 60_000;
const MAX_DEPTH: usize = 60;

/// What kind of instance to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Only what is required.
    Minimal,
    /// Every property that can be set at once, and every array filled.
    Full,
    /// Any selection.
    Random,
    /// Empty strings, arrays and objects, text that looks like a number, integers past 2^53, non-ASCII.
    Edge,
}

/// Makes instances of one schema's model.
#[derive(Debug)]
pub struct Instances<'p> {
    constraints: &'p Value,
    validators: Validators,
}

impl<'p> Instances<'p> {
    /// Prepares for a schema. Fails if its constraints do not compile.
    pub fn new(provider: &'p Provider) -> Result<Self, String> {
        Ok(Self { constraints: provider.constraints(), validators: Validators::new(provider.constraints())? })
    }

    /// A model that the schema accepts, read-only properties included. The same seed gives the same
    /// model. `None` if the search finds none, as when a required pattern is too intricate.
    pub fn generate(&self, style: Style, seed: u64) -> Option<Value> {
        let (rng, patterns) = (Rng::with_seed(seed), text::Patterns::default());
        Search { instances: self, rng, style, patterns, made: 0, trail: Vec::new() }.value(&[String::new()])
    }
}

/// The subschemas that apply to one value, with their pointers.
struct Rules<'p>(Vec<(String, &'p Value)>);

impl<'p> Rules<'p> {
    fn all(&self, keyword: &str) -> impl Iterator<Item = &'p Value> {
        self.0.iter().filter_map(move |(_, schema)| schema.get(keyword))
    }

    /// The narrowest of the bounds `min{what}` and `max{what}`.
    fn size(&self, what: &str) -> (usize, usize) {
        let bounds = |keyword: String| {
            self.all(&keyword).filter_map(Value::as_f64).map(|n| n as usize).collect::<Vec<_>>()
        };
        (
            bounds(format!("min{what}")).into_iter().max().unwrap_or(0),
            bounds(format!("max{what}")).into_iter().min().unwrap_or(usize::MAX),
        )
    }

    /// The pointers of the subschemas in the objects under `keyword`, by key.
    fn keyed(&self, keyword: &str) -> BTreeMap<&'p str, Vec<String>> {
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for (pointer, schema) in &self.0 {
            for key in schema[keyword].as_object().into_iter().flat_map(Map::keys) {
                found
                    .entry(key.as_str())
                    .or_default()
                    .push(child_pointer(&child_pointer(pointer, keyword), key));
            }
        }
        found
    }
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array()
        .map_or_else(|| Vec::from_iter(list.as_str()), |list| list.iter().filter_map(Value::as_str).collect())
}

struct Search<'i, 'p> {
    instances: &'i Instances<'p>,
    rng: Rng,
    style: Style,
    patterns: text::Patterns,
    made: usize,
    /// The subschemas of the enclosing values, by which recursion is noticed.
    trail: Vec<Vec<String>>,
}

impl<'p> Search<'_, 'p> {
    fn accepts(&self, pointers: &[String], value: &Value) -> bool {
        pointers.iter().all(|pointer| self.instances.validators.accepts(pointer, value))
    }

    fn value(&mut self, pointers: &[String]) -> Option<Value> {
        if self.trail.len() > MAX_DEPTH {
            return None;
        }
        let style = self.style;
        let is_recursing = !pointers.is_empty() && self.trail.iter().any(|outer| outer == pointers);
        self.trail.push(pointers.to_vec());
        let found = (0..ATTEMPTS).find_map(|attempt| {
            self.made += 1;
            let is_frugal = is_recursing || self.made > OPTIONAL_VALUES || self.trail.len() > OPTIONAL_DEPTH;
            self.style = match attempt {
                0..4 if is_frugal => Style::Minimal,
                0..4 => style,
                _ if attempt % 2 == 0 => Style::Random,
                _ => Style::Minimal,
            };
            let rules = (self.made < MAX_VALUES).then(|| self.rules(pointers))?;
            self.candidate(&rules, pointers).filter(|value| self.accepts(pointers, value))
        });
        self.trail.pop();
        self.style = style;
        found
    }

    /// Follows references and `allOf`, and picks one branch of each union.
    fn rules(&mut self, pointers: &[String]) -> Rules<'p> {
        let (mut pending, mut rules) = (pointers.to_vec(), Rules(Vec::new()));
        while let Some(pointer) = pending.pop() {
            let is_new = rules.0.iter().all(|(known, _)| *known != pointer);
            let Some(schema) = self.instances.constraints.pointer(&pointer).filter(|_| is_new) else {
                continue;
            };
            pending.extend(schema["$ref"].as_str().map(|reference| reference[1..].to_owned()));
            for keyword in ["allOf", "anyOf", "oneOf"] {
                let count = schema[keyword].as_array().map_or(0, Vec::len);
                let chosen = if keyword == "allOf" {
                    (0..count).collect()
                } else {
                    Vec::from_iter(self.rng.choice(0..count))
                };
                pending.extend(chosen.into_iter().map(|index| format!("{pointer}/{keyword}/{index}")));
            }
            rules.0.push((pointer, schema));
        }
        rules
    }

    fn candidate(&mut self, rules: &Rules<'p>, pointers: &[String]) -> Option<Value> {
        if let Some(constant) = rules.all("const").next() {
            return Some(constant.clone());
        }
        if let Some(listed) = rules.all("enum").last().and_then(Value::as_array) {
            return self.rng.choice(listed).cloned();
        }
        let has = |keywords: &[&str]| keywords.iter().any(|keyword| rules.all(keyword).next().is_some());
        let kind = match rules.all("type").last() {
            Some(written) => self.rng.choice(names(written))?,
            None if has(&["properties", "if", "additionalProperties", "required"]) => "object",
            None if has(&["items"]) => "array",
            None if has(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]) => {
                "number"
            }
            None => "string",
        };
        match kind {
            "null" => Some(Value::Null),
            "boolean" => Some(self.rng.bool().into()),
            "integer" | "number" => number::generate(&mut self.rng, rules, self.style, kind == "integer"),
            "array" => self.array(rules),
            "object" => self.object(rules, pointers),
            _ => {
                let tries = (0..40).map(|_| self.patterns.generate(&mut self.rng, rules, self.style).into());
                let validators = &self.instances.validators;
                tries
                    .into_iter()
                    .find(|text| pointers.iter().all(|pointer| validators.accepts(pointer, text)))
            }
        }
    }

    fn count(&mut self, (least, most): (usize, usize)) -> usize {
        let wanted = match self.style {
            Style::Minimal => 0,
            Style::Full if self.trail.len() < 5 => 2,
            Style::Full => 1,
            Style::Random => self.rng.usize(0..=2),
            Style::Edge => self.rng.usize(0..=1),
        };
        wanted.min(most).max(least).min(MAX_VALUES)
    }

    fn array(&mut self, rules: &Rules<'p>) -> Option<Value> {
        let is_set = rules.all("uniqueItems").any(|unique| unique == true);
        let (count, mut items) = (self.count(rules.size("Items")), Vec::new());
        for _ in 0..count * 3 {
            let rule = |(pointer, schema): &(String, &Value)| match schema.get("items")? {
                Value::Array(tuple) if items.len() < tuple.len() => {
                    Some(format!("{pointer}/items/{}", items.len()))
                }
                Value::Array(_) => Some(format!("{pointer}/additionalItems")),
                _ => Some(format!("{pointer}/items")),
            };
            let Some(item) = self.value(&rules.0.iter().filter_map(rule).collect::<Vec<_>>()) else { break };
            if !is_set || !items.contains(&item) {
                items.push(item);
            }
            if items.len() == count {
                break;
            }
        }
        Some(items.into())
    }

    fn object(&mut self, rules: &Rules<'p>, pointers: &[String]) -> Option<Value> {
        let declared = rules.keyed("properties");
        let required: BTreeSet<_> = rules.all("required").flat_map(names).collect();
        let mut object = json!({});
        for name in &required {
            object[name] = self.value(declared.get(name).map_or(&[], Vec::as_slice))?;
        }
        let (least, most) = rules.size("Properties");
        let mut optional: Vec<_> = declared.iter().filter(|(name, _)| !required.contains(*name)).collect();
        self.rng.shuffle(&mut optional);
        // Where properties exclude or need each other, each addition is checked by itself.
        let is_entangled = ["anyOf", "oneOf", "not", "dependencies"]
            .iter()
            .any(|keyword| rules.all(keyword).next().is_some());
        for (name, rule) in optional {
            let size = object.as_object().map_or(0, Map::len);
            let is_wanted =
                self.style == Style::Full || (self.style != Style::Minimal && self.rng.u8(..3) > 0);
            if size >= most || (size >= least && !is_wanted) {
                continue;
            }
            let Some(value) = self.value(rule) else { continue };
            let was_valid = is_entangled && self.accepts(pointers, &object);
            object[name] = value;
            if was_valid && !self.accepts(pointers, &object) {
                object.as_object_mut()?.remove(*name);
            }
        }
        let wanted = self.count((least.saturating_sub(object.as_object()?.len()), most));
        for _ in 0..wanted {
            if let Some((key, value)) = self.undeclared_entry(rules, declared.is_empty()) {
                object.as_object_mut()?.entry(key).or_insert(value);
            }
        }
        Some(object)
    }

    fn undeclared_entry(&mut self, rules: &Rules<'p>, is_free_form: bool) -> Option<(String, Value)> {
        let key_pattern = |(pointer, schema): &(String, &'p Value)| {
            Some((
                schema["if"]["propertyNames"]["javaPattern"][1].as_str()?,
                format!("{pointer}/then/additionalProperties"),
            ))
        };
        if let Some((pattern, rule)) =
            self.rng.choice(rules.0.iter().filter_map(key_pattern).collect::<Vec<_>>())
        {
            return Some((
                self.patterns.matching(&mut self.rng, pattern, 6, self.style),
                self.value(&[rule])?,
            ));
        }
        let governed = rules.0.iter().filter(|(_, schema)| schema.get("additionalProperties").is_some());
        let rule: Vec<_> =
            governed.map(|(pointer, _)| child_pointer(pointer, "additionalProperties")).collect();
        let is_closed = rules.all("additionalProperties").any(|rest| rest == false);
        if is_closed || (rule.is_empty() && !is_free_form && self.style != Style::Edge) {
            return None;
        }
        Some((format!("Extra{}", self.rng.u16(..)), self.value(&rule)?))
    }
}
