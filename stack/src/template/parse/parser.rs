//! The parser's state: the flaws and the references that it has met so far.
//!
//! Names are resolved here, so that an expression only ever holds one that its template declares.

use cfn_schema::{child_pointer, scalar_text};
use serde_json::Value;

use crate::template::expression::{Expression, Reference, Section};
use crate::template::flaw::Flaw;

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

pub(super) struct Parser<'t> {
    /// The whole template, in which names are looked up.
    pub template: &'t Value,
    /// The section that is being parsed.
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

    /// Notes a flaw, and returns the expression that stands in its place.
    pub fn invalid(&mut self, pointer: &str, message: impl Into<String>) -> Expression {
        self.flaw(pointer, message);
        Expression::Invalid
    }

    /// Like [`invalid`](Self::invalid), for a function whose arguments have the wrong form.
    pub fn misused(&mut self, function: &str, pointer: &str, expected: &str) -> Expression {
        self.invalid(pointer, format!("Template error: {function} takes {expected}"))
    }

    /// Parses each item of the list at `pointer`.
    pub fn each(
        &mut self,
        items: &[Value],
        pointer: &str,
        parse: fn(&mut Self, &Value, &str) -> Expression,
    ) -> Vec<Expression> {
        let numbered = items.iter().enumerate();
        numbered.map(|(index, item)| parse(self, item, &child_pointer(pointer, index))).collect()
    }

    /// What `Ref` means by a name.
    pub fn parameter_or_resource(&mut self, name: &str, pointer: &str) -> Expression {
        if PSEUDO_PARAMETERS.contains(&name) || self.template["Parameters"].get(name).is_some() {
            return Expression::Parameter(name.into());
        }
        self.reference(name, None, pointer).map_or(Expression::Invalid, Expression::Resource)
    }

    /// Notes a use of a resource, or a flaw if it cannot be used here.
    pub fn reference(&mut self, target: &str, attribute: Option<&str>, pointer: &str) -> Option<Reference> {
        if self.section == Section::Conditions {
            let message = format!(
                "Template format error: Unresolved dependencies [{target}]. Cannot \
                 reference resources in the Conditions block of the template"
            );
            self.flaw(pointer, message);
            return None;
        }
        if self.template["Resources"].get(target).is_none() {
            let message = if attribute.is_some() {
                format!("Template error: instance of Fn::GetAtt references undefined resource {target}")
            } else {
                self.section.unresolved(target)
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

    /// The name of a declared condition. Anything else is a flaw.
    pub fn condition_name(&mut self, written: &Value, pointer: &str) -> Option<String> {
        let Some(name) = scalar_text(written) else {
            self.flaw(pointer, "Template format error: expected the name of a condition");
            return None;
        };
        if self.template["Conditions"].get(&*name).is_none() {
            self.flaw(pointer, format!("Template format error: Unresolved condition dependency {name}"));
            return None;
        }
        Some(name.into())
    }
}

/// The items of a list, and none for any other value.
pub(super) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items of a list. Any other value counts as a list of itself.
pub(super) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
