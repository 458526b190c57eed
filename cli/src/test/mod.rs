//! `cargo cfn test`: chooses the inputs, runs the contract suite of `cfn-local`, and prints its report.
//!
//! The first Ctrl-C lets the suite delete what it has made. The command fails unless the report has passed.

mod exports;
mod files;
mod junit;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cfn_local::contract::{CheckResult, Report, Suite, Verdict, checks_and_rules};

use crate::interrupt;
use crate::output::{self, BAD, FAINT, GOOD, NOTICE, PLAIN, paint};
use crate::subject::{HandlerArgs, RequestArgs, pairs, single};
use files::UsualFiles;

/// The width of the column of the checks' names.
const NAME_WIDTH: usize = 28;

/// Run the contract suite: all that `cfn test` asserts, and what CloudFormation really does
#[derive(clap::Args)]
pub struct Args {
    /// The folder with inputs_1_create.json and inputs_1_update.json [default: inputs/, beside the schema or here]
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

pub async fn run(args: Args) -> Result<ExitCode> {
    if args.list {
        for (name, rule) in checks_and_rules() {
            output::line(format_args!("{name:<NAME_WIDTH$} {rule}"));
        }
        return Ok(ExitCode::SUCCESS);
    }

    // The file is written first, so that a wrong path shows at once and no report of an earlier run is left.
    if let Some(file) = &args.junit {
        junit::write_error(file, "the run has not ended")?;
    }
    let (type_name, report) = match run_suite(&args).await {
        Ok(ended) => ended,
        Err(error) => {
            if let Some(file) = &args.junit {
                junit::write_error(file, &format!("{error:#}"))?;
            }
            return Err(error);
        }
    };

    if args.json {
        output::json(&report);
    } else {
        output::line(paint(PLAIN, format_args!("\n{report}")));
    }
    if let Some(file) = &args.junit {
        junit::write_report(file, &type_name, &report, args.strict)?;
    }

    let fails_on_warnings = args.strict && !report.warnings.is_empty();
    Ok(if report.passed() && !fails_on_warnings { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns the name of the type with its report.
async fn run_suite(args: &Args) -> Result<(String, Report)> {
    let given_exports = pairs("--export", &args.export)?;
    let settings = args.request.settings()?;
    let resource = single(args.request.resource_types(&args.handler, &settings, false)?)?;
    let files = UsualFiles::of(&args.handler, &resource);

    let mut suite = Suite::new(&resource);
    // A flag comes after the stacks, and so replaces their value.
    for (name, value) in exports::of_local_stacks(&settings) {
        suite = suite.export(name, value);
    }
    for (name, value) in given_exports {
        suite = suite.export(name, value);
    }
    suite = suite.settings(settings);

    for name in &args.only {
        suite = suite.only(name);
    }
    for name in &args.skip {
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
    let report = suite.run_until(interruption).await?;
    Ok((resource.schema().type_name.clone(), report))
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
