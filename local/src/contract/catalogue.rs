//! Everything that the suite gives a verdict on, in the order of its report.
//!
//! The names are public: people skip checks by them, and programs read them from the JSON report.

use super::check::Check;
use super::responses::Rule;
use super::{custom, lifecycle, production};

/// The checks that call the handler, in the order in which they run.
pub(super) fn all_checks() -> impl Iterator<Item = &'static Check> {
    lifecycle::CHECKS.iter().chain(production::CHECKS).chain(custom::CHECKS)
}

/// The name and the rule of each check, in the order in which they are reported.
pub fn checks_and_rules() -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_checks = all_checks().map(|check| (check.name, check.rule));
    let of_responses = Rule::ALL.map(|rule| (rule.name(), rule.text()));
    of_checks.chain(of_responses)
}
