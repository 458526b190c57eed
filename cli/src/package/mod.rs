//! `cargo cfn package`: turns the flags into a [`Request`], and prints what came of it.
//!
//! All printing is in this file. [`make`] does the work and returns its outcome: [`release`] builds the
//! bootstraps, [`binary`] checks each, [`contents`] and [`config`] gather the files, and [`archive`] zips them.

mod archive;
mod binary;
mod config;
mod contents;
mod make;
mod release;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::output::{self, GOOD, PLAIN, Stream, paint};
use crate::workspace::Selection;
use binary::Runtime;
pub use contents::schema_text;
use make::{Destination, Package, Request, Route};

/// Build for Lambda, and write the zip that RegisterType takes, or that of a custom resource or a Lambda hook
#[derive(clap::Args)]
pub struct Args {
    /// Write only the function's zip, org-svc-res-custom.zip, for the template of `template --custom`
    #[arg(long)]
    custom: bool,
    /// Write only a hook's function, org-svc-hook-lambda.zip, for the template of `template --lambda`
    #[arg(long, conflicts_with = "custom")]
    lambda: bool,
    /// The Lambda runtime [default: the one in .rpdk-config]
    #[arg(long)]
    runtime: Option<Runtime>,
    /// Where to write the zip [default: org-svc-res.zip, after the type, in the project]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write only the checked `bootstrap`, into this folder, as `sam build` wants it
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    unzipped: Option<PathBuf>,
    /// Package this executable instead of building one
    #[arg(long, value_name = "FILE")]
    bootstrap: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (route, projects) = match (args.custom, args.lambda) {
        (true, _) => (Route::Custom, args.selection.projects_for("--custom", false)?),
        (_, true) => (Route::LambdaHook, args.selection.projects_for("--lambda", true)?),
        _ => (Route::Registry, args.selection.projects()?),
    };
    let names_a_file = args.output.is_some() || args.unzipped.is_some() || args.bootstrap.is_some();
    ensure!(
        projects.len() == 1 || !names_a_file,
        "--output, --unzipped and --bootstrap are for one type: choose it with -p"
    );
    let destination = match args.unzipped {
        Some(folder) => Destination::Unzipped(folder),
        None => Destination::Zip(args.output),
    };
    let request = Request { route, runtime: args.runtime, bootstrap: args.bootstrap, destination };

    let outcome = make::package(&projects, &request)?;

    // A schema's warnings do not stop a package, and `cargo cfn validate` is the command that shows them.
    for error in outcome.findings.iter().filter(|finding| finding.is_error()) {
        Stream::Stderr.line(error.painted());
    }
    ensure!(!outcome.packages.is_empty(), "the registry would refuse this schema");
    for warning in &outcome.warnings {
        output::warning(warning);
    }

    if args.json {
        let mut packages: Vec<_> = outcome.packages.iter().map(as_json).collect();
        let mut result =
            if args.selection.is_given() { json!({ "packages": packages }) } else { packages.remove(0) };
        result["warnings"] = json!(outcome.warnings);
        output::json(&result);
    } else {
        outcome.packages.iter().for_each(print_summary);
    }
    Ok(ExitCode::SUCCESS)
}

fn as_json(package: &Package) -> Value {
    json!({
        "typeName": package.type_name,
        "file": package.file.to_string_lossy(),
        "bytes": package.size,
        "runtime": package.runtime.name(),
        "glibc": package.glibc.map(|version| version.to_string()),
    })
}

fn print_summary(package: &Package) {
    let megabytes = package.size as f64 / 1e6;
    let summary = format!("{} ({megabytes:.1} MB) for {}", package.file.display(), package.runtime.name());
    output::line(format_args!("{} {}", paint(GOOD, "Wrote"), paint(PLAIN, summary)));
}
