//! `cargo cfn validate`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cfn_local::Document;
use cfn_schema::{Problem, ProblemKind, Provider};
use serde::Serialize;
use serde_json::json;

use crate::output::{self, BAD, GOOD, NOTICE, PLAIN, paint};
use crate::project::schema_or_projects;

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

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    /// The registry would refuse the schema, or no code can be generated.
    Error,
    Warning,
}

#[derive(Serialize)]
pub struct Finding {
    severity: Severity,
    file: String,
    line: Option<usize>,
    pointer: String,
    message: String,
    remedy: String,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn painted(&self) -> String {
        let Self { file, line, pointer, message, remedy, .. } = self;
        let label = if self.is_error() { paint(BAD, "error:") } else { paint(NOTICE, "warning:") };
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = format!("{file}{line} {pointer}");
        format!(
            "{label} {}",
            paint(PLAIN, format_args!("{message}\n  --> {}\n  {remedy}.", place.trim_end()))
        )
    }
}

/// Everything that is wrong with a schema, in the order of its files.
pub fn findings(schema: &Path) -> Vec<Finding> {
    let (problems, files) = match Provider::load(schema) {
        Ok(provider) => (provider.lint(), provider.files().to_vec()),
        Err(error) => (vec![error.problem().clone()], vec![error.problem().file.clone()]),
    };
    let documents: HashMap<_, _> =
        files.iter().filter_map(|file| Some((file, Document::read(file).ok()?))).collect();
    let located = |Problem { kind, file, pointer, message, remedy, .. }: Problem| Finding {
        severity: if kind == ProblemKind::Invalid { Severity::Error } else { Severity::Warning },
        line: documents.get(&file).and_then(|document| document.line(&pointer)),
        file: file.display().to_string(),
        pointer,
        message,
        remedy,
    };
    let mut findings: Vec<_> = problems.into_iter().map(located).collect();
    for (file, document) in &documents {
        findings.extend(document.duplicates().iter().map(|(pointer, line)| Finding {
            severity: Severity::Warning,
            file: file.display().to_string(),
            line: Some(*line),
            pointer: pointer.clone(),
            message: "this key is repeated, and its earlier value is lost".into(),
            remedy: "Keep one of them".into(),
        }));
    }
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    findings
}

pub fn run(args: Args) -> Result<bool> {
    let schema = schema_or_projects(args.schema)?;
    let findings = findings(&schema);
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let is_valid = errors == 0 && (!args.strict || findings.is_empty());
    if args.json {
        output::json(&json!({ "valid": is_valid, "findings": findings }));
        return Ok(is_valid);
    }
    findings.iter().for_each(|finding| output::line(finding.painted()));
    let counts = if findings.is_empty() {
        String::new()
    } else {
        format!(" (errors: {errors}, warnings: {})", findings.len() - errors)
    };
    let (style, verdict) = if is_valid { (GOOD, "valid") } else { (BAD, "not valid") };
    output::line(paint(style, format_args!("{} is {verdict}{counts}", schema.display())));
    Ok(is_valid)
}
