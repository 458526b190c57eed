//! `cargo cfn generate`: prints the models of a schema.
//!
//! The text is the same that `build.rs` generates, and no file is written.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::{output, project};

/// Print the models that the build generates
#[derive(clap::Args)]
pub struct Args {
    /// A schema [default: the current project's]
    schema: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let schema = project::chosen_schema(args.schema)?;
    let source = cfn_codegen::generate(schema)?;

    // This needs no `output::paint`, since the generator has escaped all that a terminal could act on.
    output::note_write(std::io::stdout().write_all(source.as_bytes()));
    Ok(ExitCode::SUCCESS)
}
