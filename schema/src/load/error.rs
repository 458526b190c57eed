//! Faults in a schema file, each with its place and its remedy.
//!
//! A fault displays as one line without control characters, whatever text the schema holds.

use std::fmt;
use std::path::{Path, PathBuf};

/// A fault at one place in a schema file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The sort of fault.
    pub kind: ProblemKind,
    /// The file that holds it.
    pub file: PathBuf,
    /// A JSON pointer into that file; empty for the file as a whole.
    pub pointer: String,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
}

/// The sort of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The schema cannot be loaded, or the registry would refuse it.
    Invalid,
    /// A pattern that cannot be compiled, and so is not enforced.
    SkippedPattern,
    /// An entry of a property list that names no property.
    DeadPointer,
    /// A `default` that its own schema does not admit.
    BadDefault,
    /// A position that the schema describes but that gets no type.
    Untyped,
    /// Allowed, but probably not meant.
    Advice,
    /// Two definitions from other files that want one name. Which gets it can change with the schema.
    SharedName,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.pointer.is_empty() { "" } else { " at " };
        let Self { file, pointer, message, remedy, .. } = self;
        let line = format!("{}{separator}{pointer}: {message}. {remedy}.", file.display());
        // A schema's text must not reach a terminal, or cargo, as anything but one line of text.
        for character in line.chars() {
            if character.is_control() {
                write!(f, "{}", character.escape_default())?;
            } else {
                write!(f, "{character}")?;
            }
        }
        Ok(())
    }
}

/// The fault that stopped a schema from loading.
///
/// ```
/// let document = serde_json::json!({ "typeName": "Example::Storage::Shelf" });
/// let error = cfn_schema::Provider::from_value(document, "shelf.json").unwrap_err();
/// assert_eq!(error.problem().pointer, "/primaryIdentifier");
/// assert_eq!(error.problem().message, "the type has no primary identifier");
/// ```
#[derive(Clone, Debug)]
pub struct LoadError(Box<Problem>);

impl LoadError {
    /// A fault of a file as a whole.
    pub(super) fn of_file(file: &Path, message: String, remedy: &str) -> Self {
        let kind = ProblemKind::Invalid;
        Problem { kind, file: file.into(), pointer: String::new(), message, remedy: remedy.into() }.into()
    }

    /// The fault, its place and its remedy.
    pub fn problem(&self) -> &Problem {
        &self.0
    }
}

impl From<Problem> for LoadError {
    fn from(problem: Problem) -> Self {
        Self(Box::new(problem))
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for LoadError {}
