//! `cargo cfn generate`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use crate::project::schema_or_projects;

/// Print the models that the build generates
#[derive(clap::Args)]
pub struct Args {
    /// A schema [default: the current project's]
    schema: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<bool> {
    let source = cfn_codegen::generate(schema_or_projects(args.schema)?)?;
    // The generator has escaped everything that a terminal could act on.
    crate::output::note_write(std::io::stdout().write_all(source.as_bytes()));
    Ok(true)
}
