//! `cargo cfn compat`: prints what a new release of a schema would break in the stacks of an old one.
//!
//! [`pairing`] finds the releases. Four modules compare them: [`behaviour`] the type as a whole, [`roles`]
//! its lists of properties, [`input`] what a template may say, and [`shapes`] what a handler reads and
//! returns. For a hook, [`hook`] takes the place of the first two. All printing is in this file.

mod behaviour;
mod change;
mod git;
mod history;
mod hook;
mod imports;
mod input;
mod pairing;
mod release;
mod roles;
mod shapes;
mod unpack;

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cfn_schema::Provider;
use serde::Serialize;
use serde_json::json;

use crate::findings::{Finding, Severity};
use crate::output::{self, BAD, GOOD, paint};
use crate::workspace::Selection;
use change::{Change, Place};
use pairing::Releases;
use release::{Location, Release};

/// List what a new release of a schema would break in existing stacks
#[derive(clap::Args)]
pub struct Args {
    /// The released schema: a file, a package, a git revision such as v1.0, or REVISION:PATH
    old: PathBuf,
    /// A schema or a package [default: the current project's schema]
    #[arg(conflicts_with_all = Selection::FLAGS)]
    new: Option<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

type Rule = fn(&Provider, &Provider) -> Vec<Change>;

/// The outcome for one type. The fields are the keys of an entry of `types` in the JSON.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    type_name: String,
    /// The old schema's file, unless the type is new.
    old: Option<String>,
    /// The new schema's file, unless the type is gone.
    new: Option<String>,
    compatible: bool,
    #[serde(skip)]
    findings: Vec<Finding>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let verdicts: Vec<_> =
        pairing::releases(&args)?.iter().map(|releases| judge(releases, args.strict)).collect();
    let passed = verdicts.iter().filter(|verdict| verdict.compatible).count();
    let is_compatible = passed == verdicts.len();

    if args.json {
        let findings: Vec<_> = verdicts.iter().flat_map(|verdict| &verdict.findings).collect();
        let warnings: Vec<_> = findings.iter().filter(|finding| !finding.is_error()).collect();
        output::json(&json!({
            "compatible": is_compatible,
            "types": verdicts,
            "findings": findings,
            "warnings": warnings,
        }));
    } else {
        verdicts.iter().for_each(print_verdict);
        if verdicts.len() > 1 {
            let style = if is_compatible { GOOD } else { BAD };
            output::line(paint(style, format_args!("\n{passed} of {} types are compatible", verdicts.len())));
        }
    }
    Ok(if is_compatible { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn judge(releases: &Releases, is_strict: bool) -> Verdict {
    let (named, old, new, findings) = match releases {
        Releases::Both { old, new } => (new, Some(old.name()), Some(new.name()), compare(old, new)),
        Releases::OnlyNew(new) => (new, None, Some(new.name()), Vec::new()),
        Releases::OnlyOld(old) => {
            let message = format!("the type {} is gone", old.provider().schema().type_name);
            let remedy = "Keep it until no stack uses it. To check the other types alone, name them with -p";
            let change = Change::error(Place::Old("/typeName".into()), message, remedy);
            (old, Some(old.name()), None, vec![finding(change, old, old)])
        }
    };
    let compatible = if is_strict { findings.is_empty() } else { !findings.iter().any(Finding::is_error) };
    Verdict { type_name: named.provider().schema().type_name.clone(), old, new, compatible, findings }
}

/// The errors and then the warnings, each sorted by their message, which mostly begins with a property's
/// path.
fn compare(old: &Release, new: &Release) -> Vec<Finding> {
    let by = |rules: &[Rule]| {
        rules.iter().flat_map(|rule| rule(old.provider(), new.provider())).collect::<Vec<_>>()
    };
    let mut changes = match (old.hook(), new.hook()) {
        (None, None) => by(&[behaviour::compare, roles::compare, input::compare, shapes::compare]),
        (Some(old), Some(new)) => [hook::compare(old, new), by(&[input::compare, shapes::compare])].concat(),
        _ => {
            let message = "one of the two schemas is a hook's, and the other a resource type's";
            vec![Change::error(Place::New("/handlers".into()), message, "Give the new one a name of its own")]
        }
    };
    changes.sort_by_cached_key(|change| (change.severity != Severity::Error, change.message.clone()));
    // The branches of a union share rules, and so find the same changes.
    let mut messages = HashSet::new();
    changes.retain(|change| messages.insert(change.message.clone()));
    changes.into_iter().map(|change| finding(change, old, new)).collect()
}

fn finding(change: Change, old: &Release, new: &Release) -> Finding {
    let Location { file, line, pointer } = match &change.place {
        Place::Old(pointer) => old.locate(pointer),
        Place::New(pointer) => new.locate(pointer),
    };
    Finding {
        severity: change.severity,
        file,
        line,
        pointer,
        message: change.message,
        remedy: change.remedy.into(),
    }
}

fn print_verdict(verdict: &Verdict) {
    let Verdict { type_name, old, compatible, findings, .. } = verdict;
    for finding in findings {
        output::line(finding.painted());
    }

    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let counts = match findings.len() {
        0 => String::new(),
        total => format!(" (errors: {errors}, warnings: {})", total - errors),
    };
    output::line(match old {
        None => paint(GOOD, format_args!("{type_name} is new")),
        Some(old) if *compatible => paint(GOOD, format_args!("{type_name} is compatible with {old}{counts}")),
        Some(old) => paint(BAD, format_args!("{type_name} is not compatible with {old}{counts}")),
    });
}
