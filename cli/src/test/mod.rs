//! `cargo cfn test`: chooses the inputs, runs the contract suite of `cfn-local`, and prints its report.
//!
//! The first Ctrl-C lets the suite delete what it has made. The command fails unless each type has passed.

mod exports;
mod files;
mod hook;
mod junit;
mod outcome;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cfn_local::Settings;
use cfn_local::contract::{CheckResult, HookSuite, Report, Suite, Verdict, checks_and_rules};

use crate::configuration::Configurations;
use crate::flags::pairs;
use crate::interrupt;
use crate::output::{self, BAD, FAINT, GOOD, HEADING, NOTICE, PLAIN, Stream, paint};
use crate::requests::RequestArgs;
use crate::subject::{BrokenType, HandlerArgs, Subject};
use files::UsualFiles;
use outcome::Outcome;

/// The width of the column of the checks' names.
const NAME_WIDTH: usize = 28;

/// Run the contract suite: all that `cfn test` asserts, and what CloudFormation really does
#[derive(clap::Args)]
pub struct Args {
    /// The folder with inputs_1_create.json and inputs_1_update.json, or a hook's files [default: inputs/, beside the schema or here]
    #[arg(long, value_name = "DIR", conflicts_with = "seed")]
    inputs: Option<PathBuf>,
    /// Generate the inputs from this seed. Without inputs, a random seed is used and printed
    #[arg(long)]
    seed: Option<u64>,
    /// The value of {{NAME}} in inputs and overrides; may be repeated [default: an export of a local stack]
    #[arg(long, value_name = "NAME=VALUE")]
    export: Vec<String>,
    /// Run only this check; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Skip a check; may be repeated. skipped-checks.json, beside the schema or here, keeps skips with reasons
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    skip: Vec<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// List the checks instead of running them
    #[arg(long, conflicts_with = "json")]
    list: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write the report to this file, as JUnit XML
    #[arg(long, value_name = "FILE", conflicts_with = "list")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    handler: HandlerArgs,
    #[command(flatten)]
    request: RequestArgs,
}

impl Args {
    /// A workspace may have both resource types and hooks, and neither is given the names of the other's checks.
    fn checks_for<'n>(&self, subject: &Subject, names: &'n [String]) -> Vec<&'n String> {
        let of_other_kind: Vec<_> = match subject.hook() {
            _ if !self.handler.selection.is_given() => Vec::new(),
            Some(_) => checks_and_rules().collect(),
            None => HookSuite::checks_and_rules().collect(),
        };
        names.iter().filter(|name| !of_other_kind.iter().any(|(other, _)| other == name)).collect()
    }
}

pub async fn run(args: Args) -> Result<ExitCode> {
    if args.list {
        let checks: Vec<_> = if args.handler.is_hook() {
            HookSuite::checks_and_rules().collect()
        } else {
            checks_and_rules().collect()
        };
        for (name, rule) in checks {
            output::line(format_args!("{name:<NAME_WIDTH$} {rule}"));
        }
        return Ok(ExitCode::SUCCESS);
    }

    // The file is written first, so that a wrong path shows at once and no report of an earlier run is left.
    if let Some(file) = &args.junit {
        junit::write_error(file, "the run has not ended")?;
    }
    let outcomes = match run_suites(&args).await {
        Ok(outcomes) => outcomes,
        Err(error) => {
            if let Some(file) = &args.junit {
                junit::write_error(file, &format!("{error:#}"))?;
            }
            return Err(error);
        }
    };

    match (&outcomes[..], args.handler.selection.is_given(), args.json) {
        ([Outcome { report: Ok(report), .. }], false, true) => output::json(report),
        (_, true, true) => output::json(&outcome::as_json(&outcomes, args.strict)),
        (_, true, false) => Stream::Stdout.lines(outcome::summary(&outcomes, args.strict)),
        _ => {}
    }
    if let Some(file) = &args.junit {
        junit::write_report(file, &outcomes, args.strict)?;
    }

    let has_passed = outcomes.iter().all(|outcome| outcome.has_passed(args.strict));
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Runs the suite on one type after the other. Of a workspace's types, one that cannot run stops no other.
async fn run_suites(args: &Args) -> Result<Vec<Outcome>> {
    let is_workspace = args.handler.selection.is_given();
    if is_workspace && args.inputs.is_some() {
        let is_one_type = args.handler.selection.members()?.len() == 1;
        ensure!(is_one_type, "--inputs is for one type: choose it with -p");
    }
    let given_exports = pairs("--export", &args.export)?;
    let settings = args.request.settings()?;
    let (subjects, broken) = if is_workspace {
        args.handler.selected_subjects()?
    } else {
        (vec![args.handler.subject()?], Vec::new())
    };
    let broken_names: Vec<_> = broken.iter().map(|broken| broken.name.as_str()).collect();
    let configurations = args.request.configurations(&subjects, &broken_names)?;

    let mut outcomes = Vec::new();
    for BrokenType { name, cause, .. } in broken {
        output::error(format_args!("{name}: {cause:#}"));
        outcomes.push(Outcome { type_name: name, report: Err(format!("{cause:#}")) });
    }
    let mut is_interrupted = false;
    for subject in &subjects {
        // None of the checks that are asked for is of its kind.
        if !args.only.is_empty() && args.checks_for(subject, &args.only).is_empty() {
            continue;
        }
        let type_name = subject.type_name().to_owned();
        if is_interrupted {
            outcomes
                .push(Outcome { type_name, report: Err("the run was interrupted before this type".into()) });
            continue;
        }
        if is_workspace && !args.json {
            output::line(paint(HEADING, format_args!("\n{type_name}")));
        }

        let report = match run_suite(args, subject, &configurations, &settings, &given_exports).await {
            Ok(report) => Ok(report),
            Err(error) if is_workspace => Err(format!("{error:#}")),
            Err(error) => return Err(error),
        };
        match &report {
            Ok(_) if args.json => {}
            Ok(report) => output::line(paint(PLAIN, format_args!("\n{report}"))),
            Err(error) => output::error(format_args!("{type_name}: {error}")),
        }
        is_interrupted = report.as_ref().is_ok_and(|report| report.interrupted);
        outcomes.push(Outcome { type_name, report });
    }
    ensure!(!outcomes.is_empty(), "none of the chosen types has the checks of --only");
    Ok(outcomes)
}

async fn run_suite(
    args: &Args,
    subject: &Subject,
    configurations: &Configurations,
    settings: &Settings,
    given_exports: &[(&str, &str)],
) -> Result<Report> {
    let mut exports = exports::of_local_stacks(settings);
    // A flag replaces the value of a stack.
    exports.extend(given_exports.iter().map(|&(name, value)| (name.into(), value.into())));
    if let Some(schema) = subject.hook() {
        let hook = args.request.hook(subject, schema, configurations)?;
        return hook::run_suite(args, subject, &hook, settings, exports).await;
    }

    let resource = args.request.resource_type(subject, configurations)?;
    let files = UsualFiles::of(subject);
    let mut suite = Suite::new(&resource);
    for (name, value) in exports {
        suite = suite.export(name, value);
    }
    suite = suite.settings(settings.clone());

    for name in args.checks_for(subject, &args.only) {
        suite = suite.only(name);
    }
    for name in args.checks_for(subject, &args.skip) {
        suite = suite.skip(name);
    }
    if let Some(file) = files.skips() {
        suite = suite.skips_file(file);
    }

    if let Some(seed) = args.seed {
        suite = suite.seed(seed);
    } else if let Some(folder) = args.inputs.clone().or_else(|| files.inputs()) {
        suite = suite.inputs(folder);
    }
    if let Some(file) = files.overrides() {
        suite = suite.overrides(file);
    }
    if !args.json {
        suite = suite.observe(print_check);
    }

    let first_interruption = interrupt::to_clean_up();
    let interruption = async {
        first_interruption.await;
        output::warning("cleaning up; interrupt again to leave resources behind");
    };
    Ok(suite.run_until(interruption).await?)
}

/// Prints one line for a check that has ended. The details of a failure follow in the report.
fn print_check(check: &CheckResult) {
    let name = paint(PLAIN, format_args!("{:<NAME_WIDTH$}", check.to_string()));
    let verdict = match &check.verdict {
        Verdict::Passed if check.has_warned => paint(NOTICE, "passed, with a warning"),
        Verdict::Passed => paint(GOOD, "passed"),
        Verdict::Skipped { reason, .. } => {
            format!("{} {}", paint(NOTICE, "skipped"), paint(FAINT, format_args!("({reason})")))
        }
        _ => paint(BAD, "FAILED"),
    };
    output::line(format_args!("{name} {verdict}"));
}
