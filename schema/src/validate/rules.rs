//! Reads the constraints into the form that the examiner applies.
//!
//! It is one pass that compiles no pattern, so it adds next to nothing to a handler's start.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::assertions::Assertion;
use super::patterns::{LazyPattern, Patterns};
use crate::keywords::{self, JAVA_PATTERN};

/// One subschema, and all that it refers to.
#[derive(Debug)]
pub(super) struct Rules {
    pub root: Rule,
    /// What each [`Keyword::Reference`] leads to.
    pub targets: Vec<Rule>,
}

/// The keywords of one subschema, in the order in which their faults are reported.
#[derive(Debug, Default)]
pub(super) struct Rule(pub Vec<Keyword>);

/// A keyword, together with those that mean nothing without it.
#[derive(Debug)]
pub(super) enum Keyword {
    /// The schema `false`.
    Never,
    /// An index into [`Rules::targets`].
    Reference(usize),
    Assertion(Assertion),
    /// `items` and `additionalItems`: a rule for each of the first items, and one for the rest.
    Items(Vec<Rule>, Option<Rule>),
    Contains(Rule),
    Required(Vec<String>),
    /// `properties`, sorted by name, and `additionalProperties` for the others.
    Properties(Vec<(String, Rule)>, Option<Rule>),
    PropertyNames(Rule),
    /// An entry of `dependencies`: what an object with this key must fit.
    Dependency(String, Rule),
    AllOf(Vec<Rule>),
    AnyOf(Vec<Rule>),
    OneOf(Vec<Rule>),
    Not(Rule),
    If(Box<Conditional>),
    /// A pattern, and its text as it was written.
    Pattern(LazyPattern, String),
}

/// `if`, `then` and `else`.
#[derive(Debug)]
pub(super) struct Conditional {
    pub condition: Rule,
    pub then: Option<Rule>,
    pub otherwise: Option<Rule>,
    /// Whether this is how the constraints spell `patternProperties`: as a condition on all keys.
    pub stands_for_map: bool,
}

impl Rule {
    pub fn has_only_assertions(&self) -> bool {
        // They come before all other keywords.
        matches!(self.0.last(), None | Some(Keyword::Assertion(_)))
    }

    pub fn allows_nothing(&self) -> bool {
        matches!(self.0[..], [Keyword::Never])
    }
}

impl Rules {
    /// Reads `schema`, which is the `constraints` or a part of them.
    pub fn read(constraints: &Value, schema: &Value, patterns: &Patterns) -> Result<Self, String> {
        let mut reader = Reader { constraints, patterns, indices: HashMap::new(), targets: Vec::new() };
        let root = reader.rule(schema)?;
        let mut targets = Vec::new();
        // Reading one target may add others to the list.
        while let Some(target) = reader.targets.get(targets.len()) {
            targets.push(reader.rule(target)?);
        }
        Ok(Self { root, targets })
    }
}

struct Reader<'c> {
    constraints: &'c Value,
    patterns: &'c Patterns,
    /// For each `$ref` so far, the index of what it leads to in `targets`.
    indices: HashMap<&'c str, usize>,
    targets: Vec<&'c Value>,
}

fn malformed(keyword: &str) -> String {
    format!("`{keyword}` does not hold what JSON Schema asks of it")
}

fn required(names: &Value) -> Result<Keyword, String> {
    let names = serde_json::from_value(names.clone());
    names.map(Keyword::Required).map_err(|_| malformed("required"))
}

impl<'c> Reader<'c> {
    fn rule(&mut self, schema: &'c Value) -> Result<Rule, String> {
        let written = match schema {
            Value::Bool(true) => return Ok(Rule::default()),
            Value::Bool(false) => return Ok(Rule(vec![Keyword::Never])),
            Value::Object(written) => written,
            _ => return Err("a subschema is neither an object nor a boolean".into()),
        };
        if let Some(reference) = written.get("$ref") {
            return Ok(Rule(vec![self.reference(reference)?]));
        }

        let mut list = Vec::with_capacity(written.len());
        for keyword in keywords::assertions() {
            let Some(value) = written.get(keyword) else { continue };
            let assertion = Assertion::read(keyword, value).ok_or_else(|| malformed(keyword))?;
            list.push(Keyword::Assertion(assertion));
        }
        // Most subschemas are those of scalars, and have nothing else.
        if list.len() < written.len() {
            self.for_arrays(written, &mut list)?;
            self.for_objects(written, &mut list)?;
            self.combinators(written, &mut list)?;
            if let Some(pair) = written.get(JAVA_PATTERN) {
                let text = pair[0].as_str().unwrap_or_default();
                list.push(Keyword::Pattern(self.patterns.get(pair), text.into()));
            }
        }
        Ok(Rule(list))
    }

    fn optional(&mut self, schema: Option<&'c Value>) -> Result<Option<Rule>, String> {
        schema.map(|schema| self.rule(schema)).transpose()
    }

    fn each(&mut self, schemas: &'c [Value]) -> Result<Vec<Rule>, String> {
        schemas.iter().map(|schema| self.rule(schema)).collect()
    }

    fn reference(&mut self, reference: &'c Value) -> Result<Keyword, String> {
        let reference = reference.as_str().ok_or_else(|| malformed("$ref"))?;
        if let Some(index) = self.indices.get(reference) {
            return Ok(Keyword::Reference(*index));
        }
        let target = reference.strip_prefix('#').and_then(|pointer| self.constraints.pointer(pointer));
        let index = self.targets.len();
        self.targets.push(target.ok_or_else(|| format!("the reference {reference} leads nowhere"))?);
        self.indices.insert(reference, index);
        Ok(Keyword::Reference(index))
    }

    fn for_arrays(&mut self, written: &'c Map<String, Value>, list: &mut Vec<Keyword>) -> Result<(), String> {
        match written.get("items") {
            Some(Value::Array(first)) => {
                list.push(Keyword::Items(self.each(first)?, self.optional(written.get("additionalItems"))?));
            }
            Some(for_all) => list.push(Keyword::Items(Vec::new(), Some(self.rule(for_all)?))),
            None => {}
        }
        list.extend(self.optional(written.get("contains"))?.map(Keyword::Contains));
        Ok(())
    }

    fn for_objects(
        &mut self,
        written: &'c Map<String, Value>,
        list: &mut Vec<Keyword>,
    ) -> Result<(), String> {
        let entries = |keyword| written.get(keyword).and_then(Value::as_object).into_iter().flatten();
        if let Some(names) = written.get("required") {
            list.push(required(names)?);
        }

        let mut declared = Vec::new();
        for (name, schema) in entries("properties") {
            declared.push((name.clone(), self.rule(schema)?));
        }
        declared.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
        let others = self.optional(written.get("additionalProperties"))?;
        if !declared.is_empty() || others.is_some() {
            list.push(Keyword::Properties(declared, others));
        }

        list.extend(self.optional(written.get("propertyNames"))?.map(Keyword::PropertyNames));
        for (key, needed) in entries("dependencies") {
            let rule = if needed.is_array() { Rule(vec![required(needed)?]) } else { self.rule(needed)? };
            list.push(Keyword::Dependency(key.clone(), rule));
        }
        Ok(())
    }

    fn combinators(
        &mut self,
        written: &'c Map<String, Value>,
        list: &mut Vec<Keyword>,
    ) -> Result<(), String> {
        let mut branches = |keyword| {
            let Some(schemas) = written.get(keyword) else { return Ok(None) };
            self.each(schemas.as_array().ok_or_else(|| malformed(keyword))?).map(Some)
        };
        list.extend(branches("allOf")?.map(Keyword::AllOf));
        list.extend(branches("anyOf")?.map(Keyword::AnyOf));
        list.extend(branches("oneOf")?.map(Keyword::OneOf));
        list.extend(self.optional(written.get("not"))?.map(Keyword::Not));
        if let Some(condition) = written.get("if") {
            list.push(Keyword::If(Box::new(Conditional {
                condition: self.rule(condition)?,
                then: self.optional(written.get("then"))?,
                otherwise: self.optional(written.get("else"))?,
                stands_for_map: condition["propertyNames"].get(JAVA_PATTERN).is_some(),
            })));
        }
        Ok(())
    }
}
