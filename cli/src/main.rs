//! `cargo cfn`: create, run, test and package CloudFormation resource types.

mod invoke;
mod output;
mod project;
mod serve;
mod subject;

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
    Invoke(invoke::Args),
    Serve(serve::Args),
}

impl Command {
    /// Returns whether the outcome is good. A bad one has been reported by then.
    async fn run(self) -> anyhow::Result<bool> {
        match self {
            Self::Invoke(args) => until_interrupted(invoke::run(args)).await,
            Self::Serve(args) => until_interrupted(serve::run(args)).await,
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
