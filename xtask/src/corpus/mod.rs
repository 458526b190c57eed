//! Generates, compiles and round-trips a folder of real schemas.
//!
//! A schema that fails does not stop the run. All findings are printed at the end, grouped by cause.

mod compile;
mod report;
mod subject;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use report::Report;
use subject::{Role, Subject, json_files};

/// How much generated source goes into one crate.
const BATCH_BYTES: usize = 2_000_000;

/// Generate, compile and round-trip every provider schema under a folder
///
/// Real property values in DIR/instances/<schema's file stem>/ are tried as well.
#[derive(clap::Args)]
pub struct Args {
    dir: PathBuf,
    /// A file that lists the schemas to take, one path below DIR on each line
    #[arg(long, value_name = "LIST")]
    only: Option<PathBuf>,
    /// Stop after generating the code and validating the instances
    #[arg(long)]
    no_compile: bool,
    /// Take each schema as the target of a hook. No valid instance may then have a value that cannot be read
    #[arg(long)]
    targets: bool,
}

/// The schemas that `--only` lists, or else all under the folder.
fn schema_files(args: &Args) -> Result<Vec<PathBuf>> {
    let Some(list) = &args.only else {
        return json_files(&args.dir);
    };
    let list = std::fs::read_to_string(list).with_context(|| format!("{} cannot be read", list.display()))?;
    let paths = list.lines().map(str::trim).filter(|line| !line.is_empty());
    Ok(paths.map(|path| args.dir.join(path)).collect())
}

pub fn run(args: &Args) -> Result<()> {
    let files = schema_files(args)?;
    ensure!(!files.is_empty(), "there are no schemas in {}", args.dir.display());

    let bar = ProgressBar::new(files.len() as u64)
        .with_style(ProgressStyle::with_template("{bar:40} {pos}/{len} schemas, {elapsed}")?);
    let role = if args.targets { Role::Target } else { Role::Resource };
    let mut report = Report::default();
    let mut batch = Vec::new();
    let mut instances = 0;
    for (index, file) in files.iter().enumerate() {
        batch.extend(Subject::prepare(file, &args.dir.join("instances"), role, &mut report));
        let done = index + 1;
        let source_bytes: usize = batch.iter().map(|subject| subject.source.len()).sum();
        let has_room = source_bytes <= BATCH_BYTES;
        if has_room && done < files.len() {
            continue;
        }

        instances += batch.iter().map(|subject| subject.instances.len()).sum::<usize>();
        if !args.no_compile {
            compile::check(&batch, role, &mut report)?;
        }
        batch.clear();

        bar.set_position(done as u64);
        // Without a terminal there is no bar, and a long run would show no sign of life.
        if bar.is_hidden() && !args.no_compile {
            eprintln!("{done}/{} schemas, {} s", files.len(), bar.elapsed().as_secs());
        }
    }
    bar.finish_and_clear();

    report.print();
    println!(
        "{instances} instances; {} described positions untyped; {} patterns skipped",
        report.count_remarks(subject::UNTYPED),
        report.count_remarks(subject::SKIPPED)
    );
    let failed = report.count_failed_schemas();
    println!("corpus: {} passed, {failed} failed", files.len() - failed);
    ensure!(failed == 0, "some schemas failed");
    Ok(())
}
