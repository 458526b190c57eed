//! What the suite found. Its serialised form is the output of `cargo cfn test --json`.
//!
//! A run passes only if it reached its end, no check failed and nothing was left behind.

use std::fmt;

use serde::Serialize;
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

/// The failures in full, and then the counts.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
        write!(f, "{passed} passed, {failed} failed, {skipped} skipped")
    }
}

/// The name, with the set of inputs if there are several.
impl fmt::Display for CheckResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        if let Some(inputs) = &self.inputs {
            write!(f, " [{inputs}]")?;
        }
        Ok(())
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
