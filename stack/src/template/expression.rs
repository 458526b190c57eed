//! Turns values with intrinsic functions into expressions, and checks their form and their names.

use std::collections::BTreeMap;

use cfn_schema::{child_pointer, scalar_text};
use serde_json::Value;

use super::Flaw;

/// Far more than are ever shown. Aliases can repeat one flaw a hundred thousand times.
const MAX_FLAWS: usize = 1000;

const PSEUDO_PARAMETERS: [&str; 8] = [
    "AWS::AccountId",
    "AWS::NoValue",
    "AWS::NotificationARNs",
    "AWS::Partition",
    "AWS::Region",
    "AWS::StackId",
    "AWS::StackName",
    "AWS::URLSuffix",
];

/// A use of a resource: `Ref`, `Fn::GetAtt` or `DependsOn`.
#[derive(Clone)]
pub(crate) struct Reference {
    pub target: String,
    pub attribute: Option<String>,
    pub pointer: String,
}

pub(super) enum Expression {
    Literal(Value),
    List(Vec<Expression>),
    Object(BTreeMap<String, Expression>),
    /// A parameter or a pseudo parameter.
    Parameter(String),
    Resource(Reference),
    Condition(String),
    If(String, Box<[Expression; 2]>),
    Call {
        function: Function,
        arguments: Vec<Expression>,
        pointer: String,
    },
    Sub {
        pieces: Vec<Piece>,
        variables: BTreeMap<String, Expression>,
        pointer: String,
    },
    /// Reported already. It evaluates to an unknown value, so that it causes no further reports.
    Invalid,
}

pub(super) enum Piece {
    Variable(String),
    Other(Expression),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    Base64,
    FindInMap,
    Join,
    Select,
    Split,
    And,
    Equals,
    Not,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Section {
    Conditions,
    Resources,
    Outputs,
}

impl Expression {
    /// Visits this expression and all in it. Of an `Fn::If`, only the branch that `decide` picks.
    pub fn walk<'e>(&'e self, decide: &impl Fn(&str) -> Option<bool>, visit: &mut impl FnMut(&'e Self)) {
        visit(self);
        let mut walk = |inner: &'e Self| inner.walk(decide, visit);
        match self {
            Self::List(items) | Self::Call { arguments: items, .. } => items.iter().for_each(walk),
            Self::Object(entries) => entries.values().for_each(walk),
            Self::If(condition, branches) => {
                if let Some(holds) = decide(condition) {
                    walk(&branches[usize::from(!holds)]);
                }
            }
            Self::Sub { pieces, variables, .. } => {
                for piece in pieces {
                    if let Piece::Other(inner) = piece {
                        walk(inner);
                    }
                }
                variables.values().for_each(walk);
            }
            _ => {}
        }
    }
}

pub(super) struct Parser<'t> {
    pub template: &'t Value,
    pub section: Section,
    pub flaws: Vec<Flaw>,
    pub references: Vec<Reference>,
}

impl<'t> Parser<'t> {
    pub fn new(template: &'t Value) -> Self {
        Self { template, section: Section::Resources, flaws: Vec::new(), references: Vec::new() }
    }

    pub fn flaw(&mut self, pointer: &str, message: impl Into<String>) {
        if self.flaws.len() < MAX_FLAWS {
            self.flaws.push(Flaw::new(pointer, message));
        }
    }

    pub fn invalid(&mut self, pointer: &str, message: impl Into<String>) -> Expression {
        self.flaw(pointer, message);
        Expression::Invalid
    }

    pub fn expression(&mut self, value: &Value, pointer: &str) -> Expression {
        match value {
            Value::Null => self.invalid(pointer, "'null' values are not allowed in templates"),
            Value::String(text) if text.contains("{{resolve:") => self
                .invalid(pointer, "dynamic references ({{resolve:...}}) are not supported in local stacks"),
            Value::Array(items) => Expression::List(self.each(items, pointer, Self::expression)),
            Value::Object(entries) => {
                let is_function = |key: &str| key.starts_with("Fn::") || (key == "Ref" && entries.len() == 1);
                match entries.iter().find(|(key, _)| is_function(key)) {
                    Some((name, argument)) if entries.len() == 1 => {
                        self.function(name, argument, &child_pointer(pointer, name))
                    }
                    Some((name, _)) => {
                        self.invalid(pointer, format!("{name} is not supported beside other keys"))
                    }
                    None if entries.contains_key("<<") => {
                        self.invalid(pointer, "YAML merge keys (<<) are not supported")
                    }
                    None => Expression::Object(self.object(entries, pointer)),
                }
            }
            scalar => Expression::Literal(scalar.clone()),
        }
    }

    fn object(
        &mut self,
        entries: &serde_json::Map<String, Value>,
        pointer: &str,
    ) -> BTreeMap<String, Expression> {
        entries
            .iter()
            .map(|(key, value)| (key.clone(), self.expression(value, &child_pointer(pointer, key))))
            .collect()
    }

    fn each(
        &mut self,
        items: &[Value],
        pointer: &str,
        parse: fn(&mut Self, &Value, &str) -> Expression,
    ) -> Vec<Expression> {
        items
            .iter()
            .enumerate()
            .map(|(index, item)| parse(self, item, &child_pointer(pointer, index)))
            .collect()
    }

    /// An expression that gives true or false.
    pub fn condition(&mut self, value: &Value, pointer: &str) -> Expression {
        let only =
            value.as_object().filter(|entries| entries.len() == 1).and_then(|entries| entries.iter().next());
        let Some((name, argument)) = only else {
            return match scalar_text(value).and_then(|text| text.parse::<bool>().ok()) {
                Some(constant) => Expression::Literal(constant.into()),
                None => self.invalid(
                    pointer,
                    "Template format error: Conditions can only be boolean \
                     operations on parameters and other conditions",
                ),
            };
        };
        let pointer = child_pointer(pointer, name);
        let items = argument.as_array().map_or(&[][..], Vec::as_slice);
        let (function, arguments) = match (name.as_str(), items.len()) {
            ("Condition", _) => {
                return self
                    .condition_name(argument, &pointer)
                    .map_or(Expression::Invalid, Expression::Condition);
            }
            ("Fn::Equals", 2) => (Function::Equals, self.each(items, &pointer, Self::expression)),
            ("Fn::Not", 1) => (Function::Not, self.each(items, &pointer, Self::condition)),
            ("Fn::And", 2..=10) => (Function::And, self.each(items, &pointer, Self::condition)),
            ("Fn::Or", 2..=10) => (Function::Or, self.each(items, &pointer, Self::condition)),
            ("Fn::Equals", _) => return self.misused(name, &pointer, "a list of two values"),
            ("Fn::Not", _) => return self.misused(name, &pointer, "a list of one condition"),
            ("Fn::And" | "Fn::Or", _) => return self.misused(name, &pointer, "a list of 2 to 10 conditions"),
            _ => {
                return self.invalid(
                    &pointer,
                    format!(
                        "{name} is not supported as a condition; use Fn::Equals, \
                         Fn::And, Fn::Or, Fn::Not or Condition"
                    ),
                );
            }
        };
        Expression::Call { function, arguments, pointer }
    }

    pub fn condition_name(&mut self, name: &Value, pointer: &str) -> Option<String> {
        let Some(name) = scalar_text(name) else {
            self.flaw(pointer, "Template format error: expected the name of a condition");
            return None;
        };
        if self.template["Conditions"].get(&*name).is_none() {
            self.flaw(pointer, format!("Template format error: Unresolved condition dependency {name}"));
            return None;
        }
        Some(name.into())
    }

    fn misused(&mut self, name: &str, pointer: &str, expected: &str) -> Expression {
        self.invalid(pointer, format!("Template error: {name} takes {expected}"))
    }

    fn function(&mut self, name: &str, argument: &Value, pointer: &str) -> Expression {
        let items = argument.as_array().map_or(&[][..], Vec::as_slice);
        let function = match (name, items) {
            ("Ref", _) => match scalar_text(argument) {
                Some(target) => return self.named(&target, pointer),
                None => return self.misused(name, pointer, "the name of a parameter or a resource"),
            },
            ("Fn::GetAtt", _) => return self.get_att(argument, pointer),
            ("Fn::Sub", _) => return self.sub(argument, pointer),
            ("Fn::If", [condition, yes, no]) => {
                let branches = [(1, yes), (2, no)]
                    .map(|(index, branch)| self.expression(branch, &child_pointer(pointer, index)));
                return self
                    .condition_name(condition, pointer)
                    .map_or(Expression::Invalid, |name| Expression::If(name, Box::new(branches)));
            }
            ("Fn::Base64", _) => {
                let arguments = vec![self.expression(argument, pointer)];
                return Expression::Call { function: Function::Base64, arguments, pointer: pointer.into() };
            }
            ("Fn::FindInMap", [Value::String(map), _, _]) if self.template["Mappings"].get(map).is_none() => {
                return self.invalid(
                    pointer,
                    format!(
                        "Template error: Mapping named '{map}' is not present in \
                         the 'Mappings' section of template."
                    ),
                );
            }
            ("Fn::FindInMap", [_, _, _]) => Function::FindInMap,
            ("Fn::Join", [_, _]) => Function::Join,
            ("Fn::Select", [_, _]) => Function::Select,
            ("Fn::Split", [_, _]) => Function::Split,
            ("Fn::FindInMap", _) => {
                return self.misused(
                    name,
                    pointer,
                    "a list of a mapping and two keys; DefaultValue is not supported",
                );
            }
            ("Fn::If", _) => return self.misused(name, pointer, "a list of a condition and two values"),
            ("Fn::Join", _) => return self.misused(name, pointer, "a list of a delimiter and a list"),
            ("Fn::Select", _) => return self.misused(name, pointer, "a list of an index and a list"),
            ("Fn::Split", _) => return self.misused(name, pointer, "a list of a delimiter and a string"),
            ("Fn::And" | "Fn::Equals" | "Fn::Not" | "Fn::Or", _) => {
                return self.invalid(
                    pointer,
                    format!("{name} is not supported here; name it under Conditions and use Fn::If"),
                );
            }
            _ => return self.invalid(pointer, format!("{name} is not supported in local stacks")),
        };
        Expression::Call {
            function,
            arguments: self.each(items, pointer, Self::expression),
            pointer: pointer.into(),
        }
    }

    fn named(&mut self, name: &str, pointer: &str) -> Expression {
        if PSEUDO_PARAMETERS.contains(&name) || self.template["Parameters"].get(name).is_some() {
            return Expression::Parameter(name.into());
        }
        self.reference(name, None, pointer).map_or(Expression::Invalid, Expression::Resource)
    }

    pub fn reference(&mut self, target: &str, attribute: Option<&str>, pointer: &str) -> Option<Reference> {
        let section = self.section;
        if section == Section::Conditions || self.template["Resources"].get(target).is_none() {
            let message = match (section, attribute) {
                (Section::Conditions, _) => format!(
                    "Template format error: Unresolved dependencies [{target}]. Cannot \
                     reference resources in the Conditions block of the template"
                ),
                (_, Some(_)) => {
                    format!("Template error: instance of Fn::GetAtt references undefined resource {target}")
                }
                (_, None) => unresolved(target, section),
            };
            self.flaw(pointer, message);
            return None;
        }
        let reference = Reference {
            target: target.into(),
            attribute: attribute.map(String::from),
            pointer: pointer.into(),
        };
        self.references.push(reference.clone());
        Some(reference)
    }

    fn get_att(&mut self, argument: &Value, pointer: &str) -> Expression {
        let parts = argument.as_array().map_or(std::slice::from_ref(argument), Vec::as_slice);
        let dotted = parts.iter().map(scalar_text).collect::<Option<Vec<_>>>().unwrap_or_default().join(".");
        match dotted.split_once('.') {
            Some((target, attribute)) => self
                .reference(target, Some(attribute), pointer)
                .map_or(Expression::Invalid, Expression::Resource),
            None => self.misused(
                "Fn::GetAtt",
                pointer,
                "a resource and an attribute; a function in place of either is not supported",
            ),
        }
    }

    fn sub(&mut self, argument: &Value, pointer: &str) -> Expression {
        let (text, variables) = match argument
            .as_array()
            .map_or(std::slice::from_ref(argument), Vec::as_slice)
        {
            [Value::String(text)] => (text, BTreeMap::new()),
            [Value::String(text), Value::Object(variables)] => {
                (text, self.object(variables, &child_pointer(pointer, 1)))
            }
            _ => {
                return self.misused("Fn::Sub", pointer, "a string, or a list of a string and its variables");
            }
        };
        let mut pieces = Vec::new();
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once("${") {
            pieces.push(Piece::Other(self.expression(&before.into(), pointer)));
            if let Some(escaped) = after.strip_prefix('!') {
                pieces.push(Piece::Other(Expression::Literal("${".into())));
                rest = escaped;
                continue;
            }
            let Some((name, after)) = after.split_once('}') else {
                return self.invalid(
                    pointer,
                    "Template error: a ${ in Fn::Sub is not closed; write ${! for the text itself",
                );
            };
            let name = name.trim();
            pieces.push(match name {
                _ if variables.contains_key(name) => Piece::Variable(name.into()),
                _ if name.contains('.') => Piece::Other(self.get_att(&name.into(), pointer)),
                _ => Piece::Other(self.named(name, pointer)),
            });
            rest = after;
        }
        pieces.push(Piece::Other(self.expression(&rest.into(), pointer)));
        Expression::Sub { pieces, variables, pointer: pointer.into() }
    }
}

pub(super) fn unresolved(target: &str, section: Section) -> String {
    format!(
        "Template format error: Unresolved resource dependencies \
         [{target}] in the {section:?} block of the template"
    )
}
