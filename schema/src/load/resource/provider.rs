//! Loads a resource schema: its shapes, its property lists, the marks that those imply, and its constraints.
//!
//! Loading fails only where no usable model would result. What merely has to be ignored is kept as a problem,
//! and what the registry would refuse is left to the lint.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::lists::{self, Identifier};
use super::{marks, roots};
use crate::load::document::{Bundle, Document, Import, Origin, constraints, file};
use crate::load::error::{LoadError, Problem};
use crate::load::hook::is_hook;
use crate::{Schema, ShapeId};

/// A provider schema file, read and understood.
///
/// ```
/// use cfn_schema::{PropertyPath, Provider};
/// use serde_json::json;
///
/// let document = json!({
///     "typeName": "Example::Storage::Shelf",
///     "properties": { "Name": { "type": "string" } },
///     "primaryIdentifier": ["/properties/Name"],
///     "handlers": { "create": { "permissions": [], "timeoutInMinutes": 5 } },
/// });
/// let provider = Provider::from_value(document, "example-storage-shelf.json")?;
/// assert_eq!(provider.schema().primary_identifier, [PropertyPath::new("/Name")]);
/// assert_eq!(provider.timeout_minutes("create"), 5);
///
/// // It loads, but the registry would want more.
/// assert!(provider.lint().iter().any(|problem| problem.pointer == "/description"));
/// # Ok::<(), cfn_schema::LoadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Provider {
    pub(in crate::load) bundle: Bundle,
    schema: Schema,
    pub(super) origins: Vec<Option<Origin>>,
    imports: Vec<Import>,
    constraints: Value,
    problems: Vec<Problem>,
}

impl Provider {
    /// Reads a schema and the local files that it refers to.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::from_value(file::read(path.as_ref())?, path)
    }

    /// Takes a parsed schema. `path` names it in errors and anchors its references to other files.
    pub fn from_value(document: Value, path: impl AsRef<Path>) -> Result<Self, LoadError> {
        if is_hook(&document) {
            let message = "the type has no primary identifier, and looks like a hook".into();
            return Err(LoadError::of_file(
                path.as_ref(),
                message,
                "Give the schema of a resource type here",
            ));
        }
        Self::read(document, path.as_ref(), Identifier::Required)
    }

    /// For a hook and for its targets, which nothing ever has to identify.
    pub(in crate::load) fn without_identifier(document: Value, path: &Path) -> Result<Self, LoadError> {
        Self::read(document, path, Identifier::Ignored)
    }

    fn read(document: Value, path: &Path, identifier: Identifier) -> Result<Self, LoadError> {
        let Document { bundle, graph, mut problems } = Document::load(document, path, roots::ALL)?;
        let Some(type_name) = bundle.document["typeName"].as_str() else {
            let remedy = "Set `typeName` to Organization::Service::Resource";
            return Err(bundle.error("/typeName", "the type has no name", remedy));
        };
        let model = graph.root(roots::MODEL).expect("the empty pointer leads to the document itself");
        let mut schema = Schema {
            configuration: graph.root(roots::CONFIGURATION),
            list_filter: graph.root(roots::LIST_FILTER),
            ..Schema::without_lists(type_name.into(), graph.shapes, model)
        };
        lists::resolve(&bundle, &mut schema, identifier, &mut problems)?;
        marks::apply(&bundle, &mut schema);
        let constraints = constraints::extract(&bundle, &mut problems);
        problems.sort_by(|one, other| one.pointer.cmp(&other.pointer));
        problems.dedup();
        Ok(Self { bundle, schema, origins: graph.origins, imports: graph.imports, constraints, problems })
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

    /// What the schema takes from other files.
    pub fn imports(&self) -> &[Import] {
        &self.imports
    }

    /// The draft-07 schema that validates a model, without annotations.
    ///
    /// Patterns are translated from Java's dialect. `pattern` becomes `javaPattern`, a pair of the
    /// original and its translation, which is `null` if there is none. `patternProperties` becomes
    /// conditions on `propertyNames`.
    pub fn constraints(&self) -> &Value {
        &self.constraints
    }

    /// Like [`constraints`](Self::constraints), for the type configuration if the schema declares one.
    pub fn configuration_constraints(&self) -> Option<Value> {
        self.schema.configuration?;
        Some(constraints::extract_at(&self.bundle, roots::CONFIGURATION.pointer, &mut Vec::new()))
    }

    /// What had to be ignored, renamed or left untyped in order to load the schema.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}
