//! The contract suite for hooks: what `cfn test` asserts, and then what a real stack sends.

mod answers;
mod checks;
mod inputs;
mod trial;

use std::fmt;
use std::path::PathBuf;

use tokio::time::Instant;

use self::checks::Check;
use self::trial::Trial;
use super::inputs::Exports;
use super::selection::Selection;
use super::{CheckResult, Report, SetupError, Verdict, Warning};
use crate::Settings;
use crate::hook::Hook;

type Observer<'s> = Box<dyn FnMut(&CheckResult) + Send + 's>;

/// Runs the checks on a hook in any language.
///
/// ```no_run
/// use cfn_local::contract::HookSuite;
/// use cfn_local::hook::Hook;
/// use cfn_local::{Bootstrap, Handler};
///
/// # async fn test() -> Result<(), Box<dyn std::error::Error>> {
/// let hook = Hook::load("example-storage-encrypted.json", Handler::process(Bootstrap::new("./bootstrap")))?;
/// HookSuite::new(&hook, "inputs").run().await?.assert_passed();
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct HookSuite<'s> {
    hook: &'s Hook,
    inputs: PathBuf,
    settings: Settings,
    exports: Exports,
    selection: Selection,
    observer: Observer<'s>,
}

impl<'s> HookSuite<'s> {
    /// `inputs` is the folder with the files of `cfn test`, such as `inputs_1_pre_create.json` and
    /// `inputs_1_invalid_pre_create.json`. Nothing can make those up, since only the author knows what should pass.
    pub fn new(hook: &'s Hook, inputs: impl Into<PathBuf>) -> Self {
        Self {
            hook,
            inputs: inputs.into(),
            settings: Settings::default(),
            exports: Exports::default(),
            selection: Selection::default(),
            observer: Box::new(|_| {}),
        }
    }

    /// The name and the rule of each check, in the order in which they run.
    pub fn checks_and_rules() -> impl Iterator<Item = (&'static str, &'static str)> {
        Check::ALL.into_iter().map(Check::name_and_rule)
    }

    /// Sets the account and the longest wait. The hook keeps its own configuration.
    pub fn settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// Gives `{{name}}` in the inputs a value.
    pub fn export(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.exports.0.insert(name.into(), value.into());
        self
    }

    /// Runs this check, and none that is not named in the same way.
    pub fn only(mut self, name: impl Into<String>) -> Self {
        self.selection.only.push(name.into());
        self
    }

    /// Skips a check.
    pub fn skip(mut self, name: impl Into<String>) -> Self {
        self.selection.skipped.insert(name.into(), "on request".into());
        self
    }

    /// Skips the checks in a file like that of [`Suite::skips_file`](super::Suite::skips_file).
    pub fn skips_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.selection.file = Some(file.into());
        self
    }

    /// Sets the function that sees each result as it comes.
    pub fn observe(mut self, observer: impl FnMut(&CheckResult) + Send + 's) -> Self {
        self.observer = Box::new(observer);
        self
    }

    /// Runs each check on all inputs. The error is for a suite that cannot start.
    pub async fn run(mut self) -> Result<Report, SetupError> {
        let names: Vec<_> = Self::checks_and_rules().map(|(name, _)| name).collect();
        self.selection.settle(&names)?;
        let (cases, remarks) = inputs::read(&self.inputs, self.hook.schema(), &self.exports)?;

        let mut report = Report::default();
        report.warnings.extend(remarks.into_iter().map(|remark| Warning::of_inputs(None, remark)));
        for check in Check::ALL {
            let (name, rule) = check.name_and_rule();
            if !self.selection.includes(name) {
                continue;
            }
            let started = Instant::now();
            let mut trial = Trial::new(self.hook, &self.settings);
            let verdict = match self.selection.reason_to_skip(name) {
                Some(reason) => Verdict::Skipped { reason: reason.into() },
                None => check.run(&mut trial, &cases).await,
            };

            let has_warned = trial.warning.is_some();
            report.warnings.extend(trial.warning.map(|evidence| Warning { name, inputs: None, evidence }));
            let result =
                CheckResult { name, rule, inputs: None, verdict, has_warned, duration: started.elapsed() };
            (self.observer)(&result);
            report.duration += result.duration;
            report.checks.push(result);
        }
        Ok(report)
    }
}

impl fmt::Debug for HookSuite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HookSuite")
            .field("hook", &self.hook)
            .field("inputs", &self.inputs)
            .finish_non_exhaustive()
    }
}
