//! `cargo cfn targets`: copies the schemas of a hook's targets into its project.
//!
//! Nothing is written unless every schema is found and loads.

mod source;

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cfn_schema::{HookSchema, Provider};

use crate::output::{self, GOOD, paint};
use crate::project::{Project, hyphenated};
pub use source::{TargetSchema, fetch};

/// Copy the schemas of a hook's targets into target-schemas/, from AWS's public zip or from a folder
#[derive(clap::Args)]
pub struct Args {
    /// Resource types, or patterns such as AWS::SQS::* [default: those that the hook's schema names in full]
    #[arg(value_name = "TYPE")]
    types: Vec<String>,
    /// A folder or a zip of resource schemas, or a zip's URL [default: AWS's zip for --region, which needs no account]
    #[arg(long, value_name = "DIR_ZIP_OR_URL")]
    from: Option<String>,
    /// The region whose schemas are fetched
    #[arg(long, default_value = "us-east-1", conflicts_with = "from")]
    region: String,
    /// Overwrite the schemas that the project has already
    #[arg(long)]
    replace: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let hook = HookSchema::load(Project::find()?.schema_path())?;
    // A file that no longer loads is a good reason to replace it.
    let present =
        hook.target_schemas().or_else(|error| if args.replace { Ok(Vec::new()) } else { Err(error) })?;
    let mut wanted = args.types;
    if wanted.is_empty() {
        wanted = if args.replace { registry_types(&hook) } else { missing(&hook, &present) };
    }
    if wanted.is_empty() {
        output::line("No schema is missing. Name a type to add its schema, or use --replace.");
        return Ok(ExitCode::SUCCESS);
    }

    let source = match args.from {
        Some(source) => source,
        None => public_zip(&args.region)?,
    };
    let schemas = fetch(&source, &wanted)?;
    let folder = hook.targets_folder();
    for TargetSchema { type_name, text } in schemas {
        let existing = present.iter().find(|other| other.schema().type_name == type_name);
        let usual = folder.with_file_name(file_name(&type_name));
        let path = existing.map_or(&usual, |other| &other.files()[0]);
        if path.symlink_metadata().is_ok() && !args.replace {
            output::warning(format_args!(
                "{} is kept as it is; --replace overwrites a type's schema",
                path.display()
            ));
            continue;
        }
        let written = fs::create_dir_all(&folder).and_then(|()| fs::write(path, text));
        written.with_context(|| format!("{} cannot be written", path.display()))?;
        output::line(paint(GOOD, format_args!("Wrote {}", path.display())));
    }
    Ok(ExitCode::SUCCESS)
}

/// Where a project or a package has the schema of a target.
pub fn file_name(type_name: &str) -> String {
    format!("{}/{}.json", HookSchema::TARGETS_FOLDER, hyphenated(type_name))
}

/// The types that a hook names in full and that can have a schema, which a `Custom::` one cannot.
fn registry_types(hook: &HookSchema) -> Vec<String> {
    hook.named_types().into_iter().filter(|name| cfn_schema::is_type_name(name)).map(String::from).collect()
}

/// Those of them whose schemas are not among `present`, which is what `target-schemas/` has.
pub fn missing(hook: &HookSchema, present: &[Provider]) -> Vec<String> {
    let mut names = registry_types(hook);
    names.retain(|name| !present.iter().any(|target| target.schema().type_name == *name));
    names
}

fn public_zip(region: &str) -> Result<String> {
    // It becomes part of a host's name.
    let is_region = !region.is_empty() && region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    ensure!(is_region, "--region takes a name such as eu-west-1");
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    Ok(format!("https://schema.cloudformation.{region}.{domain}/CloudformationSchema.zip"))
}
