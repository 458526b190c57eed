//! Development commands. Run them as `cargo xtask COMMAND`.

mod bench;
mod corpus;
mod demo;
mod interop;
mod python;
mod shell;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Take examples/instance through create, read, update, list and delete
    Demo,
    Interop(interop::Args),
    Corpus(corpus::Args),
    Bench(bench::Args),
    /// Run ruff on all Python, and mypy on its source
    LintPython,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(),
        Task::Interop(args) => interop::run(&args).await,
        Task::Corpus(args) => corpus::run(&args),
        Task::Bench(args) => bench::run(&args).await,
        Task::LintPython => python::lint(),
    }
}
