//! `cargo cfn docs`: writes a type's reference in Markdown.
//!
//! [`outliner`] turns the schema into an [`outline`], with [`choices`], [`facts`] and [`updates`]. [`page`]
//! and [`syntax`] print that, [`text`] keeps the schema's words from acting as Markdown, and [`mod@file`]
//! writes the result.

mod choices;
mod facts;
mod file;
mod outline;
mod outliner;
mod page;
mod syntax;
mod text;
mod updates;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cfn_schema::{Extension, is_type_name};

use crate::output::{self, GOOD, paint};
use crate::project::hyphenated;
use crate::workspace::Selection;
use file::Destination;

const DEFAULT_FOLDER: &str = "docs";

/// Write a type's reference in Markdown
#[derive(clap::Args)]
pub struct Args {
    /// A schema [default: the current project's]
    #[arg(conflicts_with_all = Selection::FLAGS)]
    schema: Option<PathBuf>,
    /// The folder for README.md, or with --workspace or -p for a folder per type [default: docs]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let schemas = match &args.schema {
        Some(schema) => vec![schema.clone()],
        None => args.selection.projects()?.iter().map(|project| project.schema_path()).collect(),
    };

    // Every page is made and checked first, so that a refusal leaves all files as they were.
    let mut pages = Vec::new();
    for schema in &schemas {
        let extension = Extension::load(schema)?;
        let provider = extension.provider();
        let type_name = &provider.schema().type_name;
        let destination = match &args.output {
            None => Destination::in_own_folder(schema.with_file_name(DEFAULT_FOLDER))?,
            Some(folder) if args.selection.is_given() => {
                ensure!(is_type_name(type_name), "{} has an illegal `typeName`", schema.display());
                Destination::in_own_folder(folder.join(hyphenated(type_name)))?
            }
            Some(folder) => Destination::in_folder(folder.clone())?,
        };
        let outline =
            outliner::outline(provider).with_context(|| format!("cannot document {}", schema.display()))?;
        pages.push((destination, page::print(&outline, extension.hook())));
    }

    for (destination, page) in pages {
        let verb = if destination.write(&page)? { "Wrote" } else { "Unchanged:" };
        output::line(paint(GOOD, format_args!("{verb} {}", destination.path.display())));
    }
    Ok(ExitCode::SUCCESS)
}
