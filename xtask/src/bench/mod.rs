//! Takes the figures of `docs/performance.md`, and prints them as its Markdown tables. Linux only.

mod cloud;
mod compare;
mod first_build;
mod lag;
mod programs;
mod subject;
mod workload;

use std::path::{Path, PathBuf};

use anyhow::Result;
use cfn_local::Bootstrap;
use clap::ValueEnum;

use self::cloud::{Cloud, Network};
use self::compare::{compare, print_heading};
use self::subject::FLOOR;
use self::workload::Workload;
use crate::python;
use crate::shell::{self, Run};

/// Measure cold starts, warm calls, CPU time, memory, size and the first build
#[derive(clap::Args)]
pub struct Args {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Also measure with this copy of the schema of AWS::S3::Bucket
    #[arg(long, value_name = "FILE")]
    bucket_schema: Option<PathBuf>,
    /// Leave out the subjects in Python, which take most of the time
    #[arg(long)]
    no_python: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// A registered type, beside a bare echo and AWS's Python library
    Registry,
    /// What a lagging CloudWatch adds
    Lag,
    /// A custom resource, beside crhelper
    Custom,
    /// A registered hook, beside AWS's Python library
    Hook,
    /// Large local stacks
    Stacks,
    /// A new project's first `cargo cfn test`, beside the release's
    Build,
}

pub async fn run(args: &Args) -> Result<()> {
    let parts = if args.parts.is_empty() { Part::value_variants() } else { &args.parts };
    for part in parts {
        match part {
            Part::Registry => registry(args).await?,
            Part::Lag => lag::measure(&Bootstrap::new(echo()?)).await?,
            Part::Custom => custom(args).await?,
            Part::Hook => hook(args).await?,
            Part::Stacks => {
                shell::cargo("bench --quiet --locked --package cfn-stack --bench deploy").run()?
            }
            Part::Build => first_build::measure()?,
        }
        println!();
    }
    Ok(())
}

fn echo() -> Result<PathBuf> {
    programs::of_bench("bench-echo", None)
}

fn floor() -> Result<PathBuf> {
    programs::of_bench("bench-floor", None)
}

/// The floor, `ours`, and the peer unless Python is left out.
fn line_up(
    args: &Args,
    ours: &Path,
    peer_name: &'static str,
    peer: impl FnOnce() -> Result<Bootstrap>,
) -> Result<Vec<(&'static str, Bootstrap)>> {
    let mut subjects = vec![(FLOOR, Bootstrap::new(floor()?)), ("ours", Bootstrap::new(ours))];
    if !args.no_python {
        subjects.push((peer_name, peer()?));
    }
    Ok(subjects)
}

async fn registry(args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = shell::repository().join("bench");
    let schema = folder.join("bench-compute-machine.json");
    let peer = || python::peer_project(scratch.path(), &schema, &folder.join("handlers.py"));
    let ours = echo()?;
    let subjects = line_up(args, &ours, "Python", peer)?;
    let mut sizes = format!(
        "Zipped: floor {:.2} MB, ours {:.2} MB",
        programs::zipped_mb(&[floor()?])?,
        programs::zipped_mb(&[ours])?
    );
    if !args.no_python {
        let library = programs::python_files(&scratch.path().join("library"))?;
        sizes += &format!(", Python {:.1} MB", programs::zipped_mb(&library)?);
    }
    let for_buckets =
        args.bucket_schema.as_deref().map(|schema| programs::of_bench("bench-echo", Some(schema)));
    let for_buckets = for_buckets.transpose()?;

    let tls = Cloud::start(Network::TLS).await?;
    let plain = Cloud::start(Network::PLAIN).await?;
    print_heading();
    for scale in [1, 100] {
        compare("Logs and metrics over TLS", &subjects, &Workload::machine(scale).with_log_group(), &tls)
            .await?;
    }
    compare("Logs and metrics over HTTP", &subjects, &Workload::machine(1).with_log_group(), &plain).await?;
    for scale in [1, 100] {
        compare("No log group", &subjects, &Workload::machine(scale), &plain).await?;
    }
    if let Some(ours) = for_buckets {
        let subjects = [subjects[0].clone(), ("ours", Bootstrap::new(ours))];
        compare("No log group, S3 bucket", &subjects, &Workload::bucket(), &plain).await?;
    }
    println!("\n{sizes}");
    Ok(())
}

async fn custom(args: &Args) -> Result<()> {
    let subjects = line_up(args, &echo()?, "crhelper", || programs::in_python("custom.handler"))?;
    let cloud = Cloud::start(Network::TLS).await?;
    print_heading();
    compare("Custom resource", &subjects, &Workload::custom_resource(&cloud.url), &cloud).await
}

async fn hook(args: &Args) -> Result<()> {
    let subjects = line_up(args, &programs::hook()?, "Python", || programs::in_python("hook.hook"))?;
    let cloud = Cloud::start(Network::TLS).await?;
    print_heading();
    compare("Hook", &subjects, &Workload::hook(), &cloud).await
}
