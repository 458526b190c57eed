//! Reads a provider schema file: bundle, check, derive the shapes, resolve the property lists.

mod bundle;
mod constraints;
mod disclosure;
mod error;
mod facts;
mod graph;
mod growth;
mod java_regex;
mod keywords;
mod lint;
mod lists;
mod view;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Schema, ShapeId};
pub use error::{LoadError, Problem, ProblemKind};
pub use facts::Tagging;
pub use graph::Origin;
pub(crate) use java_regex::translate;
pub use lint::is_type_name;

/// A provider schema file, read and understood.
#[derive(Clone, Debug)]
pub struct Provider {
    bundle: bundle::Bundle,
    schema: Schema,
    origins: Vec<Option<Origin>>,
    constraints: Value,
    problems: Vec<Problem>,
}

impl Provider {
    /// Reads a schema and the local files that it refers to.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::from_value(bundle::read(path.as_ref())?, path)
    }

    /// Takes a parsed schema. `path` names it in errors and anchors its references to other files.
    pub fn from_value(document: Value, path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let mut problems = Vec::new();
        let bundle = bundle::Bundle::new(document, path.as_ref(), &mut problems)?;
        let graph = graph::build(&bundle, &mut problems)?;
        let (schema, origins) = lists::resolve(&bundle, graph, &mut problems)?;
        let constraints = constraints::extract(&bundle, &mut problems);
        problems.sort_by(|a, b| a.pointer.cmp(&b.pointer));
        problems.dedup();
        Ok(Self { bundle, schema, origins, constraints, problems })
    }

    /// The shapes and property lists.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The schema as one JSON document. What it took from other files is among its `definitions`.
    pub fn document(&self) -> &Value {
        &self.bundle.document
    }

    /// The schema's own file, then each one that it refers to.
    pub fn files(&self) -> &[PathBuf] {
        &self.bundle.files
    }

    /// Where a shape is written. Scalars and free-form values are shared, and have no origin.
    pub fn origin(&self, shape: ShapeId) -> Option<&Origin> {
        self.origins.get(shape.index())?.as_ref()
    }

    /// The draft-07 schema that validates a model, without annotations.
    ///
    /// Patterns are translated from Java's dialect. `pattern` becomes `javaPattern`, a pair of the
    /// original and its translation, which is `null` if there is none. `patternProperties` becomes
    /// conditions on `propertyNames`.
    pub fn constraints(&self) -> &Value {
        &self.constraints
    }

    /// What had to be ignored, renamed or left untyped in order to load the schema.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// [`problems`](Self::problems), and everything that the registry would refuse or that cannot work.
    pub fn lint(&self) -> Vec<Problem> {
        let mut problems = lint::check(self);
        problems.extend(growth::check(self));
        problems.extend(self.problems.iter().cloned());
        problems
    }
}
