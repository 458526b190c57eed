//! What is wrong with a schema, each finding with its file and line. `validate` and `package` use this.
//!
//! The rules are those of `cfn-schema`, one against repeated keys, and one for the name of a type that is to
//! be registered. A schema that cannot even be loaded gives a finding too, so the search never fails.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use cfn_local::Document;
use cfn_schema::{Extension, Problem, ProblemKind};
use serde::Serialize;

use crate::output::{BAD, NOTICE, PLAIN, paint};

/// The first parts of a type name that RegisterType refuses.
const RESERVED_ORGANIZATIONS: [&str; 6] = ["Alexa", "AMZN", "Amazon", "AWS", "Custom", "Dev"];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The registry would refuse the schema, no code can be generated, or a stack would break.
    Error,
    /// A likely mistake that the registry lets through.
    Warning,
}

/// One thing that is wrong. The fields are the keys of a finding in `validate --json`.
#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub file: String,
    pub line: Option<usize>,
    pub pointer: String,
    pub message: String,
    pub remedy: String,
}

impl Finding {
    /// `document` is the problem's file, if that can be parsed. It gives the line.
    fn of_problem(problem: Problem, document: Option<&Document>) -> Self {
        let severity = match problem.kind {
            ProblemKind::Invalid => Severity::Error,
            _ => Severity::Warning,
        };
        Self {
            severity,
            file: problem.file.display().to_string(),
            line: document.and_then(|document| document.line(&problem.pointer)),
            pointer: problem.pointer,
            message: problem.message,
            remedy: problem.remedy,
        }
    }

    fn of_repeated_key(file: &Path, pointer: &str, line: usize) -> Self {
        Self {
            severity: Severity::Warning,
            file: file.display().to_string(),
            line: Some(line),
            pointer: pointer.into(),
            message: "this key is repeated, and its earlier value is lost".into(),
            remedy: "Keep one of them".into(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Three lines for people: the message, the place and the remedy.
    pub fn painted(&self) -> String {
        let Self { severity, file, line, pointer, message, remedy } = self;
        let label = match severity {
            Severity::Error => paint(BAD, "error:"),
            Severity::Warning => paint(NOTICE, "warning:"),
        };
        let place = match line {
            Some(line) => format!("{file}:{line} {pointer}"),
            None => format!("{file} {pointer}"),
        };

        let text = format!("{message}\n  --> {}\n  {remedy}.", place.trim_end());
        format!("{label} {}", paint(PLAIN, text))
    }
}

/// Everything that is wrong with a schema and the files that it refers to, sorted by file and line.
pub fn of_schema(schema: &Path) -> Vec<Finding> {
    match Extension::load(schema) {
        Ok(extension) => locate(extension.lint(), extension.provider().files()),
        Err(error) => {
            let problem = error.problem();
            locate(vec![problem.clone()], std::slice::from_ref(&problem.file))
        }
    }
}

/// An error if the schema's type has a name that its author cannot register.
///
/// [`of_schema`] leaves this out, since AWS's own schemas and those of custom resources are valid with one.
pub fn of_reserved_name(schema: &Path) -> Option<Finding> {
    let document = Document::read(schema).ok()?;
    let message = reserved_name_message(document.value()["typeName"].as_str()?)?;
    Some(Finding {
        severity: Severity::Error,
        file: schema.display().to_string(),
        line: document.line("/typeName"),
        pointer: "/typeName".into(),
        message,
        remedy: "Begin the name with your own organization, or package with --custom (a hook with --lambda)"
            .into(),
    })
}

/// Why the registry would refuse this name, if it would.
pub fn reserved_name_message(type_name: &str) -> Option<String> {
    let (organization, _) = type_name.split_once("::")?;
    let is_reserved = RESERVED_ORGANIZATIONS.contains(&organization);
    is_reserved.then(|| format!("the registry reserves the names that begin with {organization}::"))
}

/// Reads the files again for what the loader does not keep: the lines of the problems, and repeated keys.
fn locate(problems: Vec<Problem>, files: &[PathBuf]) -> Vec<Finding> {
    let mut documents = HashMap::new();
    for file in files {
        if let Ok(document) = Document::read(file) {
            documents.insert(file, document);
        }
    }

    let mut findings = Vec::new();
    for problem in problems {
        let document = documents.get(&problem.file);
        findings.push(Finding::of_problem(problem, document));
    }
    for (file, document) in &documents {
        for (pointer, line) in document.duplicates() {
            findings.push(Finding::of_repeated_key(file, pointer, *line));
        }
    }

    findings.sort_by(|a, b| a.file.cmp(&b.file).then(a.line.cmp(&b.line)));
    findings
}
