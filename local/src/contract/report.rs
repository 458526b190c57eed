//! What the suite found. Its serialised form is the output of `cargo cfn test --json`.
//!
//! A run passes only if it reached its end, no check failed and nothing was left behind. Warnings do not
//! count against it.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};
use serde_json::Value;

/// The results of one run.
///
/// ```
/// use cfn_local::contract::Report;
///
/// fn print_trouble(report: &Report) {
///     for check in report.failures() {
///         println!("{} failed: {}", check.name, check.rule);
///     }
///     for resource in &report.left_behind {
///         println!("left behind: {resource}");
///     }
/// }
/// ```
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// The seed, if the inputs were generated.
    pub seed: Option<u64>,
    /// Each check, for each set of inputs.
    pub checks: Vec<CheckResult>,
    /// The resources that could not be deleted, each with the reason.
    pub left_behind: Vec<String>,
    /// Whether the run was cut short.
    pub interrupted: bool,
    /// What breaks the contract but seldom hurts, or rests on thin evidence. A check that warns still passes.
    pub warnings: Vec<Warning>,
    /// How long the checks took together.
    #[serde(rename = "durationSeconds", serialize_with = "as_seconds")]
    pub duration: Duration,
}

/// To the millisecond.
fn as_seconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(duration.as_millis() as f64 / 1000.0)
}

/// A finding that fails a run only under `--strict`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// The check that found it, or `inputs` if it is about those or the type configuration.
    pub name: &'static str,
    /// Which set of inputs it concerns, if there are several.
    pub inputs: Option<String>,
    /// What was seen.
    #[serde(flatten)]
    pub evidence: Failure,
}

impl Warning {
    pub(super) fn of_inputs(inputs: Option<String>, message: String) -> Self {
        Self { name: "inputs", inputs, evidence: Failure { message, ..Failure::default() } }
    }
}

/// The result of one check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckResult {
    /// The name by which it can be skipped.
    pub name: &'static str,
    /// The rule of the contract that it checks.
    pub rule: &'static str,
    /// Which set of inputs it used, if there are several.
    pub inputs: Option<String>,
    /// How it went.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// Whether it has added to the [`warnings`](Report::warnings).
    #[serde(skip)]
    pub has_warned: bool,
    /// How long it took, with its clean-up.
    #[serde(rename = "durationSeconds", serialize_with = "as_seconds")]
    pub duration: Duration,
}

/// How a check went.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "status", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Verdict {
    /// The rule holds.
    Passed,
    /// The check did not run.
    #[non_exhaustive]
    Skipped {
        /// Why not.
        reason: String,
    },
    /// The rule is broken.
    Failed(Box<Failure>),
}

/// The evidence of a broken rule. Secrets are masked.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// What happened.
    pub message: String,
    /// Each path at which the model is not as expected.
    pub differences: Vec<String>,
    /// The last request.
    pub request: Option<Value>,
    /// The answer to it.
    pub response: Option<Value>,
    /// What the handler logged during the last operation.
    pub log: String,
}

impl Report {
    /// The checks that failed.
    pub fn failures(&self) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(|check| matches!(check.verdict, Verdict::Failed(_)))
    }

    /// Whether the run ended, with no failure and nothing left behind.
    pub fn passed(&self) -> bool {
        !self.interrupted && self.left_behind.is_empty() && self.failures().next().is_none()
    }

    /// Fails the test that calls it, unless the run passed.
    ///
    /// # Panics
    ///
    /// With the whole report, unless the run [`passed`](Self::passed).
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "the contract suite failed\n{self}");
    }
}

/// The warnings and the failures in full, and then the counts.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for warning in &self.warnings {
            writeln!(f, "---- warning: {warning} ----\n{}", warning.evidence)?;
        }
        for check in &self.checks {
            if let Verdict::Failed(failure) = &check.verdict {
                writeln!(f, "---- {check} ----\nRule: {}.\n{failure}", check.rule)?;
            }
        }
        for resource in &self.left_behind {
            writeln!(f, "Left behind: {resource}")?;
        }
        if let Some(seed) = self.seed {
            writeln!(f, "The inputs were generated with seed {seed}.")?;
        }
        if self.interrupted {
            writeln!(f, "Interrupted.")?;
        }

        let passed = self.checks.iter().filter(|check| matches!(check.verdict, Verdict::Passed)).count();
        let failed = self.failures().count();
        let skipped = self.checks.len() - passed - failed;
        write!(f, "{passed} passed, {failed} failed, {skipped} skipped")?;
        match self.warnings.len() {
            0 => Ok(()),
            1 => write!(f, ", 1 warning"),
            count => write!(f, ", {count} warnings"),
        }
    }
}

/// The name, with the set of inputs if there are several.
impl fmt::Display for CheckResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_title(f, self.name, self.inputs.as_deref())
    }
}

/// The name, with the set of inputs if there are several.
impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_title(f, self.name, self.inputs.as_deref())
    }
}

fn write_title(f: &mut fmt::Formatter<'_>, name: &str, inputs: Option<&str>) -> fmt::Result {
    match inputs {
        Some(inputs) => write!(f, "{name} [{inputs}]"),
        None => f.write_str(name),
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.message)?;
        for difference in &self.differences {
            writeln!(f, "    {difference}")?;
        }

        if let Some(request) = &self.request {
            writeln!(f, "Request: {request}")?;
        }
        if let Some(response) = &self.response {
            writeln!(f, "Response: {response}")?;
        }

        if !self.log.is_empty() {
            writeln!(f, "The handler's log:")?;
        }
        for line in self.log.lines() {
            writeln!(f, "  | {line}")?;
        }
        Ok(())
    }
}
