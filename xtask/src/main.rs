//! Development commands. Run them as `cargo xtask COMMAND`.

mod corpus;
mod shell;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Corpus(corpus::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Corpus(args) => corpus::run(&args),
    }
}
