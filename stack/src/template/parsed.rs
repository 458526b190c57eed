//! A template as the parser leaves it: plain data that nothing changes afterwards.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cfn_local::Document;
use serde_json::Value;

use super::expression::{Expression, Reference};
use super::flaw::Flaw;
use crate::error::Problem;
use crate::state::WrittenOrder;

/// The type of a nested stack.
pub(crate) const STACK_TYPE: &str = "AWS::CloudFormation::Stack";
/// What the type of a custom resource begins with, if the template gives it a name.
pub(crate) const CUSTOM_PREFIX: &str = "Custom::";
/// The type of a custom resource that has no name of its own.
pub(crate) const UNNAMED_CUSTOM_TYPE: &str = "AWS::CloudFormation::CustomResource";

/// As much of a template as could be understood, and what is wrong with the rest.
#[derive(Default)]
pub(crate) struct Template {
    /// The whole template, as it is stored and compared. Parameters and mappings are read from here.
    pub value: Value,
    /// Empty for a template that comes from the stored state.
    pub file: PathBuf,
    /// Knows the line of each value. A template from the stored state has none.
    pub(super) document: Option<Document>,
    pub(super) conditions: BTreeMap<String, Expression>,
    pub resources: BTreeMap<String, Declaration>,
    pub(super) order: WrittenOrder,
    pub outputs: BTreeMap<String, OutputDeclaration>,
    /// Every use of a resource, whatever the conditions say.
    pub references: Vec<Reference>,
    pub flaws: Vec<Flaw>,
}

/// An entry of `Resources`.
pub(crate) struct Declaration {
    pub pointer: String,
    /// Empty if the template gives none.
    pub type_name: String,
    pub(super) condition: Option<String>,
    pub(super) depends_on: Vec<Reference>,
    pub(super) properties: Expression,
    pub(super) deletion_policy: Expression,
    pub(super) replace_policy: Expression,
}

/// An entry of `Outputs`.
pub(crate) struct OutputDeclaration {
    pub(super) pointer: String,
    pub(super) condition: Option<String>,
    pub(super) description: Option<String>,
    pub(super) value: Expression,
    pub(super) export: Option<Expression>,
}

impl Template {
    /// Gives a flaw this template's file, and its line there.
    pub fn locate(&self, flaw: Flaw) -> Problem {
        let line = self.document.as_ref().and_then(|document| document.line(&flaw.pointer));
        Problem { file: Some(self.file.clone()), line, pointer: flaw.pointer, message: flaw.message }
    }
}
