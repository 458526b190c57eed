//! Templates: read, checked for form, and evaluated.

mod evaluate;
mod expression;
mod loader;
mod order;
mod parameters;
mod scope;
mod sections;
mod size;

use std::collections::BTreeMap;
use std::path::PathBuf;

use cfn_local::Document;
use serde_json::Value;

use crate::Problem;
use crate::state::Definition;
pub(crate) use evaluate::{Evaluator, UNKNOWN, is_unknown};
use expression::Expression;
pub(crate) use expression::Reference;
pub(crate) use loader::{Loader, with_room_to_recurse};
pub(crate) use order::WrittenOrder;
pub(crate) use parameters::{is_no_echo, no_echo_parameters};
pub(crate) use scope::{Exposed, Nesting, Scope, Step, output_attributes};
pub(crate) use size::weight;

/// A fault at a JSON pointer into a template.
#[derive(Clone)]
pub(crate) struct Flaw {
    pub pointer: String,
    pub message: String,
}

impl Flaw {
    pub fn new(pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self { pointer: pointer.into(), message: message.into() }
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.pointer, self.message)
    }
}

/// As much of a template as could be understood, and what is wrong with the rest.
#[derive(Default)]
pub(crate) struct Template {
    pub value: Value,
    pub file: PathBuf,
    document: Option<Document>,
    conditions: BTreeMap<String, Expression>,
    pub resources: BTreeMap<String, Declaration>,
    order: WrittenOrder,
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
    condition: Option<String>,
    depends_on: Vec<Reference>,
    properties: Expression,
    deletion_policy: Expression,
    replace_policy: Expression,
}

/// An entry of `Outputs`.
pub(crate) struct OutputDeclaration {
    pointer: String,
    condition: Option<String>,
    description: Option<String>,
    value: Expression,
    export: Option<Expression>,
}

impl Template {
    /// A template from the state, which has no lines.
    pub fn stored(definition: &Definition) -> Self {
        Self { order: definition.order.clone(), ..sections::parse(&definition.template) }
    }

    fn from_document(document: Document, file: PathBuf) -> Self {
        let mut template = sections::parse(document.value());
        let repeats = document.duplicates().iter().map(|(pointer, line)| {
            Flaw::new(pointer, format!("Template format error: duplicate key, repeated at line {line}"))
        });
        template.flaws.extend(repeats);
        let order = WrittenOrder::new(&document.keys("/Resources"));
        Self { document: Some(document), file, order, ..template }
    }

    fn line(&self, pointer: &str) -> Option<usize> {
        self.document.as_ref()?.line(pointer)
    }

    pub fn locate(&self, flaw: Flaw) -> Problem {
        Problem {
            file: Some(self.file.clone()),
            line: self.line(&flaw.pointer),
            pointer: flaw.pointer,
            message: flaw.message,
        }
    }
}
