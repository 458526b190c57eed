//! `cargo cfn validate`: prints what is wrong with a schema, and a verdict.
//!
//! An error always fails the command, and a warning does so only with `--strict`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use crate::findings::{self, Finding};
use crate::output::{self, BAD, GOOD, paint};
use crate::project;

/// Check a schema against the registry's rules, and for mistakes that the registry lets through
#[derive(clap::Args)]
pub struct Args {
    /// A schema [default: the current project's]
    schema: Option<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let schema = project::chosen_schema(args.schema)?;
    let findings = findings::of_schema(&schema);
    let is_valid = if args.strict { findings.is_empty() } else { !findings.iter().any(Finding::is_error) };

    if args.json {
        let warnings: Vec<_> = findings.iter().filter(|finding| !finding.is_error()).collect();
        output::json(&json!({ "valid": is_valid, "findings": findings, "warnings": warnings }));
    } else {
        print_report(&schema, &findings, is_valid);
    }
    Ok(if is_valid { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print_report(schema: &Path, findings: &[Finding], is_valid: bool) {
    for finding in findings {
        output::line(finding.painted());
    }

    let schema = schema.display();
    let counts = counts(findings);
    if is_valid {
        output::line(paint(GOOD, format_args!("{schema} is valid{counts}")));
    } else {
        output::line(paint(BAD, format_args!("{schema} is not valid{counts}")));
    }
}

/// The end of the verdict's line, which is empty if there is nothing to count.
fn counts(findings: &[Finding]) -> String {
    if findings.is_empty() {
        return String::new();
    }
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let warnings = findings.len() - errors;
    format!(" (errors: {errors}, warnings: {warnings})")
}
