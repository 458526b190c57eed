//! `cargo cfn`: create, run, test and package CloudFormation resource types.

mod generate;
mod interrupt;
mod invoke;
mod new;
mod output;
mod package;
mod project;
mod serve;
mod stack;
mod subject;
mod test;
mod validate;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use interrupt::unless_interrupted;

/// Create, run, test and package CloudFormation resource types.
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
}

impl Command {
    /// Returns whether the outcome is good. A bad one has been reported by then.
    async fn run(self) -> anyhow::Result<bool> {
        match self {
            Self::New(args) => new::run(&args),
            Self::Validate(args) => validate::run(args),
            Self::Generate(args) => generate::run(args),
            Self::Package(args) => package::run(args),
            Self::Test(args) => unless_interrupted(test::run(args)).await,
            Self::Invoke(args) => unless_interrupted(invoke::run(args)).await,
            Self::Serve(args) => unless_interrupted(serve::run(args)).await,
            Self::Stack(args) => unless_interrupted(stack::run(args)).await,
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // Cargo passes the subcommand's name first; run directly, there is none.
    let args = std::env::args_os().enumerate().filter(|(index, arg)| *index != 1 || arg != "cfn");
    let outcome = match Cli::try_parse_from(args.map(|(_, arg)| arg)) {
        Ok(cli) => cli.command.run().await,
        Err(misuse) if misuse.use_stderr() => misuse.exit(),
        Err(help) => {
            output::note_write(help.print());
            Ok(true)
        }
    };
    if let Err(error) = &outcome {
        output::error(format_args!("{error:#}"));
    }
    if let Some(error) = output::write_failure() {
        output::error(format_args!("cannot write to standard output: {error}"));
        return ExitCode::FAILURE;
    }
    if matches!(outcome, Ok(true)) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
