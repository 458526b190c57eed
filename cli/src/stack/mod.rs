//! `cargo cfn stack`: runs each subcommand on the engine or the store of `cfn-stack`, and shows the result.
//!
//! State is kept in `.cfn` under the current folder. With `--json`, standard output gets one document in
//! the shape of CloudFormation's API and nothing else.

mod args;
mod custom;
mod print;
mod table;

use std::collections::HashSet;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use cfn_local::{ResourceType, Settings};
use cfn_stack::{DriftStatus, Engine, Error, Stack, Store};
use serde_json::{Value, json};

use crate::output::{self, Format, Stream};
pub use args::Args;
use args::{Command, DeployArgs, Handlers};

pub const STATE_FOLDER: &str = ".cfn";

pub async fn run(args: Args) -> Result<ExitCode> {
    let stacks = Stacks { store: Store::new(STATE_FOLDER), format: Format::from_json_flag(args.json) };
    match args.command {
        Command::Deploy(args) => stacks.deploy(&args).await?,
        Command::List => stacks.list()?,
        Command::Describe(named) => stacks.describe(&named.stack)?,
        Command::Events(named) => stacks.events(&named.stack)?,
        Command::Resources { named, logical_id: Some(id) } => stacks.resource(&named.stack, &id)?,
        Command::Resources { named, logical_id: None } => stacks.resources(&named.stack)?,
        Command::Drift { named, handlers } => stacks.drift(&named.stack, &handlers).await?,
        Command::Delete { named, retain, handlers } => {
            stacks.delete(&named.stack, &retain, &handlers).await?
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The stacks of the current folder, with a method for each subcommand. A `name` may also be a stack's id.
struct Stacks {
    store: Store,
    format: Format,
}

impl Stacks {
    async fn deploy(&self, args: &DeployArgs) -> Result<()> {
        let deployment = args.deployment()?;
        let engine = self.engine(&args.handlers)?;
        if args.dry_run {
            let plan = engine.plan(&deployment).await?;
            self.show(json!(plan), print::plan(&plan));
            return Ok(());
        }
        self.conclude(engine.deploy(&deployment).await)
    }

    fn list(&self) -> Result<()> {
        let stacks = self.store.list()?;
        for problem in self.store.unreadable()? {
            output::warning(problem);
        }
        self.show(json!({ "StackSummaries": stacks }), print::summaries(&stacks));
        Ok(())
    }

    fn describe(&self, name: &str) -> Result<()> {
        self.show_stack(&self.store.describe(name)?);
        Ok(())
    }

    fn events(&self, name: &str) -> Result<()> {
        let events = self.store.events(name)?;
        self.show(json!({ "StackEvents": events }), print::events(&events));
        Ok(())
    }

    fn resource(&self, name: &str, logical_id: &str) -> Result<()> {
        let resource = self.store.resource(name, logical_id)?;
        self.show(json!({ "StackResourceDetail": resource }), print::resource(&resource));
        Ok(())
    }

    fn resources(&self, name: &str) -> Result<()> {
        let resources = self.store.resources(name)?;
        let summaries: Vec<_> = resources.iter().map(|resource| resource.summary()).collect();
        self.show(json!({ "StackResourceSummaries": summaries }), print::resources(&resources));
        Ok(())
    }

    /// Drift is a result and no failure. The command fails only if a resource could not be read.
    async fn drift(&self, name: &str, handlers: &Handlers) -> Result<()> {
        // The stack is looked up first, so that a wrong name is reported without waiting for a build.
        let stack = self.store.describe(name)?;
        let drifts = self.engine(handlers)?.drift(name).await?;
        self.show(json!({ "StackResourceDrifts": drifts }), print::drifts(&stack, &drifts));

        let unread = drifts.iter().find(|drift| drift.stack_resource_drift_status == DriftStatus::Unknown);
        if let Some(unread) = unread {
            let reason = unread.drift_status_reason.as_deref().unwrap_or_default();
            bail!("{} could not be read: {reason}", unread.logical_resource_id);
        }
        Ok(())
    }

    async fn delete(&self, name: &str, retain: &[String], handlers: &Handlers) -> Result<()> {
        // The stack is looked up first, so that a wrong name is reported without waiting for a build.
        self.store.describe(name)?;

        let retain: Vec<_> = retain.iter().map(String::as_str).collect();
        let engine = self.engine(handlers)?;
        self.conclude(engine.delete(name, &retain).await)
    }

    /// An engine that prints its progress. Without `--type`, this builds the current project.
    fn engine(&self, handlers: &Handlers) -> Result<Engine> {
        let functions = handlers.custom.functions(handlers.handler.timeout)?;
        let settings = handlers.request.settings()?;
        let types = resource_types(handlers, &settings)?;
        let mut engine = Engine::new(self.store.clone(), types, settings);
        for (type_name, function) in functions {
            engine = engine.with_custom(type_name, function);
        }

        let stream = self.format.progress();
        Ok(engine.on_progress(move |progress| print::progress(progress, stream)))
    }

    /// Shows how a deployment or a deletion ended. With `--json`, a stack that has failed is described too.
    fn conclude(&self, outcome: Result<Stack, Error>) -> Result<()> {
        if self.format == Format::Json
            && let Err(Error::Failed { stack_id, .. }) = &outcome
        {
            self.describe(stack_id)?;
        }
        self.show_stack(&outcome?);
        Ok(())
    }

    fn show_stack(&self, stack: &Stack) {
        self.show(json!({ "Stacks": [stack] }), print::stack(stack));
    }

    /// Prints a result in whichever of its two forms the user has asked for.
    fn show(&self, api_shape: Value, lines: Vec<String>) {
        match self.format {
            Format::Json => output::json(&api_shape),
            Format::Text => Stream::Stdout.lines(lines),
        }
    }
}

/// The types that the flags name, each at most once.
fn resource_types(handlers: &Handlers, settings: &Settings) -> Result<Vec<ResourceType>> {
    // A stack of mocks, or one that is rolled back, needs no handler. So a missing project is only a warning.
    if let Err(error) = handlers.handler.project() {
        if handlers.custom.is_empty() {
            output::warning(format_args!("no handlers, since there is no --type and {error:#}"));
        }
        return Ok(Vec::new());
    }

    let types = handlers.request.resource_types(&handlers.handler, settings, !handlers.custom.is_empty())?;
    let mut seen = HashSet::new();
    for resource_type in &types {
        let name = &resource_type.schema().type_name;
        let is_new = seen.insert(name);
        ensure!(is_new, "--type is given twice for {name}");
    }
    Ok(types)
}
