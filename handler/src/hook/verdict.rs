//! What a hook's function answers, other than a failure of its own.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crate::{Error, NoState};

/// A pass, findings, or a request to be called again. `S` is the function's own state between calls.
///
/// It is made from one [`Finding`] or collected from any number of them. None is a pass.
///
/// ```
/// use cfn_handler::hook::{Finding, Verdict};
///
/// let ports = [443, 22];
/// let closed = ports.iter().enumerate().filter(|(_, port)| **port == 22);
/// let verdict: Verdict = closed.map(|(index, _)| Finding::new(format!("/Ports/{index}"), "SSH is open")).collect();
/// assert_eq!(verdict.findings()[0].to_string(), "/Ports/1: SSH is open");
/// ```
#[derive(Clone)]
#[must_use]
pub struct Verdict<S = NoState> {
    pub(super) findings: Vec<Finding>,
    pub(super) state: Option<S>,
    pub(super) delay: Duration,
}

impl<S> Verdict<S> {
    /// The target complies.
    pub fn pass() -> Self {
        Self { findings: Vec::new(), state: None, delay: Duration::ZERO }
    }

    /// Asks CloudFormation to call this function again for the same target.
    ///
    /// The next call may run in another process, and gets `state`. A Lambda hook has three calls in all.
    pub fn again(state: S) -> Self {
        Self { state: Some(state), ..Self::pass() }
    }

    /// Sets the least time until that call, rounded up to whole seconds.
    pub fn after(mut self, delay: Duration) -> Self {
        self.delay = delay;
        self
    }

    /// What is wrong with the target.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

impl<S> From<Finding> for Verdict<S> {
    fn from(finding: Finding) -> Self {
        Self::from_iter([finding])
    }
}

impl<S> From<Vec<Finding>> for Verdict<S> {
    fn from(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::pass() }
    }
}

impl<S> FromIterator<Finding> for Verdict<S> {
    fn from_iter<I: IntoIterator<Item = Finding>>(findings: I) -> Self {
        Vec::from_iter(findings).into()
    }
}

/// Leaves out the state, in which a function may keep anything.
impl<S> fmt::Debug for Verdict<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.state.is_some() { "Again" } else { "Verdict" };
        f.debug_struct(name).field("findings", &self.findings).finish_non_exhaustive()
    }
}

/// How much a [`Finding`] matters, for the people who read it. A finding of any severity fails the hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant is the service's level of that name")]
pub enum Severity {
    Informational,
    Low,
    Medium,
    High,
    Critical,
}

/// One way in which a target does not comply. It displays as its path, its message and its remedy.
///
/// It is also the error for a value that cannot be known. `?` on it ends the function with that finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Finding {
    pub(super) path: String,
    pub(super) message: String,
    pub(super) severity: Severity,
    pub(super) remedy: Option<String>,
    pub(super) link: Option<String>,
}

impl Finding {
    /// A finding of medium severity. `path` is a pointer such as `/Tags/0/Key`, or empty for the whole target.
    ///
    /// [`Property::finding`](super::Property::finding) fills the path in.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            message: message.into(),
            severity: Severity::Medium,
            remedy: None,
            link: None,
        }
    }

    /// Sets the severity.
    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    /// Says what to change.
    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }

    /// Names a page that explains the rule.
    pub fn link(mut self, url: impl Into<String>) -> Self {
        self.link = Some(url.into());
        self
    }

    /// The finding that `?` has turned into this error, if that is what it is.
    pub(super) fn behind(error: &Error) -> Option<&Self> {
        std::error::Error::source(error)?.downcast_ref()
    }

    /// The path and the message.
    pub(super) fn statement(&self) -> String {
        if self.path.is_empty() { self.message.clone() } else { format!("{}: {}", self.path, self.message) }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.remedy {
            Some(remedy) => write!(f, "{}. {remedy}", self.statement().trim_end_matches('.')),
            None => f.write_str(&self.statement()),
        }
    }
}

impl std::error::Error for Finding {}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self::invalid_request(finding.to_string()).with_source(finding)
    }
}
