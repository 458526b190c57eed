//! Gives an expression its value.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use cfn_schema::{Partition, scalar_text, stringify};
use serde_json::{Value, json};

use super::expression::{Expression, Function, Piece};
use super::parameters::AllowedPatterns;
use super::{Flaw, Reference, Scope, parameters, weight};
use crate::secrets::Secrets;
use crate::state::{home_of, name_of};

/// Stands for a value that only the deployment will show. No template holds these noncharacters.
pub(crate) const UNKNOWN: &str = "\u{fdd0}\u{fdd1}";

const MAX_STRING: usize = 1024 * 1024;
/// What all functions of one pass over the templates may produce together.
const MAX_TOTAL: usize = 64 * MAX_STRING;

pub(crate) fn is_unknown(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(is_unknown),
        Value::Object(entries) => entries.values().any(is_unknown),
        scalar => scalar == UNKNOWN,
    }
}

enum Stop {
    Unknown,
    Flaw(Flaw),
}

fn fail<T>(pointer: &str, message: impl std::fmt::Display) -> Result<T, Stop> {
    Err(Stop::Flaw(Flaw::new(pointer, format!("Template error: {message}"))))
}

/// What the evaluations in a stack and its nested stacks share.
#[derive(Default)]
pub(crate) struct Evaluator {
    /// Grows by what functions make out of a secret.
    pub secrets: Secrets,
    /// What was wrong, since these were last taken. A faulty expression gives an unknown value.
    pub flaws: Vec<Flaw>,
    pub(super) allowed_patterns: AllowedPatterns,
    produced: usize,
}

impl Evaluator {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, ..Self::default() }
    }

    pub fn start_pass(&mut self) {
        self.produced = 0;
    }

    /// `None` is `AWS::NoValue`.
    pub(super) fn value(&mut self, scope: &Scope, expression: &Expression) -> Option<Value> {
        let (outcome, pointer) = match expression {
            Expression::Literal(value) => return Some(value.clone()),
            Expression::List(items) => {
                return Some(items.iter().filter_map(|item| self.value(scope, item)).collect());
            }
            Expression::Object(entries) => {
                let entry = |(key, item): (&String, _)| Some((key.clone(), self.value(scope, item)?));
                return Some(entries.iter().filter_map(entry).collect());
            }
            Expression::If(condition, branches) => match scope.holds(condition) {
                Some(holds) => return self.value(scope, &branches[usize::from(!holds)]),
                None => return Some(UNKNOWN.into()),
            },
            Expression::Condition(name) => {
                return Some(scope.holds(name).map_or(UNKNOWN.into(), Value::Bool));
            }
            Expression::Invalid => return Some(UNKNOWN.into()),
            _ if self.produced > MAX_TOTAL => return Some(UNKNOWN.into()),
            Expression::Parameter(name) => (Ok(parameter(scope, name)?), "/Parameters"),
            Expression::Resource(reference) => (resource(scope, reference), &*reference.pointer),
            Expression::Call { function, arguments, pointer } => {
                (self.call(scope, *function, arguments, pointer), &**pointer)
            }
            Expression::Sub { pieces, variables, pointer } => {
                (self.sub(scope, pieces, variables, pointer), &**pointer)
            }
        };
        match outcome.and_then(|value| self.count(value, pointer)) {
            Ok(value) => return Some(value),
            Err(Stop::Flaw(flaw)) => self.flaws.push(flaw),
            Err(Stop::Unknown) => {}
        }
        Some(UNKNOWN.into())
    }

    fn count(&mut self, value: Value, pointer: &str) -> Result<Value, Stop> {
        self.produced += weight(&value);
        if self.produced > MAX_TOTAL {
            return fail(pointer, "the functions produce more than the limit of 64 MB in all");
        }
        Ok(value)
    }

    fn call(
        &mut self,
        scope: &Scope,
        function: Function,
        arguments: &[Expression],
        pointer: &str,
    ) -> Result<Value, Stop> {
        let mut values: Value =
            arguments.iter().map(|argument| self.value(scope, argument).unwrap_or_default()).collect();
        let name = format!("Fn::{function:?}");
        let text = |value| text(value, &name, pointer);
        let list = |value: &Value| match value {
            Value::Array(items) => Ok(items.clone()),
            _ if value == UNKNOWN => Err(Stop::Unknown),
            _ => fail(pointer, format!("the second argument of {name} must be a list")),
        };
        match function {
            Function::Base64 => {
                let plain = text(&values[0])?;
                let encoded =
                    within_limit(plain.len() / 3 * 4, pointer).map(|()| BASE64_STANDARD.encode(&plain))?;
                self.secrets.follow_encoding(&plain, &encoded);
                Ok(encoded.into())
            }
            Function::FindInMap => {
                let [map, row, column] = [text(&values[0])?, text(&values[1])?, text(&values[2])?];
                match scope.template.value["Mappings"][&map][&row].get(&column) {
                    Some(found) => Ok(found.clone()),
                    None => fail(pointer, format!("Unable to get mapping for {map}::{row}::{column}")),
                }
            }
            Function::Join => {
                let items = list(&values[1])?;
                let parts = items
                    .iter()
                    .map(|item| self::text(item, &name, pointer))
                    .collect::<Result<Vec<_>, _>>()?;
                self.join(&parts, &text(&values[0])?, pointer)
            }
            Function::Select => {
                let (index, items) = (text(&values[0])?, list(&values[1])?);
                match index.parse().ok().and_then(|index: usize| items.get(index)) {
                    Some(item) => Ok(item.clone()),
                    None => {
                        fail(pointer, format!("Fn::Select cannot select nonexistent value at index {index}"))
                    }
                }
            }
            Function::Split => self.split(&text(&values[0])?, &text(&values[1])?, pointer),
            Function::Equals if is_unknown(&values) => Err(Stop::Unknown),
            Function::Equals => {
                stringify(&mut values);
                Ok((values[0] == values[1]).into())
            }
            Function::Not => values[0].as_bool().map(|holds| (!holds).into()).ok_or(Stop::Unknown),
            Function::And | Function::Or => {
                let decisive = matches!(function, Function::Or);
                match list(&values)?.contains(&decisive.into()) {
                    true => Ok(decisive.into()),
                    false if is_unknown(&values) => Err(Stop::Unknown),
                    false => Ok((!decisive).into()),
                }
            }
        }
    }

    fn sub(
        &mut self,
        scope: &Scope,
        pieces: &[Piece],
        variables: &BTreeMap<String, Expression>,
        pointer: &str,
    ) -> Result<Value, Stop> {
        let variables: BTreeMap<_, _> = variables
            .iter()
            .map(|(name, variable)| (name, self.value(scope, variable).unwrap_or_default()))
            .collect();
        let (mut parts, mut length) = (Vec::new(), 0);
        for piece in pieces {
            let part = match piece {
                Piece::Variable(name) => text(&variables[name], "Fn::Sub", pointer)?,
                Piece::Other(inner) => {
                    text(&self.value(scope, inner).unwrap_or_default(), "Fn::Sub", pointer)?
                }
            };
            length += part.len();
            within_limit(length, pointer)?;
            parts.push(part);
        }
        self.join(&parts, "", pointer)
    }

    fn join(&mut self, parts: &[String], delimiter: &str, pointer: &str) -> Result<Value, Stop> {
        let delimiters = delimiter.len().saturating_mul(parts.len().saturating_sub(1));
        within_limit(delimiters.saturating_add(parts.iter().map(String::len).sum()), pointer)?;
        let joined = parts.join(delimiter);
        self.secrets.follow_join(parts, delimiter, &joined);
        Ok(joined.into())
    }

    fn split(&mut self, delimiter: &str, whole: &str, pointer: &str) -> Result<Value, Stop> {
        if delimiter.is_empty() {
            return fail(pointer, "the delimiter of Fn::Split must not be empty");
        }
        self.secrets.follow_split(whole, delimiter);
        Ok(whole.split(delimiter).collect())
    }
}

fn within_limit(length: usize, pointer: &str) -> Result<(), Stop> {
    if length > MAX_STRING { fail(pointer, "the result is longer than the limit of 1 MB") } else { Ok(()) }
}

fn text(value: &Value, function: &str, pointer: &str) -> Result<String, Stop> {
    match scalar_text(value) {
        Some(text) if text == UNKNOWN => Err(Stop::Unknown),
        Some(text) => Ok(text.into()),
        None => fail(pointer, format!("{function} needs a string, and got a list, an object or no value")),
    }
}

fn parameter(scope: &Scope, name: &str) -> Option<Value> {
    let (region, account) = home_of(&scope.root_id);
    Some(match name {
        "AWS::AccountId" => account.into(),
        "AWS::NoValue" => return None,
        "AWS::NotificationARNs" => json!([]),
        "AWS::Partition" => Partition::of(region).name.into(),
        "AWS::Region" => region.into(),
        "AWS::StackId" => scope.stack_id.as_str().into(),
        "AWS::StackName" => name_of(&scope.stack_id).into(),
        "AWS::URLSuffix" => Partition::of(region).url_suffix.into(),
        _ => {
            let value = scope.parameters.get(name).map_or(UNKNOWN, String::as_str);
            let items = parameters::items(&scope.template.value["Parameters"][name], value);
            items.filter(|_| value != UNKNOWN).map_or(value.into(), Value::from)
        }
    })
}

fn resource(scope: &Scope, Reference { target, attribute, pointer }: &Reference) -> Result<Value, Stop> {
    let exposed = scope.exposed.get(target).ok_or(Stop::Unknown)?;
    let Some(name) = attribute else {
        return exposed.reference.clone().map(Value::from).ok_or(Stop::Unknown);
    };
    let attributes = &exposed.attributes;
    let found =
        attributes.get(name).or_else(|| name.split('.').try_fold(attributes, |value, key| value.get(key)));
    match found.filter(|value| !value.is_null()) {
        Some(value) => Ok(value.clone()),
        None if exposed.is_partial => Err(Stop::Unknown),
        None => fail(
            pointer,
            format!("Unable to retrieve {name} attribute for {target}: it returned no such value"),
        ),
    }
}
