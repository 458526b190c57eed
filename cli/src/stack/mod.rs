//! `cargo cfn stack`: runs each subcommand on the engine or the store of `cfn-stack`, and shows the result.
//!
//! State is kept in `.cfn` under the current folder. With `--json`, standard output gets one document in
//! the shape of CloudFormation's API and nothing else.

mod args;
mod custom;
mod handlers;
mod print;
mod remarks;
mod table;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};
use cfn_stack::{DriftStatus, Engine, Error, Stack, Store};
use serde_json::{Value, json};

use crate::output::{self, Format, Stream};
pub use args::Args;
use args::{Command, DeployArgs, Handlers, Manner};
use handlers::Needs;
use remarks::Remarks;

pub const STATE_FOLDER: &str = ".cfn";

pub async fn run(args: Args) -> Result<ExitCode> {
    let stacks = Stacks {
        store: Store::new(STATE_FOLDER),
        format: Format::from_json_flag(args.json),
        remarks: Arc::default(),
    };
    match args.command {
        Command::Deploy(args) => stacks.deploy(args).await?,
        Command::List => stacks.list()?,
        Command::Describe(named) => stacks.describe(&named.stack)?,
        Command::Events(named) => stacks.events(&named.stack)?,
        Command::Resources { named, logical_id: Some(id) } => stacks.resource(&named.stack, &id)?,
        Command::Resources { named, logical_id: None } => stacks.resources(&named.stack)?,
        Command::Drift { named, handlers } => stacks.drift(&named.stack, handlers).await?,
        Command::Delete { named, retain, manner, handlers } => {
            stacks.delete(&named.stack, &retain, &manner, handlers).await?
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The stacks of the current folder, with a method for each subcommand. A `name` may also be a stack's id.
struct Stacks {
    store: Store,
    format: Format,
    remarks: Arc<Remarks>,
}

impl Stacks {
    async fn deploy(&self, args: DeployArgs) -> Result<()> {
        let deployment = args.deployment()?;
        // Whatever is wrong with the stack's name or state, the engine reports it.
        let has_mocked_others = || self.store.describe(&args.name).is_ok_and(|stack| stack.mocks_others);
        let mocks_others = args.mock_others.unwrap_or_else(has_mocked_others);
        let engine = self.engine(args.handlers, &args.manner, Needs { mocks_others, asks_hooks: true })?;
        if args.dry_run {
            let plan = engine.plan(&deployment).await.inspect_err(|error| self.show_refusal(error))?;
            self.show(self.remarks.added_to(json!(plan)), print::plan(&plan));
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
        let stack = self.store.describe(name)?;
        self.show(json!({ "Stacks": [stack] }), print::stack(&stack));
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
    async fn drift(&self, name: &str, handlers: Handlers) -> Result<()> {
        // The stack is looked up first, so that a wrong name is reported without waiting for a build.
        let stack = self.store.describe(name)?;
        let needs = Needs { mocks_others: stack.mocks_others, asks_hooks: false };
        let engine = self.engine(handlers, &Manner::default(), needs)?;
        let drifts = engine.drift(name).await?;
        self.show(json!({ "StackResourceDrifts": drifts }), print::drifts(&stack, &drifts));

        let unread = drifts.iter().find(|drift| drift.stack_resource_drift_status == DriftStatus::Unknown);
        if let Some(unread) = unread {
            let reason = unread.drift_status_reason.as_deref().unwrap_or_default();
            bail!("{} could not be read: {reason}", unread.logical_resource_id);
        }
        Ok(())
    }

    async fn delete(&self, name: &str, retain: &[String], manner: &Manner, handlers: Handlers) -> Result<()> {
        // The stack is looked up first, so that a wrong name is reported without waiting for a build.
        let stack = self.store.describe(name)?;

        let retain: Vec<_> = retain.iter().map(String::as_str).collect();
        let needs = Needs { mocks_others: stack.mocks_others, asks_hooks: true };
        let engine = self.engine(handlers, manner, needs)?;
        self.conclude(engine.delete(name, &retain).await)
    }

    /// An engine that prints its progress. Without `--type`, this builds the projects.
    fn engine(&self, handlers: Handlers, manner: &Manner, needs: Needs) -> Result<Engine> {
        let engine = handlers::engine(self.store.clone(), handlers, manner, needs)?;
        let stream = self.format.progress();
        let remarks = self.remarks.clone();
        Ok(engine.on_progress(move |progress| {
            remarks.keep(progress);
            print::progress(progress, stream);
        }))
    }

    /// Shows how a deployment or a deletion ended. With `--json`, a stack that has failed is described too.
    fn conclude(&self, outcome: Result<Stack, Error>) -> Result<()> {
        if self.format == Format::Json
            && let Err(Error::Failed { stack_id, .. } | Error::Hazardous { stack_id, .. }) = &outcome
        {
            self.show_outcome(&self.store.describe(stack_id)?);
        }
        self.show_outcome(&outcome.inspect_err(|error| self.show_refusal(error))?);
        Ok(())
    }

    /// With `--json`, a program gets the findings of the hooks that have refused a plan or a change set.
    fn show_refusal(&self, error: &Error) {
        if let Error::Refused(_) = error {
            self.show(self.remarks.added_to(json!({})), Vec::new());
        }
    }

    fn show_outcome(&self, stack: &Stack) {
        self.show(self.remarks.added_to(json!({ "Stacks": [stack] })), print::stack(stack));
    }

    /// Prints a result in whichever of its two forms the user has asked for.
    fn show(&self, api_shape: Value, lines: Vec<String>) {
        match self.format {
            Format::Json => output::json(&api_shape),
            Format::Text => Stream::Stdout.lines(lines),
        }
    }
}
