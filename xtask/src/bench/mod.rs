//! Times our runtime, a bare lambda_runtime echo and AWS's Python library, in turns. Linux only.
//!
//! The bare echo is the "floor", the least that any handler in Rust costs. Every answer is checked, so a
//! subject cannot seem fast by failing. The output is a Markdown table for `docs/performance.md`.

mod workload;

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cfn_local::{Bootstrap, Event, Handler, Status};
use serde_json::Value;

use crate::python;
use crate::shell::{self, Run};

const COLD_STARTS: usize = 21;
/// Subjects take turns in blocks, so that all of them meet the same load.
const BLOCKS: usize = 15;
const CALLS_PER_BLOCK: usize = 20;

/// Measure cold starts, warm calls, CPU time, memory and size
#[derive(clap::Args)]
pub struct Args {
    /// Also measure a cold start with this copy of the schema of AWS::S3::Bucket
    #[arg(long, value_name = "FILE")]
    bucket_schema: Option<PathBuf>,
    /// Leave out the Python library, which takes most of the time
    #[arg(long)]
    no_python: bool,
}

/// A handler under measurement.
struct Subject {
    name: &'static str,
    handler: Handler,
    /// Whether it returns typed values, and not the strings that it was sent.
    recasts: bool,
}

/// What one subject took for one request.
#[derive(Default)]
struct Samples {
    cold: Vec<Duration>,
    warm: Vec<Duration>,
    /// Of all warm calls together.
    warm_cpu: Duration,
}

impl Subject {
    fn new(name: &'static str, bootstrap: Bootstrap) -> Self {
        // This machine may name a file of extra certificates. Lambda names none, so none is loaded here.
        let bootstrap = bootstrap.env("AWS_CA_BUNDLE", "/dev/null").env("RUST_LOG", "info");
        Self { name, handler: Handler::process(bootstrap), recasts: name != "floor" }
    }

    /// Times one invocation. It is an error unless `properties` come back and the log was delivered.
    async fn call(&self, request: &[u8], properties: &Value) -> Result<Duration> {
        let invocation = self.handler.invoke(request.into()).await;
        let event = Event::parse(&invocation.response?)?;
        let is_echo =
            event.status() == Status::Success && (!self.recasts || event.model() == Some(properties));
        ensure!(
            is_echo && !invocation.log.contains("not delivered"),
            "{} gave {:.300}\n{}",
            self.name,
            event.json().to_string(),
            invocation.log
        );
        Ok(invocation.elapsed)
    }

    /// The subject's folder under `/proc`.
    async fn process(&self) -> Result<PathBuf> {
        let id = self.handler.process_id().await.context("the subject has ended")?;
        Ok(format!("/proc/{id}").into())
    }

    /// How long all threads of the process have run so far.
    async fn cpu_time(&self) -> Result<Duration> {
        let threads = self.process().await?.join("task");
        let mut nanos = 0;
        for thread in fs::read_dir(threads)? {
            let statistics = fs::read_to_string(thread?.path().join("schedstat"))?;
            let time_on_cpu = statistics.split(' ').next().unwrap_or_default();
            nanos += time_on_cpu.parse::<u64>()?;
        }
        Ok(Duration::from_nanos(nanos))
    }

    /// The most memory that the process has had resident.
    async fn peak_mib(&self) -> Result<f64> {
        let status = fs::read_to_string(self.process().await?.join("status"))?;
        let (_, rest) = status.split_once("VmHWM:").context("no VmHWM")?;
        let kib = rest.split_whitespace().next().context("no VmHWM")?;
        Ok(kib.parse::<f64>()? / 1024.0)
    }
}

fn median_ms(times: &mut [Duration]) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// Prints a row for each subject. The first is the floor.
async fn compare(
    label: &str,
    subjects: &[Subject],
    type_name: &str,
    properties: &Value,
    with_log_group: bool,
) -> Result<()> {
    let request = workload::request(type_name, properties, with_log_group);
    let mut all: Vec<Samples> = subjects.iter().map(|_| Samples::default()).collect();
    // The first turn only fills the page cache.
    for turn in 0..=COLD_STARTS {
        for (subject, samples) in subjects.iter().zip(&mut all) {
            subject.handler.restart().await;
            // The kernel is still clearing away the last process, which would slow this start down.
            tokio::time::sleep(Duration::from_millis(20)).await;
            let elapsed = subject.call(&request, properties).await?;
            if turn > 0 {
                samples.cold.push(elapsed);
            }
        }
    }
    for _ in 0..BLOCKS {
        for (subject, samples) in subjects.iter().zip(&mut all) {
            let before = subject.cpu_time().await?;
            for _ in 0..CALLS_PER_BLOCK {
                samples.warm.push(subject.call(&request, properties).await?);
            }
            samples.warm_cpu += subject.cpu_time().await?.saturating_sub(before);
        }
    }

    let floor_cold = median_ms(&mut all[0].cold);
    let floor_warm = median_ms(&mut all[0].warm);
    let size = request.len() as f64 / 1e3;
    for (subject, samples) in subjects.iter().zip(&mut all) {
        let name = subject.name;
        let cold = median_ms(&mut samples.cold);
        let warm = median_ms(&mut samples.warm);
        let cpu = samples.warm_cpu.as_secs_f64() * 1e3 / samples.warm.len() as f64;
        let peak = subject.peak_mib().await?;
        println!(
            "| {label}, {size:.0} KB | {name} | {cold:.2} | {:.2} | {warm:.3} | {:.2} | {cpu:.3} | {peak:.1} |",
            cold / floor_cold,
            warm / floor_warm
        );
    }
    Ok(())
}

/// Builds a subject and keeps a copy, since the next build may replace it.
fn release(bin: &str, schema: Option<&Path>, copy: &str) -> Result<PathBuf> {
    shell::cargo("build --quiet --locked --release --package cfn-bench --bin")
        .arg(bin)
        .envs(schema.map(|schema| ("BENCH_SCHEMA", schema)))
        .run()?;
    let folder = shell::target_dir().join("release");
    let copy = folder.join(copy);
    fs::copy(folder.join(bin), &copy)?;
    Ok(copy)
}

/// The size of a zip of these files, at the compression that `cargo cfn package` uses.
fn zipped_mb(files: &[PathBuf]) -> Result<f64> {
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(9));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (index, file) in files.iter().enumerate() {
        zip.start_file(index.to_string(), options)?;
        zip.write_all(&fs::read(file)?)?;
    }
    Ok(zip.finish()?.into_inner().len() as f64 / 1e6)
}

/// The Python library with its dependencies, as its plugin would package it.
fn python_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut install = python::uv()?;
    install.args(["pip", "install", "cloudformation-cli-python-lib", "--target"]).arg(folder);
    install.arg("--constraints").arg(python::CFN.pins());
    install.arg("--python").arg(python::CFN.install()?.join("python")).run()?;

    let listing = shell::command("find", [folder]).args(["-type", "f"]).read()?;
    Ok(listing.lines().map(PathBuf::from).collect())
}

pub async fn run(args: &Args) -> Result<()> {
    let floor = release("bench-floor", None, "subject-floor")?;
    let ours = release("bench-echo", None, "subject-ours")?;
    let bucket = match &args.bucket_schema {
        Some(schema) => Some(release("bench-echo", Some(&fs::canonicalize(schema)?), "subject-bucket")?),
        None => None,
    };

    let folder = shell::repository().join("bench");
    let scratch = tempfile::tempdir()?;
    let mut subjects =
        vec![Subject::new("floor", Bootstrap::new(&floor)), Subject::new("ours", Bootstrap::new(&ours))];
    let floor_mb = zipped_mb(&[floor])?;
    let ours_mb = zipped_mb(&[ours])?;
    let mut sizes = format!("Zipped: floor {floor_mb:.2} MB, ours {ours_mb:.2} MB");
    if !args.no_python {
        let peer = python::peer_project(
            scratch.path(),
            &folder.join("bench-compute-machine.json"),
            &folder.join("handlers.py"),
        )?;
        subjects.push(Subject::new("Python", peer));
        let library = python_files(&scratch.path().join("library"))?;
        sizes += &format!(", Python {:.1} MB", zipped_mb(&library)?);
    }

    println!("| Request | Subject | Cold, ms | × floor | Warm, ms | × floor | Warm CPU, ms | Peak, MiB |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    for (label, with_log_group) in [("No log group", false), ("Logs and metrics", true)] {
        for scale in [1, 10, 100] {
            let properties = workload::machine(scale);
            compare(label, &subjects, "Bench::Compute::Machine", &properties, with_log_group).await?;
        }
    }
    if let Some(bucket) = bucket {
        // The others were built for the benchmark's own schema. The floor knows no schema, so it stays.
        subjects.truncate(1);
        subjects.push(Subject::new("ours", Bootstrap::new(bucket)));
        compare("S3 bucket", &subjects, "AWS::S3::Bucket", &workload::bucket(), false).await?;
    }
    println!("\n{sizes}");
    Ok(())
}
