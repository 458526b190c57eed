//! Generates, compiles and round-trips a folder of real schemas.

mod compile;
mod subject;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use subject::Subject;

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
}

/// Findings by cause, each with its schema and its detail.
#[derive(Default)]
struct Report {
    failures: BTreeMap<String, Vec<(String, String)>>,
    remarks: BTreeMap<String, Vec<(String, String)>>,
}

impl Report {
    fn fail(&mut self, cause: &str, schema: &str, detail: impl ToString) {
        self.failures.entry(cause.into()).or_default().push((schema.into(), detail.to_string()));
    }

    fn remark(&mut self, cause: &str, schema: &str, detail: impl ToString) {
        self.remarks.entry(cause.into()).or_default().push((schema.into(), detail.to_string()));
    }
}

fn json_files(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    for entry in folder.read_dir().with_context(|| format!("{} cannot be read", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("instances") {
            json_files(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "json") {
            found.push(path);
        }
    }
    found.sort();
    Ok(())
}

pub fn run(args: &Args) -> Result<()> {
    let mut files = Vec::new();
    match &args.only {
        Some(list) => {
            let list = std::fs::read_to_string(list)
                .with_context(|| format!("{} cannot be read", list.display()))?;
            files.extend(
                list.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| args.dir.join(line)),
            );
        }
        None => json_files(&args.dir, &mut files)?,
    }
    ensure!(!files.is_empty(), "there are no schemas in {}", args.dir.display());

    let bar = ProgressBar::new(files.len() as u64)
        .with_style(ProgressStyle::with_template("{bar:40} {pos}/{len} schemas, {elapsed}")?);
    let (mut report, mut batch, mut instances) = (Report::default(), Vec::new(), 0);
    for (index, file) in files.iter().enumerate() {
        batch.extend(Subject::prepare(file, &args.dir.join("instances"), &mut report));
        if index + 1 == files.len()
            || batch.iter().map(|subject| subject.source.len()).sum::<usize>() > BATCH_BYTES
        {
            instances += batch.iter().map(|subject| subject.instances.len()).sum::<usize>();
            if !args.no_compile {
                compile::check(&batch, &mut report)?;
            }
            batch.clear();
            bar.set_position(index as u64 + 1);
            if bar.is_hidden() && !args.no_compile {
                eprintln!("{}/{} schemas, {} s", index + 1, files.len(), bar.elapsed().as_secs());
            }
        }
    }
    bar.finish_and_clear();

    for (heading, findings) in [("note", &report.remarks), ("FAILED", &report.failures)] {
        for (cause, findings) in findings {
            println!("{heading}: {cause} ({})", findings.len());
            findings.iter().for_each(|(schema, detail)| println!("    {schema}: {detail:.400}"));
        }
    }
    let count = |cause| report.remarks.get(cause).map_or(0, Vec::len);
    println!(
        "{instances} instances; {} described positions untyped; {} patterns skipped",
        count(subject::UNTYPED),
        count(subject::SKIPPED)
    );
    let failed: std::collections::BTreeSet<_> =
        report.failures.values().flatten().map(|(schema, _)| schema).collect();
    println!("corpus: {} passed, {} failed", files.len() - failed.len(), failed.len());
    ensure!(failed.is_empty(), "some schemas failed");
    Ok(())
}
