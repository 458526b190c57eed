//! Why a command did not do what was asked.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Status;

/// Why a command did not do what was asked. Messages follow the service's wording.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The checks found these problems, and nothing was changed.
    #[error("{}", list(.0))]
    Invalid(Vec<Problem>),
    /// There is no such stack or resource.
    #[error("{0}")]
    NotFound(String),
    /// The stack is in use by another command, or its status does not allow this one.
    #[error("{0}")]
    Conflict(String),
    /// A create, update, delete or rollback failed.
    #[error("{}stack {stack_id} is {status}\nfirst cause: {cause}", lines(.later))]
    #[non_exhaustive]
    Failed {
        /// The id by which the stack's events stay readable.
        stack_id: String,
        /// The status in which the stack was left.
        status: Status,
        /// What went wrong first.
        cause: String,
        /// What went wrong after that, such as in the rollback.
        later: Vec<String>,
    },
    /// The stored state cannot be read or written.
    #[error("{}: {reason}", .path.display())]
    #[non_exhaustive]
    State {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
}

impl Error {
    pub(crate) fn state(path: &Path, reason: impl fmt::Display) -> Self {
        Self::State { path: path.into(), reason: reason.to_string() }
    }
}

fn list(problems: &[Problem]) -> String {
    match problems {
        [only] => only.to_string(),
        _ => problems
            .iter()
            .fold(format!("{} problems:", problems.len()), |all, one| format!("{all}\n  {one}")),
    }
}

fn lines(later: &[String]) -> String {
    later.iter().map(|failure| format!("a later step failed too: {failure}\n")).collect()
}

/// One fault in a template or in the arguments of a command.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The template, unless the fault is in the arguments.
    pub file: Option<PathBuf>,
    /// The line in that file, from 1.
    pub line: Option<usize>,
    /// A JSON pointer into the template; empty for the whole of it.
    pub pointer: String,
    /// What is wrong.
    pub message: String,
}

impl Problem {
    pub(crate) fn general(message: impl Into<String>) -> Self {
        Self { file: None, line: None, pointer: String::new(), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        if !self.pointer.is_empty() {
            write!(f, "{}: ", self.pointer)?;
        }
        f.write_str(&self.message)
    }
}
