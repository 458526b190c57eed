//! Checks the registry's rules for a provider schema, and finds mistakes that it lets through.
//!
//! The lint judges how a schema is written. What the schema means is read by the loader, and never here.
//! What it calls invalid is what AWS's `cfn validate` or the registry refuses, and `cargo xtask interop
//! validate` holds it to that.

mod array_type;
mod hook;
mod keywords;
mod lookalikes;
mod other_type;
mod report;
mod roles;
mod scrutiny;
mod size;
mod subschema;
mod tags;
mod text;
mod top_level;
mod values;

use std::collections::BTreeSet;

use super::provider::Provider;
use super::roots;
use crate::load::document::{growth, subschemas};
use crate::load::error::{Problem, ProblemKind};
use report::Report;
use scrutiny::Scrutiny;
pub use text::is_type_name;

impl Provider {
    /// [`problems`](Self::problems), and everything that the registry would refuse or that cannot work.
    pub fn lint(&self) -> Vec<Problem> {
        let mut report = Report::new(&self.bundle, Scrutiny::Full);
        top_level::check(self, &mut report);
        size::check(self.document(), &mut report);
        tags::check(self, &mut report);
        roles::check(self, &mut report);
        array_type::check(self.document(), &mut report);
        lookalikes::check(self.document(), &mut report);

        let mut problems = report.into_problems();
        for root in roots::ALL {
            let Some(schema) = self.document().pointer(root.pointer) else { continue };
            for (pointer, schema) in subschemas::walk(root.pointer, schema) {
                problems.extend(subschema::problems(&self.bundle, &pointer, schema));
            }
        }
        problems.extend(growth::check(&self.bundle, &self.origins));
        problems.extend(self.problems().iter().cloned());
        without_needless_advice(problems)
    }
}

/// Drops advice on a place that has an error, which must be mended first and may well be its cause.
fn without_needless_advice(mut problems: Vec<Problem>) -> Vec<Problem> {
    let place = |problem: &Problem| (problem.file.clone(), problem.pointer.clone());
    let errors = problems.iter().filter(|problem| problem.kind == ProblemKind::Invalid);
    let refused: BTreeSet<_> = errors.map(place).collect();
    problems.retain(|problem| problem.kind != ProblemKind::Advice || !refused.contains(&place(problem)));
    problems
}
