//! Walks an expression, collects its flaws, and keeps what a pass produces within a limit.

use std::collections::BTreeMap;

use cfn_local::DynamicReferences;
use serde_json::Value;

use super::bindings::Bindings;
use super::expected::Expected;
use super::functions::{self, Context, MAX_STRING_BYTES};
use super::gap::Gap;
use crate::secrets::{Secrecy, Secrets};
use crate::template::expression::{Call, Expression, Piece, Sub};
use crate::template::flaw::Flaw;
use crate::template::outside::Outside;
use crate::template::parameters::{AllowedPatterns, Arguments, Binder, Parameters};
use crate::template::partial::Partial;
use crate::template::size::weight;

/// What all functions of one pass may produce together.
const MAX_PRODUCED_BYTES: usize = 64 * MAX_STRING_BYTES;

/// What the evaluations of one pass over a template and its nested ones share.
pub(crate) struct Evaluations {
    /// What was wrong, since these were last taken.
    pub flaws: Vec<Flaw>,
    pub outside: Outside,
    allowed_patterns: AllowedPatterns,
    produced_bytes: usize,
}

impl Evaluations {
    pub fn new(outside: Outside) -> Self {
        Self { flaws: Vec::new(), outside, allowed_patterns: AllowedPatterns::default(), produced_bytes: 0 }
    }

    /// An evaluator that adds to `secrets` whatever a function makes out of one.
    pub fn evaluator<'e>(&'e mut self, secrets: &'e mut Secrets) -> Evaluator<'e> {
        Evaluator { pass: self, secrets }
    }
}

/// Evaluates expressions as part of a pass.
pub(crate) struct Evaluator<'e> {
    pass: &'e mut Evaluations,
    secrets: &'e mut Secrets,
}

impl Evaluator<'_> {
    pub(in crate::template) fn flaws(&mut self) -> &mut Vec<Flaw> {
        &mut self.pass.flaws
    }

    /// Whether a text is invented, or is made from one that is.
    pub(in crate::template) fn is_invented(&self, text: &str) -> bool {
        self.pass.outside.inventor.has_made(text)
    }

    /// Where a schema asks for a number, a boolean or an enum, puts one in place of a text that is invented.
    pub(in crate::template) fn fit_invented(&mut self, value: &mut Partial, expected: Expected) {
        for_each_scalar(value, expected, &mut |place, expected| {
            if let Partial::Scalar(Value::String(text)) = place
                && self.is_invented(text)
                && let Some(word) = self.pass.outside.inventor.word_for(expected)
            {
                *text = word;
            }
        });
    }

    /// The value of each of the declared parameters that has a known and valid one.
    pub(in crate::template) fn bind_parameters(
        &mut self,
        declarations: &Value,
        arguments: &Arguments,
    ) -> Parameters {
        let Evaluations { flaws, outside, allowed_patterns: patterns, .. } = self.pass;
        Binder { secrets: self.secrets, outside, patterns, flaws }.bind(declarations, arguments)
    }

    /// Evaluates something that no handler will get. It has no flaws and uses nothing, but for imports: those
    /// hold their exports in place, as they would in the service.
    pub(in crate::template) fn quietly<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let flaws = std::mem::take(&mut self.pass.flaws);
        let used = std::mem::take(&mut self.pass.outside.used);
        let inventions = std::mem::take(&mut self.pass.outside.inventor.inventions);
        let result = evaluate(self);

        let new_flaws = std::mem::replace(&mut self.pass.flaws, flaws);
        self.pass.flaws.extend(new_flaws.into_iter().filter(|flaw| flaw.holds_for_mocks));
        let newly_used = std::mem::replace(&mut self.pass.outside.used, used);
        self.pass.outside.used.imports.extend(newly_used.imports);
        self.pass.outside.inventor.inventions = inventions;
        result
    }

    /// Replaces each wanted dynamic reference in `value` with its secret. Returns the names of all that it has met,
    /// each with whether it had a value.
    pub(in crate::template) fn resolve_references(
        &mut self,
        value: &mut Partial,
        pointer: &str,
        is_wanted: fn(&str) -> bool,
    ) -> BTreeMap<String, bool> {
        let mut met = BTreeMap::new();
        value.for_each_string(&mut |text| {
            *text = DynamicReferences::replace_in(text, |name| {
                if !is_wanted(name) {
                    return None;
                }
                let secret = self.secret(name, pointer);
                met.insert(name.to_owned(), secret.is_some());
                secret
            });
        });
        met
    }

    /// Evaluates what only hooks will get. It has no flaws, and a value that had to be guessed is a hole.
    ///
    /// `is_plain` says which dynamic references are resolved, if they were given a value.
    pub(in crate::template) fn value_for_hooks(
        &mut self,
        names: &Bindings,
        expression: &Expression,
        expected: Expected,
        is_plain: fn(&str) -> bool,
    ) -> Option<Partial> {
        let flaws = std::mem::take(&mut self.pass.flaws);
        let inventions = std::mem::take(&mut self.pass.outside.inventor.inventions);
        self.pass.outside.inventor.marks_everything = true;
        let mut value = self.value_as(names, expression, expected);

        let may_invent = std::mem::replace(&mut self.pass.outside.may_invent, false);
        if let Some(value) = &mut value {
            self.resolve_references(value, "", is_plain);
            self.hide_guesses(value, expected);
        }
        self.pass.outside.may_invent = may_invent;
        self.pass.outside.inventor.marks_everything = false;
        self.pass.outside.inventor.inventions = inventions;
        self.pass.flaws = flaws;
        value
    }

    fn hide_guesses(&self, value: &mut Partial, expected: Expected) {
        for_each_scalar(value, expected, &mut |place, expected| {
            if matches!(place, Partial::Scalar(Value::String(text)) if self.pass.outside.inventor.is_guess(text, expected))
            {
                *place = Partial::Unknown;
            }
        });
    }

    fn secret(&mut self, name: &str, pointer: &str) -> Option<String> {
        if self.pass.produced_bytes > MAX_PRODUCED_BYTES {
            return Some(String::new());
        }
        let outside = &mut self.pass.outside;
        let secret = match outside.reference(name) {
            None if outside.may_invent => outside.inventor.secret(name),
            given => given?,
        };
        self.secrets.add(&secret, Secrecy::NoEcho);
        self.accept(Ok(Partial::Scalar(secret.as_str().into())), pointer);
        Some(secret)
    }

    /// The value of an expression. `None` is `AWS::NoValue`, which lists and objects leave out.
    pub(in crate::template) fn value(
        &mut self,
        names: &Bindings,
        expression: &Expression,
    ) -> Option<Partial> {
        self.value_as(names, expression, Expected::Anything)
    }

    /// Like [`value`](Self::value), where it is known what the place asks for.
    pub(in crate::template) fn value_as(
        &mut self,
        names: &Bindings,
        expression: &Expression,
        expected: Expected,
    ) -> Option<Partial> {
        let value = match expression {
            Expression::Literal(value) => value.clone().into(),
            Expression::List(items) => {
                let item = |(index, item)| self.value_as(names, item, expected.item(index));
                Partial::List(items.iter().enumerate().filter_map(item).collect())
            }
            Expression::Object(entries) => {
                let entry = |(key, item): (&String, _)| {
                    Some((key.clone(), self.value_as(names, item, expected.entry(key))?))
                };
                Partial::Object(entries.iter().filter_map(entry).collect())
            }
            Expression::If(choice) => match names.holds(&choice.condition) {
                Some(holds) => self.value_as(names, choice.branch(holds), expected)?,
                None => Partial::Unknown,
            },
            Expression::Condition(name) => match names.holds(name) {
                Some(holds) => Partial::Scalar(holds.into()),
                None => Partial::Unknown,
            },
            Expression::Invalid => Partial::Unknown,

            // References and functions can produce more than their text, so they stop at the limit.
            // `count` has reported that already.
            _ if self.pass.produced_bytes > MAX_PRODUCED_BYTES => Partial::Unknown,
            Expression::Parameter(name) if name == "AWS::NoValue" => return None,
            // It was invented before, perhaps as a word without a mark.
            Expression::Parameter(name)
                if self.pass.outside.inventor.marks_everything
                    && names.parameters.invented.contains(name) =>
            {
                Partial::Unknown
            }
            Expression::Parameter(name) => self.accept(names.parameter(name).map(Into::into), "/Parameters"),
            Expression::Resource(reference) => {
                let result = names.resource(reference, expected, &mut self.pass.outside.inventor);
                self.accept(result.map(Into::into), &reference.pointer)
            }
            Expression::Call(call) => {
                let result = self.call(names, call, expected);
                match self.accept(result, &call.pointer) {
                    // The `DefaultValue` of a lookup was `AWS::NoValue`.
                    Partial::Scalar(Value::Null) => return None,
                    value => value,
                }
            }
            Expression::Sub(sub) => {
                let result = self.sub(names, sub);
                self.accept(result, &sub.pointer)
            }
        };
        Some(value)
    }

    /// Takes in what a function or a reference gave. A gap becomes a hole.
    fn accept(&mut self, result: Result<Partial, Gap>, pointer: &str) -> Partial {
        match result.and_then(|value| self.count(value, pointer)) {
            Ok(value) => value,
            Err(Gap::Unknown) => Partial::Unknown,
            Err(Gap::Flaw(flaw)) => {
                self.pass.flaws.push(flaw);
                Partial::Unknown
            }
        }
    }

    fn count(&mut self, value: Partial, pointer: &str) -> Result<Partial, Gap> {
        self.pass.produced_bytes += weight(&value.with_holes_as(&Value::Null));
        if self.pass.produced_bytes > MAX_PRODUCED_BYTES {
            let message = "Template error: the functions produce more than the limit of 64 MB in all";
            return Err(Gap::Flaw(Flaw::new(pointer, message).even_for_mocks()));
        }
        Ok(value)
    }

    /// The value of a function's argument. `AWS::NoValue` keeps its place there, as null.
    fn argument(&mut self, names: &Bindings, expression: &Expression, expected: Expected) -> Partial {
        self.value_as(names, expression, expected).unwrap_or(Partial::Scalar(Value::Null))
    }

    fn call(&mut self, names: &Bindings, call: &Call, expected: Expected) -> Result<Partial, Gap> {
        let mut arguments = Vec::new();
        for (index, argument) in call.arguments.iter().enumerate() {
            arguments.push(self.argument(
                names,
                argument,
                functions::expected_argument(call.function, index),
            ));
        }
        let context = Context { names, outside: &mut self.pass.outside, secrets: self.secrets, expected };
        functions::apply(call, &arguments, context)
    }

    fn sub(&mut self, names: &Bindings, sub: &Sub) -> Result<Partial, Gap> {
        let variables: BTreeMap<&String, Partial> = sub
            .variables
            .iter()
            .map(|(name, variable)| (name, self.argument(names, variable, Expected::Anything)))
            .collect();

        let mut parts = Vec::new();
        let mut length = 0;
        let mut has_hole = false;
        for piece in &sub.pieces {
            let text = match piece {
                Piece::Variable(name) => functions::text(&variables[name], "Fn::Sub", &sub.pointer),
                Piece::Other(inner) => {
                    functions::text(&self.argument(names, inner, Expected::Anything), "Fn::Sub", &sub.pointer)
                }
            };
            // The pieces after a hole are evaluated too, so that a plan sees all that they need.
            if matches!(text, Err(Gap::Unknown)) {
                has_hole = true;
                continue;
            }
            let part = text?;
            // This is checked piece by piece, since a short text can repeat a long variable many times.
            length += part.len();
            functions::check_length(length, &sub.pointer)?;
            parts.push(part);
        }
        if has_hole {
            return Err(Gap::Unknown);
        }
        functions::join(&parts, "", &sub.pointer, self.secrets)
    }
}

/// Visits each scalar of a value, with what its place asks for.
fn for_each_scalar(value: &mut Partial, expected: Expected, visit: &mut impl FnMut(&mut Partial, Expected)) {
    match value {
        Partial::List(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                for_each_scalar(item, expected.item(index), visit);
            }
        }
        Partial::Object(entries) => {
            for (key, item) in entries {
                for_each_scalar(item, expected.entry(key), visit);
            }
        }
        Partial::Scalar(_) => visit(value, expected),
        Partial::Unknown => {}
    }
}
