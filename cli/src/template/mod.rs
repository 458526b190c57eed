//! `cargo cfn template`: prints a template that deploys the handler.
//!
//! All printing is in this file. [`custom`] puts the text together: [`role`] has the permissions,
//! [`properties`] a sample of the resource and [`outputs`] its attributes. [`yaml`] keeps text as text.

mod custom;
mod outputs;
mod properties;
mod role;
mod yaml;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cfn_schema::Provider;

use crate::{output, project};

/// Print a template that deploys the handler
#[derive(clap::Args)]
pub struct Args {
    /// A schema [default: the current project's]
    schema: Option<PathBuf>,
    /// Deploy it as the function behind a Custom:: resource, with a role and one use of it
    #[arg(long)]
    custom: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    ensure!(
        args.custom,
        "there is a template only for a Custom:: resource: add --custom. To register the type, use `cfn submit`"
    );
    let provider = Provider::load(project::chosen_schema(args.schema)?)?;
    let template = custom::template(&provider)?;

    for warning in &template.warnings {
        output::warning(warning);
    }
    // This needs no `output::paint`, since the template is printable ASCII.
    output::note_write(std::io::stdout().write_all(template.text.as_bytes()));
    Ok(ExitCode::SUCCESS)
}
