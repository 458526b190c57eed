//! `cargo cfn stack`.

mod print;

use std::path::PathBuf;

use anyhow::{Context, Result};
use cfn_stack::{Deployment, DriftStatus, Engine, Error, OnFailure, Stack, Store};
use serde_json::json;

use crate::output;
use crate::subject::{HandlerArgs, RequestArgs};

const STATE_FOLDER: &str = ".cfn";

/// Deploy, diff, import and debug a template of your own types, without AWS
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print the result in the shape of CloudFormation's API, and progress to standard error
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create or update a stack
    Deploy(DeployArgs),
    /// List the stacks of the current folder, deleted ones too
    List,
    /// Show a stack's status, parameters and outputs
    Describe(Named),
    /// Show a stack's events
    Events(Named),
    /// Show a stack's resources
    Resources {
        #[command(flatten)]
        named: Named,
        /// Show only this resource
        #[arg(long, value_name = "ID")]
        logical_id: Option<String>,
    },
    /// Compare a stack's resources with what READ returns
    Drift {
        #[command(flatten)]
        named: Named,
        #[command(flatten)]
        handlers: Handlers,
    },
    /// Delete a stack and its resources
    Delete {
        #[command(flatten)]
        named: Named,
        /// Leave this resource in being, such as one that cannot be deleted; Nested/ID in a nested stack
        #[arg(long, value_name = "ID")]
        retain: Vec<String>,
        #[command(flatten)]
        handlers: Handlers,
    },
}

#[derive(clap::Args)]
struct Named {
    /// The stack's name, or its id, which also finds a deleted stack
    #[arg(value_name = "NAME_OR_ID")]
    stack: String,
}

#[derive(clap::Args)]
struct DeployArgs {
    /// The stack's name
    name: String,
    /// The template, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    template: PathBuf,
    /// Set a parameter; one that was set before keeps its value
    #[arg(long, value_name = "K=V")]
    parameter: Vec<String>,
    /// Set the stack's tags; without any, they stay as they are
    #[arg(long, value_name = "K=V")]
    tag: Vec<String>,
    /// Remove all of the stack's tags
    #[arg(long, conflicts_with = "tag")]
    clear_tags: bool,
    /// Stand in for a resource of another type: ID=VALUE for Ref, ID.Attr=VALUE for Fn::GetAtt
    #[arg(long, value_name = "ID[.Attr]=VALUE")]
    mock: Vec<String>,
    /// Check the template and show the changes, without making them
    #[arg(long)]
    dry_run: bool,
    /// Adopt each new resource whose identifier is in the template, if it exists
    #[arg(long)]
    import_existing: bool,
    /// What to do after a failure
    #[arg(long, value_name = "ACTION", default_value = "rollback")]
    on_failure: FailureAction,
    #[command(flatten)]
    handlers: Handlers,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailureAction {
    /// Undo the deployment
    Rollback,
    /// Delete a new stack; roll back an update
    Delete,
    /// Leave everything, for the next deployment to go on from
    Keep,
}

#[derive(clap::Args)]
struct Handlers {
    #[command(flatten)]
    handler: HandlerArgs,
    #[command(flatten)]
    request: RequestArgs,
}

impl Handlers {
    /// A stack of mocks, or one that is rolled back, needs no handler and so no project.
    fn engine(&self, store: Store, json: bool) -> Result<Engine> {
        let types = match self.handler.project() {
            Ok(_) => self.request.resource_types(&self.handler)?,
            Err(error) => {
                output::warning(format_args!("no handlers, since there is no --type and {error:#}"));
                Vec::new()
            }
        };
        let mut names = std::collections::HashSet::new();
        for name in types.iter().map(|kind| &kind.schema().type_name) {
            anyhow::ensure!(names.insert(name), "--type is given twice for {name}");
        }
        let engine = Engine::new(store, types, self.request.settings()?);
        Ok(engine.on_progress(move |progress| print::progress(progress, json)))
    }
}

/// Not left to clap, whose error would quote a value that may be NoEcho.
fn pairs<'a>(flag: &str, arguments: &'a [String]) -> Result<Vec<(&'a str, &'a str)>> {
    let split = |(number, text): (usize, &'a String)| {
        let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
        pair.with_context(|| format!("{flag} number {number} is not of the form KEY=VALUE"))
    };
    (1..).zip(arguments).map(split).collect()
}

impl DeployArgs {
    fn deployment(&self) -> Result<Deployment> {
        let on_failure = match self.on_failure {
            FailureAction::Rollback => OnFailure::Rollback,
            FailureAction::Delete => OnFailure::Delete,
            FailureAction::Keep => OnFailure::Keep,
        };
        let mut deployment = Deployment::new(&self.name, &self.template)
            .import_existing(self.import_existing)
            .on_failure(on_failure);
        for (key, value) in pairs("--parameter", &self.parameter)? {
            deployment = deployment.parameter(key, value);
        }
        for (target, value) in pairs("--mock", &self.mock)? {
            deployment = deployment.mock(target, value);
        }
        if self.clear_tags || !self.tag.is_empty() {
            deployment = deployment.tags(pairs("--tag", &self.tag)?);
        }
        Ok(deployment)
    }
}

pub async fn run(Args { command, json }: Args) -> Result<bool> {
    let store = Store::new(STATE_FOLDER);
    let show = |shape: serde_json::Value, lines: Vec<String>| {
        if json { output::json(&shape) } else { lines.into_iter().for_each(output::line) }
    };
    let show_stack = |stack: Stack| show(json!({ "Stacks": [stack] }), print::stack(&stack));
    let conclude = |outcome: Result<Stack, Error>| {
        if let (Err(Error::Failed { stack_id, .. }), true) = (&outcome, json) {
            show_stack(store.describe(stack_id)?);
        }
        outcome.map(show_stack)
    };
    match command {
        Command::Deploy(args) => {
            let deployment = args.deployment()?;
            let engine = args.handlers.engine(store.clone(), json)?;
            if args.dry_run {
                let plan = engine.plan(&deployment).await?;
                show(json!(plan), print::plan(&plan));
            } else {
                conclude(engine.deploy(&deployment).await)?;
            }
        }
        Command::List => {
            let stacks = store.list()?;
            store.unreadable()?.iter().for_each(output::warning);
            show(json!({ "StackSummaries": stacks }), print::summaries(&stacks));
        }
        Command::Describe(named) => show_stack(store.describe(&named.stack)?),
        Command::Events(named) => {
            let events = store.events(&named.stack)?;
            show(json!({ "StackEvents": events }), print::events(&events));
        }
        Command::Resources { named, logical_id: Some(id) } => {
            let resource = store.resource(&named.stack, &id)?;
            show(json!({ "StackResourceDetail": resource }), print::resource(&resource));
        }
        Command::Resources { named, logical_id: None } => {
            let resources = store.resources(&named.stack)?;
            let summaries: Vec<_> = resources.iter().map(|resource| resource.summary()).collect();
            show(json!({ "StackResourceSummaries": summaries }), print::resources(&resources));
        }
        Command::Drift { named, handlers } => {
            // A wrong name should not have to wait for a build.
            let stack = store.describe(&named.stack)?;
            let drifts = handlers.engine(store.clone(), json)?.drift(&named.stack).await?;
            show(json!({ "StackResourceDrifts": drifts }), print::drifts(&stack, &drifts));
            if let Some(unread) =
                drifts.iter().find(|drift| drift.stack_resource_drift_status == DriftStatus::Unknown)
            {
                let reason = unread.drift_status_reason.as_deref().unwrap_or_default();
                anyhow::bail!("{} could not be read: {reason}", unread.logical_resource_id);
            }
        }
        Command::Delete { named, retain, handlers } => {
            store.describe(&named.stack)?;
            let retain: Vec<_> = retain.iter().map(String::as_str).collect();
            conclude(handlers.engine(store.clone(), json)?.delete(&named.stack, &retain).await)?;
        }
    }
    Ok(true)
}
