//! `cargo cfn package`: turns the flags into a [`Request`], and prints what came of it.
//!
//! All printing is in this file. [`make`] does the work and returns its outcome: [`binary`] builds and
//! checks the bootstrap, [`contents`] gathers the files, and [`archive`] zips them.

mod archive;
mod binary;
mod contents;
mod make;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use crate::output::{self, GOOD, PLAIN, Stream, paint};
use crate::project::Project;
use binary::Runtime;
pub use contents::schema_text;
use make::{Destination, Package, Request, Route};

/// Build for Lambda, and write the zip that RegisterType takes, or that of a custom resource
#[derive(clap::Args)]
pub struct Args {
    /// Write only the function's zip, org-svc-res-custom.zip, for the template of `template --custom`
    #[arg(long)]
    custom: bool,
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
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = Project::find()?;
    let route = if args.custom { Route::Custom } else { Route::Registry };
    let usual_file = match route {
        Route::Registry => project.package_path(),
        Route::Custom => project.custom_package_path(),
    };
    let destination = match args.unzipped {
        Some(folder) => Destination::Unzipped(folder),
        None => Destination::Zip(args.output.unwrap_or(usual_file)),
    };
    let request = Request { route, runtime: args.runtime, bootstrap: args.bootstrap, destination };

    let outcome = make::package(&project, request)?;

    // Warnings do not stop a package, and `cargo cfn validate` is the command that shows them.
    for error in outcome.findings.iter().filter(|finding| finding.is_error()) {
        Stream::Stderr.line(error.painted());
    }
    let package = outcome.package.context("the registry would refuse this schema")?;
    if args.json {
        print_json(&package);
    } else {
        print_summary(&package);
    }
    Ok(ExitCode::SUCCESS)
}

fn print_json(package: &Package) {
    output::json(&json!({
        "file": package.file.to_string_lossy(),
        "bytes": package.size,
        "runtime": package.runtime.name(),
        "glibc": package.glibc.map(|version| version.to_string()),
    }));
}

fn print_summary(package: &Package) {
    let megabytes = package.size as f64 / 1e6;
    let summary = format!("{} ({megabytes:.1} MB) for {}", package.file.display(), package.runtime.name());
    output::line(format_args!("{} {}", paint(GOOD, "Wrote"), paint(PLAIN, summary)));
}
