//! Runs the checks one after the other, and gathers their verdicts into a report.
//!
//! Each check runs once for each set of inputs, and is cleaned up before it is reported. The rules for all
//! responses come last, since every check adds to their evidence.

use std::time::Duration;

use tokio::time::Instant;

use super::catalogue::all_checks;
use super::check::Check;
use super::early_end::EarlyEnd;
use super::inputs::Inputs;
use super::report::{CheckResult, Failure, Report, Verdict, Warning};
use super::responses::Rule;
use super::selection::Selection;
use super::session::{Findings, Session, Setup};

/// A run that has been set up, with the report so far.
pub(super) struct Runner<'r> {
    pub setup: Setup<'r>,
    pub findings: Findings,
    pub selection: &'r Selection,
    pub observer: &'r mut (dyn FnMut(&CheckResult) + Send),
    pub report: Report,
}

/// How a check or a rule went.
pub(super) struct Outcome {
    pub verdict: Verdict,
    pub warnings: Vec<Failure>,
}

impl Outcome {
    pub fn skipped(reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::Skipped { reason: reason.into() }, warnings: Vec::new() }
    }
}

impl Runner<'_> {
    pub async fn run(mut self, input_sets: &[Inputs]) -> Report {
        let selection = self.selection;
        for inputs in input_sets {
            let set_name = if input_sets.len() > 1 { inputs.name.clone() } else { None };
            self.judge_inputs(inputs, set_name.clone());

            for check in all_checks().filter(|check| selection.includes(check.name)) {
                let started = Instant::now();
                let Some(outcome) = self.run_check(check, inputs).await else {
                    self.report.interrupted = true;
                    return self.report;
                };
                self.record(check.name, check.rule, set_name.clone(), outcome, started.elapsed());
            }
        }

        for rule in Rule::ALL {
            let outcome = match selection.reason_to_skip(rule.name()) {
                Some(reason) => Outcome::skipped(reason),
                None => self.findings.responses.take_outcome(rule, self.setup.resource.schema()),
            };
            // `cfn test` asserts some of the rules inside each check, so `only` must not hide a breach.
            let is_broken = matches!(outcome.verdict, Verdict::Failed(_)) || !outcome.warnings.is_empty();
            if is_broken || selection.includes(rule.name()) {
                self.record(rule.name(), rule.text(), None, outcome, Duration::ZERO);
            }
        }
        self.report
    }

    fn judge_inputs(&mut self, inputs: &Inputs, set_name: Option<String>) {
        if self.setup.resource.provider().has_handler("update")
            && let Some(message) = inputs.doubt(self.setup.resource.schema())
        {
            self.report.warnings.push(Warning::of_inputs(set_name, message));
        }
    }

    /// Runs one check and cleans up after it. `None` if it was interrupted.
    async fn run_check(&mut self, check: &Check, inputs: &Inputs) -> Option<Outcome> {
        if let Some(reason) = self.reason_to_skip(check) {
            return Some(Outcome::skipped(reason));
        }

        let mut session = Session::new(&self.setup, inputs, &mut self.findings);
        let ending = (check.body)(&mut session).await;
        let ending = session.excuse_missing_lambda(ending).await;
        let warnings = std::mem::take(&mut session.warnings);
        self.report.left_behind.extend(session.clean_up().await);
        self.report.left_behind.dedup();

        let verdict = match ending {
            Ok(()) => Verdict::Passed,
            Err(EarlyEnd::Skipped(reason)) => Verdict::Skipped { reason },
            Err(EarlyEnd::Failed(failure)) => Verdict::Failed(failure),
            Err(EarlyEnd::Interrupted) => return None,
        };
        Some(Outcome { verdict, warnings })
    }

    fn reason_to_skip(&self, check: &Check) -> Option<String> {
        if let Some(reason) = self.selection.reason_to_skip(check.name) {
            return Some(reason.into());
        }
        let provider = self.setup.resource.provider();
        let mut needed = check.needs.iter().map(|action| action.handler_name());
        let lacking = needed.find(|name| !provider.has_handler(name))?;
        Some(format!("the schema declares no {lacking} handler"))
    }

    fn record(
        &mut self,
        name: &'static str,
        rule: &'static str,
        inputs: Option<String>,
        Outcome { verdict, warnings }: Outcome,
        duration: Duration,
    ) {
        let has_warned = !warnings.is_empty();
        for evidence in warnings {
            self.report.warnings.push(Warning { name, inputs: inputs.clone(), evidence });
        }

        let result = CheckResult { name, rule, inputs, verdict, has_warned, duration };
        (self.observer)(&result);
        self.report.duration += duration;
        self.report.checks.push(result);
    }
}
