//! Walks an expression, collects its flaws, and keeps what a pass produces within a limit.

use std::collections::BTreeMap;

use serde_json::Value;

use super::bindings::Bindings;
use super::functions::{self, MAX_STRING_BYTES};
use super::gap::{Gap, refuse};
use crate::secrets::Secrets;
use crate::template::expression::{Call, Expression, Piece, Sub};
use crate::template::flaw::Flaw;
use crate::template::parameters::{self, AllowedPatterns, Arguments};
use crate::template::partial::Partial;
use crate::template::size::weight;

/// What all functions of one pass may produce together.
const MAX_PRODUCED_BYTES: usize = 64 * MAX_STRING_BYTES;

/// What the evaluations of one pass over a template and its nested ones share.
#[derive(Default)]
pub(crate) struct Evaluations {
    /// What was wrong, since these were last taken.
    pub flaws: Vec<Flaw>,
    allowed_patterns: AllowedPatterns,
    produced_bytes: usize,
}

impl Evaluations {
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

    /// The value of each of the declared parameters that has a known and valid one.
    pub(in crate::template) fn bind_parameters(
        &mut self,
        declarations: &Value,
        arguments: &Arguments,
    ) -> BTreeMap<String, String> {
        let Evaluations { flaws, allowed_patterns, .. } = self.pass;
        parameters::bind(declarations, arguments, self.secrets, allowed_patterns, flaws)
    }

    /// The value of an expression. `None` is `AWS::NoValue`, which lists and objects leave out.
    pub(in crate::template) fn value(
        &mut self,
        names: &Bindings,
        expression: &Expression,
    ) -> Option<Partial> {
        let value = match expression {
            Expression::Literal(value) => value.clone().into(),
            Expression::List(items) => {
                Partial::List(items.iter().filter_map(|item| self.value(names, item)).collect())
            }
            Expression::Object(entries) => {
                let entry = |(key, item): (&String, _)| Some((key.clone(), self.value(names, item)?));
                Partial::Object(entries.iter().filter_map(entry).collect())
            }
            Expression::If(choice) => match names.holds(&choice.condition) {
                Some(holds) => self.value(names, choice.branch(holds))?,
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
            Expression::Parameter(name) => self.accept(names.parameter(name).map(Into::into), "/Parameters"),
            Expression::Resource(reference) => {
                self.accept(names.resource(reference).map(Into::into), &reference.pointer)
            }
            Expression::Call(call) => {
                let result = self.call(names, call);
                self.accept(result, &call.pointer)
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
            return refuse(pointer, "the functions produce more than the limit of 64 MB in all");
        }
        Ok(value)
    }

    /// The value of a function's argument. `AWS::NoValue` keeps its place there, as null.
    fn argument(&mut self, names: &Bindings, expression: &Expression) -> Partial {
        self.value(names, expression).unwrap_or(Partial::Scalar(Value::Null))
    }

    fn call(&mut self, names: &Bindings, call: &Call) -> Result<Partial, Gap> {
        let arguments: Vec<_> =
            call.arguments.iter().map(|argument| self.argument(names, argument)).collect();
        functions::apply(call, &arguments, &names.template.value["Mappings"], self.secrets)
    }

    fn sub(&mut self, names: &Bindings, sub: &Sub) -> Result<Partial, Gap> {
        let variables: BTreeMap<&String, Partial> =
            sub.variables.iter().map(|(name, variable)| (name, self.argument(names, variable))).collect();

        let mut parts = Vec::new();
        let mut length = 0;
        for piece in &sub.pieces {
            let part = match piece {
                Piece::Variable(name) => functions::text(&variables[name], "Fn::Sub", &sub.pointer)?,
                Piece::Other(inner) => {
                    functions::text(&self.argument(names, inner), "Fn::Sub", &sub.pointer)?
                }
            };
            // This is checked piece by piece, since a short text can repeat a long variable many times.
            length += part.len();
            functions::check_length(length, &sub.pointer)?;
            parts.push(part);
        }
        functions::join(&parts, "", &sub.pointer, self.secrets)
    }
}
