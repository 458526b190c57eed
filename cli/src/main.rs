//! `cargo cfn`: create, run, test and package CloudFormation resource types.

mod generate;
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
            Self::Test(args) => test::run(args).await,
            Self::Invoke(args) => until_interrupted(invoke::run(args)).await,
            Self::Serve(args) => until_interrupted(serve::run(args)).await,
            Self::Stack(args) => until_interrupted(stack::run(args)).await,
        }
    }
}

/// Resolves at Ctrl-C, or at the signal with which scripts and CI end a process.
async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => return,
            _ = tokio::signal::ctrl_c() => return,
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}

/// Dropping the work ends the handlers' processes, which the signal itself does not reach.
async fn until_interrupted(work: impl Future<Output = anyhow::Result<bool>>) -> anyhow::Result<bool> {
    tokio::select! {
        outcome = work => outcome,
        () = interruption() => anyhow::bail!("interrupted"),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // Cargo passes the subcommand's name first; run directly, there is none.
    let args = std::env::args_os().enumerate().filter(|(index, arg)| *index != 1 || arg != "cfn");
    match Cli::parse_from(args.map(|(_, arg)| arg)).command.run().await {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            output::error(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
