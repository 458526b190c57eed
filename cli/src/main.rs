//! `cargo cfn`: create, run, test and package CloudFormation resource types and hooks.
//!
//! Each command is a module with its `Args` and a `run` function. This file picks one and sets the exit
//! status: 0 for success, 1 for a failure and 2 for a wrong command line.
//!
//! The doc comments on the types that derive clap's traits are the text of `--help`.

mod call;
mod cargo;
mod compat;
mod configuration;
mod docs;
mod findings;
mod flags;
mod generate;
mod interrupt;
mod invoke;
mod new;
mod other_language;
mod output;
mod package;
mod project;
mod reading;
mod requests;
mod serve;
mod stack;
mod subject;
mod targets;
mod template;
mod test;
mod validate;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use interrupt::unless_interrupted;

/// Create, run, test and package CloudFormation resource types and hooks.
#[derive(Parser)]
#[command(name = "cargo-cfn", bin_name = "cargo cfn", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    New(new::Args),
    Validate(validate::Args),
    Generate(generate::Args),
    Invoke(invoke::Args),
    Serve(serve::Args),
    Test(test::Args),
    Stack(stack::Args),
    Package(package::Args),
    Template(template::Args),
    Compat(compat::Args),
    Docs(docs::Args),
    Targets(targets::Args),
}

impl Command {
    /// A command that has explained its own failure, as `test` does, returns `Ok(ExitCode::FAILURE)`.
    /// An `Err` has not been printed yet.
    async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::New(args) => new::run(&args),
            Self::Validate(args) => validate::run(args),
            Self::Generate(args) => generate::run(args),
            Self::Package(args) => package::run(args),
            Self::Template(args) => template::run(args),
            Self::Compat(args) => compat::run(args),
            Self::Docs(args) => docs::run(args),
            Self::Targets(args) => targets::run(args),
            Self::Test(args) => unless_interrupted(test::run(args)).await,
            Self::Invoke(args) => unless_interrupted(invoke::run(args)).await,
            Self::Serve(args) => unless_interrupted(serve::run(args)).await,
            Self::Stack(args) => unless_interrupted(stack::run(args)).await,
        }
    }
}

/// The command line, without the `cfn` that cargo passes first. Run directly, the program gets no such word.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == "cfn") {
        arguments.remove(1);
    }
    arguments
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = match Cli::try_parse_from(arguments()) {
        Ok(cli) => cli.command.run().await,
        Err(misuse) if misuse.use_stderr() => misuse.exit(),
        // clap returns the text of `--help` and `--version` as an error too.
        Err(help) => {
            output::note_write(help.print());
            Ok(ExitCode::SUCCESS)
        }
    };

    if let Err(error) = &outcome {
        output::error(format_args!("{error:#}"));
    }
    if let Some(error) = output::write_failure() {
        output::error(format_args!("cannot write to standard output: {error}"));
        return ExitCode::FAILURE;
    }
    outcome.unwrap_or(ExitCode::FAILURE)
}
