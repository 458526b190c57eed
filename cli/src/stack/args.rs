//! The command line of `cargo cfn stack`, and the [`Deployment`] that it describes.
//!
//! No error here quotes the value of a `KEY=VALUE` flag, since that may be a NoEcho parameter.

use std::path::PathBuf;

use anyhow::Result;
use cfn_stack::{Deployment, OnFailure};

use super::custom::CustomArgs;
use crate::flags::pairs;
use crate::requests::RequestArgs;
use crate::subject::HandlerArgs;

/// Deploy, diff, import and debug a template of your own types, without AWS
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result in the shape of CloudFormation's API, and progress to standard error
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(clap::Subcommand)]
pub enum Command {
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
        manner: Manner,
        #[command(flatten)]
        handlers: Handlers,
    },
}

#[derive(clap::Args)]
pub struct Named {
    /// The stack's name, or its id, which also finds a deleted stack
    #[arg(value_name = "NAME_OR_ID")]
    pub stack: String,
}

#[derive(clap::Args)]
pub struct DeployArgs {
    /// The stack's name
    pub name: String,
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
    ///
    /// Where the template needs a list, VALUE is a JSON array or has commas between its items. ID.Attr[]=VALUE is
    /// a list wherever it is used.
    #[arg(long, value_name = "ID[.Attr]=VALUE")]
    mock: Vec<String>,
    /// Stand in for every resource without a handler, and invent each value that is not given
    ///
    /// The stack remembers this, and its mocks, until --mock-others=false.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    pub mock_others: Option<bool>,
    /// Give Fn::ImportValue a value, in place of a local stack's export; STACK.OUTPUT for Fn::GetStackOutput
    #[arg(long, value_name = "NAME=VALUE")]
    export: Vec<String>,
    /// Check the template, ask the hooks and show the changes, without making them
    #[arg(long)]
    pub dry_run: bool,
    /// Adopt each new resource whose identifier is in the template, if it exists
    #[arg(long)]
    import_existing: bool,
    /// What to do after a failure
    #[arg(long, value_name = "ACTION", default_value = "rollback")]
    on_failure: FailureAction,
    #[command(flatten)]
    pub manner: Manner,
    #[command(flatten)]
    pub handlers: Handlers,
}

/// How `deploy` and `delete` go about their work.
#[derive(clap::Args)]
pub struct Manner {
    /// Fail on what CloudFormation would refuse, on what could lose a resource there, and on a hook that only warns
    #[arg(long)]
    pub strict: bool,
    /// Work on up to this many independent resources at a time, each with a process of its own
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u8).range(1..=100))]
    pub jobs: u8,
    /// Show the whole log of every call, and not only its warnings
    #[arg(long)]
    pub logs: bool,
}

impl Default for Manner {
    fn default() -> Self {
        Self { strict: false, jobs: 1, logs: false }
    }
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
pub struct Handlers {
    #[command(flatten)]
    pub handler: HandlerArgs,
    #[command(flatten)]
    pub custom: CustomArgs,
    #[command(flatten)]
    pub request: RequestArgs,
}

impl DeployArgs {
    /// The deployment that the flags describe.
    pub fn deployment(&self) -> Result<Deployment> {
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
        if let Some(mock_others) = self.mock_others {
            deployment = deployment.mock_others(mock_others);
        }
        for (name, value) in pairs("--export", &self.export)? {
            deployment = deployment.export(name, value);
        }
        // A deployment that sets no tags keeps those of the stack, and one that sets an empty list removes them.
        if self.clear_tags || !self.tag.is_empty() {
            deployment = deployment.tags(pairs("--tag", &self.tag)?);
        }
        Ok(deployment)
    }
}
