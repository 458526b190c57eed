//! What a run over the corpus has found, grouped by cause.
//!
//! A failure fails the run. A remark is only printed.

use std::collections::{BTreeMap, BTreeSet};

struct Finding {
    schema: String,
    detail: String,
}

type ByCause = BTreeMap<String, Vec<Finding>>;

#[derive(Default)]
pub struct Report {
    failures: ByCause,
    remarks: ByCause,
}

impl Report {
    pub fn fail(&mut self, cause: &str, schema: &str, detail: impl ToString) {
        let finding = Finding { schema: schema.into(), detail: detail.to_string() };
        self.failures.entry(cause.into()).or_default().push(finding);
    }

    pub fn remark(&mut self, cause: &str, schema: &str, detail: impl ToString) {
        let finding = Finding { schema: schema.into(), detail: detail.to_string() };
        self.remarks.entry(cause.into()).or_default().push(finding);
    }

    pub fn count_remarks(&self, cause: &str) -> usize {
        self.remarks.get(cause).map_or(0, Vec::len)
    }

    /// A schema with several failures counts once.
    pub fn count_failed_schemas(&self) -> usize {
        let schemas: BTreeSet<_> = self.failures.values().flatten().map(|finding| &finding.schema).collect();
        schemas.len()
    }

    /// The failures come last, so that they are beside the prompt.
    pub fn print(&self) {
        print_findings("note", &self.remarks);
        print_findings("FAILED", &self.failures);
    }
}

fn print_findings(heading: &str, by_cause: &ByCause) {
    for (cause, findings) in by_cause {
        println!("{heading}: {cause} ({})", findings.len());
        for Finding { schema, detail } in findings {
            println!("    {schema}: {detail:.400}");
        }
    }
}
