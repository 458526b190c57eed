//! `cargo cfn test`: chooses the inputs, runs the contract suite of `cfn-local`, and prints its report.
//!
//! The first Ctrl-C lets the suite delete what it has made. The command fails unless the report has passed.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use cfn_local::ResourceType;
use cfn_local::contract::{CheckResult, Suite, Verdict, checks_and_rules};

use crate::interrupt;
use crate::output::{self, BAD, FAINT, GOOD, NOTICE, PLAIN, paint};
use crate::project::Project;
use crate::subject::{HandlerArgs, RequestArgs, single};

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
    /// Skip a check; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    skip: Vec<String>,
    /// List the checks instead of running them
    #[arg(long, conflicts_with = "json")]
    list: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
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

    let settings = args.request.settings()?;
    let resource = single(args.request.resource_types(&args.handler)?)?;

    let mut suite = Suite::new(&resource).settings(settings);
    for name in args.skip {
        suite = suite.skip(name);
    }
    if let Some(seed) = args.seed {
        suite = suite.seed(seed);
    } else if let Some(folder) = args.inputs.or_else(|| usual_inputs(&args.handler, &resource)) {
        suite = suite.inputs(folder);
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

    if args.json {
        output::json(&report);
    } else {
        output::line(paint(PLAIN, format_args!("\n{report}")));
    }
    Ok(if report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints one line for a check that has ended. The details of a failure follow in the report.
fn print_check(check: &CheckResult) {
    let name = paint(PLAIN, format_args!("{:<NAME_WIDTH$}", check.to_string()));
    let verdict = match &check.verdict {
        Verdict::Passed => paint(GOOD, "passed"),
        Verdict::Skipped { reason, .. } => {
            format!("{} {}", paint(NOTICE, "skipped"), paint(FAINT, format_args!("({reason})")))
        }
        _ => paint(BAD, "FAILED"),
    };
    output::line(format_args!("{name} {verdict}"));
}

/// The folder of inputs beside the schema, or else in the current folder. An empty one does not count.
fn usual_inputs(handler: &HandlerArgs, resource: &ResourceType) -> Option<PathBuf> {
    let forbidden = inputs_of_another_type(handler, resource);
    let beside_schema = resource.provider().files()[0].with_file_name("inputs");

    let candidates = [beside_schema, PathBuf::from("inputs")];
    candidates.into_iter().find(|folder| has_entries(folder) && folder.canonicalize().ok() != forbidden)
}

/// The current project's inputs, if `resource` is not of its type. They may hold secrets, so that handler
/// must not get them.
fn inputs_of_another_type(handler: &HandlerArgs, resource: &ResourceType) -> Option<PathBuf> {
    let project = Project::find().ok()?;
    if handler.is_type_of(&project, resource.provider()) {
        return None;
    }
    project.root.join("inputs").canonicalize().ok()
}

fn has_entries(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}
