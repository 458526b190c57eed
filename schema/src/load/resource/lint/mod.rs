//! Checks the registry's rules for a provider schema, and finds mistakes that it lets through.
//!
//! The lint judges how a schema is written. What the schema means is read by the loader, and never here.

mod keywords;
mod report;
mod subschema;
mod top_level;

use super::provider::Provider;
use super::roots;
use crate::load::document::{growth, subschemas};
use crate::load::error::Problem;
pub use keywords::is_type_name;
use report::Report;

impl Provider {
    /// [`problems`](Self::problems), and everything that the registry would refuse or that cannot work.
    pub fn lint(&self) -> Vec<Problem> {
        let mut report = Report::new(&self.bundle);
        top_level::check(self, &mut report);
        for root in roots::ALL {
            let Some(schema) = self.document().pointer(root.pointer) else { continue };
            for (pointer, schema) in subschemas::walk(root.pointer, schema) {
                subschema::check(&self.bundle, &pointer, schema, &mut report);
            }
        }
        let mut problems = report.into_problems();
        problems.extend(growth::check(&self.bundle, &self.origins));
        problems.extend(self.problems().iter().cloned());
        problems
    }
}
