//! `cargo cfn template`: prints a template that deploys the handler.
//!
//! All printing is in this file. [`registry`], [`custom`] and [`lambda_hook`] each put the text of one route
//! together, with the permissions from [`role`] and the activation of a [`hook`].
//! For a custom resource, [`properties`] has a sample and [`outputs`] its attributes.
//! [`yaml`] keeps text as text.

mod custom;
mod hook;
mod lambda_hook;
mod outputs;
mod properties;
mod registry;
mod role;
mod yaml;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use cfn_schema::Extension;

use crate::output;
use crate::project::package_name;
use crate::workspace::{Selection, wrong_kind};
use registry::{Registered, Upload};

/// Print a template that registers the type, or deploys it as a custom resource or a Lambda hook
#[derive(clap::Args)]
pub struct Args {
    /// A schema [default: the current project's]
    #[arg(conflicts_with_all = Selection::FLAGS)]
    schema: Option<PathBuf>,
    /// Deploy it as the function behind a Custom:: resource, with a role and one use of it
    #[arg(long)]
    custom: bool,
    /// Deploy a hook as a Lambda hook, with its function and its roles
    #[arg(long, conflicts_with = "custom")]
    lambda: bool,
    /// Take the packages from a folder in S3 that a parameter names, as the AWS CLI and StackSets need
    #[arg(long, conflicts_with_all = ["custom", "lambda"])]
    from_s3: bool,
    #[command(flatten)]
    selection: Selection,
}

struct Template {
    text: String,
    /// What the user must see to before the template works as the schema means it.
    warnings: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let flag = if args.lambda { "--lambda" } else { "--custom" };
    let projects = match args.schema {
        Some(_) => Vec::new(),
        None if args.custom || args.lambda => args.selection.projects_for(flag, args.lambda)?,
        None => args.selection.projects()?,
    };
    let mut types = Vec::new();
    if let Some(schema) = &args.schema {
        types.push(load(schema, Path::new(""))?);
    }
    for project in &projects {
        // The template of a single project is kept in its folder, and that of a workspace in the current one.
        let folder = if args.selection.is_given() { &project.root } else { Path::new("") };
        types.push(load(&project.schema_path(), folder)?);
    }

    let template = match &types[..] {
        [only] if args.custom || args.lambda => match only.schema.hook() {
            None if args.custom => custom::template(only.schema.provider()),
            Some(hook) if args.lambda => lambda_hook::template(hook)?,
            _ => return Err(wrong_kind(flag, only.type_name())),
        },
        _ if args.lambda => bail!("a Lambda hook's template is for one hook: choose it with -p"),
        _ if args.custom => bail!("a custom resource's template is for one type: choose it with -p"),
        _ => {
            let upload = if args.from_s3 { Upload::ByHand } else { Upload::BySam };
            registry::template(&types, upload, &args.selection.flags(&projects))
        }
    };

    for warning in &template.warnings {
        output::warning(warning);
    }
    // This needs no `output::paint`, since the template is printable ASCII.
    output::note_write(std::io::stdout().write_all(template.text.as_bytes()));
    Ok(ExitCode::SUCCESS)
}

/// The type of a schema, whose package will be in `folder`.
fn load(schema: &Path, folder: &Path) -> Result<Registered> {
    let extension = Extension::load(schema)?;
    let type_name = &extension.provider().schema().type_name;
    // The name goes into comments and commands unescaped, so it must hold nothing else.
    ensure!(
        cfn_schema::is_type_name(type_name),
        "{}: /typeName is not Organization::Service::Resource, each part 2 to 64 letters or digits",
        schema.display()
    );
    let package = folder.join(package_name(type_name)).to_string_lossy().into_owned();
    Ok(Registered { schema: extension, package })
}
