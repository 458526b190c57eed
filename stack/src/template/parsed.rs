//! A template as the parser leaves it: plain data that nothing changes afterwards.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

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
    /// The content of that file, for hooks.
    pub text: String,
    /// Knows the line of each value. A template from the stored state has none.
    pub(super) document: Option<Arc<Document>>,
    /// For the pointer of each entry that an `Fn::ForEach` has made in a section, where that is written.
    pub(super) origins: HashMap<String, String>,
    /// Whether some of its names depend on parameters, so that it must be expanded and parsed again.
    pub(super) needs_expansion: bool,
    pub(super) rules: Vec<Rule>,
    pub(super) conditions: BTreeMap<String, Expression>,
    pub resources: BTreeMap<String, Declaration>,
    /// The resources that are written in the body of an `Fn::ForEach`, as long as that is not expanded.
    pub looped_resources: Vec<Declaration>,
    pub(super) order: WrittenOrder,
    pub outputs: BTreeMap<String, OutputDeclaration>,
    /// Every use of a resource, whatever the conditions say.
    pub references: Vec<Reference>,
    /// The same for the uses in `Metadata`.
    pub metadata_references: Vec<Reference>,
    pub flaws: Vec<Flaw>,
}

/// An entry of `Rules`.
pub(super) struct Rule {
    pub condition: Option<Expression>,
    pub assertions: Vec<Assertion>,
}

/// What a rule asks of the parameters.
pub(super) struct Assertion {
    pub pointer: String,
    pub test: Expression,
    pub description: Option<String>,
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
    pub has_deletion_policy: bool,
    /// `CreationPolicy` and `UpdatePolicy`, which only a mock can have.
    pub(super) other_policies: Vec<Expression>,
    /// It is never evaluated, but what it refers to comes first.
    pub(super) metadata: Expression,
    /// Whether the transform `AWS::Serverless` takes it, or that or a module has added it.
    pub is_always_mocked: bool,
    /// Its `Events` and its entry of `Globals`. `AWS::Serverless` may move what they refer to into other resources,
    /// or drop it. So that comes first only where it makes no cycle.
    pub(super) loose_parts: Vec<Arc<Expression>>,
}

/// An entry of `Outputs`.
pub(crate) struct OutputDeclaration {
    pub(super) pointer: String,
    pub(super) condition: Option<String>,
    pub(super) description: Option<String>,
    pub(super) value: Expression,
    pub(super) export: Option<Expression>,
}

impl Declaration {
    pub fn is_custom(&self) -> bool {
        self.type_name.starts_with(CUSTOM_PREFIX) || self.type_name == UNNAMED_CUSTOM_TYPE
    }

    pub(super) fn loose_expressions(&self) -> impl Iterator<Item = &Expression> {
        self.loose_parts.iter().map(Arc::as_ref)
    }

    /// Its properties and its policies.
    pub(super) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let own = [&self.properties, &self.deletion_policy, &self.replace_policy];
        own.into_iter().chain(&self.other_policies)
    }
}

impl Template {
    /// Gives a flaw this template's file, and its line there.
    pub fn locate(&self, flaw: Flaw) -> Problem {
        let line = self.line(&flaw.pointer);
        Problem { file: Some(self.file.clone()), line, pointer: flaw.pointer, message: flaw.message }
    }

    /// The line in its file from which the value at `pointer` comes.
    pub fn line(&self, pointer: &str) -> Option<usize> {
        self.document.as_ref()?.line(&self.as_written(pointer))
    }

    /// Where in the file the value at `pointer` comes from.
    pub(super) fn as_written(&self, pointer: &str) -> String {
        let end_of_entry = pointer.match_indices('/').nth(2).map_or(pointer.len(), |(index, _)| index);
        let (entry, inside) = pointer.split_at(end_of_entry);
        format!("{}{inside}", self.origins.get(entry).map_or(entry, String::as_str))
    }
}
