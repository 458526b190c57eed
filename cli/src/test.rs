//! `cargo cfn test`.

use std::path::PathBuf;

use anyhow::Result;
use cfn_local::ResourceType;
use cfn_local::contract::{CheckResult, Suite, Verdict, checks_and_rules};

use crate::output::{self, BAD, FAINT, GOOD, NOTICE, PLAIN, paint};
use crate::project::Project;
use crate::subject::{HandlerArgs, RequestArgs, single};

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

fn print_result(check: &CheckResult) {
    let verdict = match &check.verdict {
        Verdict::Passed => paint(GOOD, "passed"),
        Verdict::Skipped { reason, .. } => {
            format!("{} {}", paint(NOTICE, "skipped"), paint(FAINT, format_args!("({reason})")))
        }
        _ => paint(BAD, "FAILED"),
    };
    output::line(format_args!("{} {verdict}", paint(PLAIN, format_args!("{:<28}", check.to_string()))));
}

/// The folder of inputs beside the schema, or else in the current folder.
fn usual_inputs(handler: &HandlerArgs, resource: &ResourceType) -> Option<PathBuf> {
    let other_project =
        Project::find().ok().filter(|project| !handler.is_type_of(project, resource.provider()));
    let foreign = other_project.and_then(|project| project.root.join("inputs").canonicalize().ok());
    let has_files = |folder: &PathBuf| folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    let usual = [resource.provider().files()[0].with_file_name("inputs"), "inputs".into()];
    usual.into_iter().find(|folder| has_files(folder) && folder.canonicalize().ok() != foreign)
}

pub async fn run(args: Args) -> Result<bool> {
    if args.list {
        checks_and_rules().for_each(|(name, rule)| output::line(format_args!("{name:<28} {rule}")));
        return Ok(true);
    }
    let settings = args.request.settings()?;
    let resource = single(args.request.resource_types(&args.handler)?)?;
    let mut suite = args.skip.into_iter().fold(Suite::new(&resource).settings(settings), Suite::skip);
    if let Some(seed) = args.seed {
        suite = suite.seed(seed);
    } else if let Some(folder) = args.inputs.or_else(|| usual_inputs(&args.handler, &resource)) {
        suite = suite.inputs(folder);
    }
    if !args.json {
        suite = suite.observe(print_result);
    }

    let first_interruption = crate::interrupt::to_clean_up();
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
    Ok(report.passed())
}
