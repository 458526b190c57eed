//! The errors that commands return. Their messages have secrets masked.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::hooks::{HookResult, names_of_failed};
use crate::status::Status;

/// Why a command did not do what was asked. Messages follow the service's wording.
///
/// ```
/// use cfn_stack::Error;
///
/// fn explain(error: &Error) {
///     match error {
///         Error::Invalid(problems) => eprintln!("nothing was changed; {} things to mend", problems.len()),
///         Error::Failed { status, cause, .. } => eprintln!("the stack is {status}, because {cause}"),
///         other => eprintln!("{other}"),
///     }
/// }
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The checks found these problems, and nothing was changed.
    #[error("{}", list_problems(.0))]
    Invalid(Vec<Problem>),
    /// There is no such stack or resource.
    #[error("{0}")]
    NotFound(String),
    /// The stack is in use by another command, or its status does not allow this one.
    #[error("{0}")]
    Conflict(String),
    /// A create, update, delete or rollback failed.
    #[error("{}stack {stack_id} is {status}\nfirst cause: {cause}", list_later_failures(.later))]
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
    /// A [strict](crate::Engine::strict) deployment has succeeded, but a handler did something that could lose a
    /// resource in a real stack, or a hook in the mode WARN has failed.
    #[error("stack {stack_id} is deployed, but strict mode takes these warnings for errors:\n  {}", .warnings.join("\n  "))]
    #[non_exhaustive]
    Hazardous {
        /// The stack's id.
        stack_id: String,
        /// What was warned of.
        warnings: Vec<String>,
    },
    /// These hooks have refused a change set or a plan, and nothing was changed.
    #[error("{}", explain_refusal(.0))]
    Refused(Vec<HookResult>),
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

fn list_problems(problems: &[Problem]) -> String {
    if let [only] = problems {
        return only.to_string();
    }
    let lines: String = problems.iter().map(|problem| format!("\n  {problem}")).collect();
    format!("{} problems:{lines}", problems.len())
}

fn explain_refusal(results: &[HookResult]) -> String {
    let is_change_set = results.iter().all(|result| result.target_name == cfn_schema::CHANGE_SET);
    let opening = if is_change_set { "Change set creation failed. " } else { "" };
    let lines: String = results.iter().map(|result| format!("\n  {result}")).collect();
    format!("{opening}{}{lines}", names_of_failed(results))
}

fn list_later_failures(later: &[String]) -> String {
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
    /// A problem that is in no template.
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
