//! Runs the checks one after the other, and gathers their verdicts into a report.
//!
//! Each check runs once for each set of inputs, and is cleaned up before it is reported. The rules for all
//! responses come last, since every check adds to their evidence.

use super::catalogue::all_checks;
use super::check::Check;
use super::early_end::EarlyEnd;
use super::inputs::Inputs;
use super::report::{CheckResult, Report, Verdict};
use super::responses::Rule;
use super::session::{Findings, Session, Setup};

/// A run that has been set up, with the report so far.
pub(super) struct Runner<'r> {
    pub setup: Setup<'r>,
    pub findings: Findings,
    /// The names of the checks that the caller wants skipped.
    pub skipped: &'r [String],
    pub observer: &'r mut (dyn FnMut(&CheckResult) + Send),
    pub report: Report,
}

impl Runner<'_> {
    pub async fn run(mut self, input_sets: &[Inputs]) -> Report {
        for inputs in input_sets {
            let set_name = if input_sets.len() > 1 { inputs.name.clone() } else { None };
            for check in all_checks() {
                let Some(verdict) = self.run_check(check, inputs).await else {
                    self.report.interrupted = true;
                    return self.report;
                };
                self.record(CheckResult {
                    name: check.name,
                    rule: check.rule,
                    inputs: set_name.clone(),
                    verdict,
                });
            }
        }

        for rule in Rule::ALL {
            let verdict = match self.skip_on_request(rule.name()) {
                Some(skipped) => skipped,
                None => self.findings.responses.take_verdict(rule, self.setup.resource.schema()),
            };
            self.record(CheckResult { name: rule.name(), rule: rule.text(), inputs: None, verdict });
        }
        self.report
    }

    /// Runs one check and cleans up after it. `None` if it was interrupted.
    async fn run_check(&mut self, check: &Check, inputs: &Inputs) -> Option<Verdict> {
        if let Some(skipped) = self.skip_on_request(check.name).or_else(|| self.skip_without_handler(check)) {
            return Some(skipped);
        }

        let mut session = Session::new(&self.setup, inputs, &mut self.findings);
        let outcome = (check.body)(&mut session).await;
        let outcome = session.excuse_missing_lambda(outcome).await;
        self.report.left_behind.extend(session.clean_up().await);
        self.report.left_behind.dedup();

        match outcome {
            Ok(()) => Some(Verdict::Passed),
            Err(EarlyEnd::Skipped(reason)) => Some(Verdict::Skipped { reason }),
            Err(EarlyEnd::Failed(failure)) => Some(Verdict::Failed(failure)),
            Err(EarlyEnd::Interrupted) => None,
        }
    }

    fn skip_on_request(&self, name: &str) -> Option<Verdict> {
        let is_requested = self.skipped.iter().any(|skipped| skipped == name);
        if is_requested { Some(Verdict::Skipped { reason: "on request".into() }) } else { None }
    }

    fn skip_without_handler(&self, check: &Check) -> Option<Verdict> {
        let provider = self.setup.resource.provider();
        let mut needed = check.needs.iter().map(|action| action.handler_name());
        let lacking = needed.find(|name| !provider.has_handler(name))?;
        Some(Verdict::Skipped { reason: format!("the schema declares no {lacking} handler") })
    }

    fn record(&mut self, result: CheckResult) {
        (self.observer)(&result);
        self.report.checks.push(result);
    }
}
