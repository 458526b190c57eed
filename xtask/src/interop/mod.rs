//! The toolkit against AWS's own tools, with moto or MiniStack for AWS and nothing leaving the machine.

mod crhelper;
mod examples;
mod hooks;
mod installation;
mod ministack;
mod registration;
mod sam;
mod server;
mod validate;
mod verdicts;
mod workspace;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;

use crate::python;
use crate::shell::{self, Run};
use server::Server;

/// Install cfn, moto, MiniStack and SAM under the target folder, and check the toolkit against them
#[derive(clap::Args)]
pub struct Args {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Leave this part out, and say so
    #[arg(long, value_name = "PART")]
    skip: Vec<Part>,
    /// Run SAM's emulator directly, as if there were no Docker engine
    #[arg(long)]
    no_docker: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// `cfn test` and our own suite, on both examples
    Examples,
    /// `cfn validate` and ours, on mutated schemas; MUTATIONS and SEED in the environment vary them
    Validate,
    /// Both suites on the same sound and broken handlers
    Verdicts,
    /// Logs and metrics, read back from moto
    Delivery,
    /// A log group that moves between two local stacks
    Stacks,
    /// Our suite on a handler that uses AWS's Python library
    Peer,
    /// Both examples as custom resources on MiniStack
    Ministack,
    /// A custom resource that uses crhelper, in local stacks
    Crhelper,
    /// `sam validate`, `sam build` and `sam local invoke`
    Sam,
    /// A new user's path, from a git URL; it installs the last commit
    Git,
    /// The same from packages, and through the plugin's wheel
    Packages,
    /// A project from `new --schema` builds, and its inputs decode
    Schema,
    /// Two types and a helper crate, from `new` to packages that SAM uploads and a stock `cfn` loads
    Workspace,
    /// The example hook and a careless one in Python under both suites, and new hooks from `new` and `cfn init`
    Hooks,
}

/// What the parts share.
struct Lab {
    /// The checkout's `cargo-cfn`.
    cli: PathBuf,
    /// The `bin` folder of the environment that has `cfn` and our plugin.
    cfn: PathBuf,
    moto: Server,
    scratch: tempfile::TempDir,
}

impl Lab {
    fn new() -> Result<Self> {
        let cfn = python::CFN.install()?;
        let scratch = tempfile::tempdir()?;
        // The parts run a copy, since those that install replace what is in the target folder.
        let cli = scratch.path().join("cargo-cfn");
        std::fs::copy(shell::build("cargo-cfn")?, &cli)?;
        install_plugin(&cfn, scratch.path())?;
        Ok(Self { cli, cfn, moto: Server::moto("127.0.0.1")?, scratch })
    }

    /// A folder for one part's files, which is removed at the end.
    fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.scratch.path().join(name);
        std::fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// A command in `folder` that knows no real account, and whose builds are quick.
    fn command(&self, program: impl AsRef<OsStr>, args: &str, folder: &Path) -> Command {
        let mut command = shell::command(program, args.split_whitespace());
        command.current_dir(folder).env_remove("AWS_PROFILE").envs([
            ("AWS_ACCESS_KEY_ID", "testing"),
            ("AWS_SECRET_ACCESS_KEY", "testing"),
            ("AWS_SESSION_TOKEN", "testing"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_DEFAULT_REGION", "us-east-1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_ENDPOINT_URL", &self.moto.url()),
            ("SAM_CLI_TELEMETRY", "0"),
            // As in the workspace, so that what it has built can be used again.
            ("CARGO_PROFILE_DEV_DEBUG", "false"),
            ("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16"),
            ("CARGO_PROFILE_RELEASE_LTO", "off"),
            ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
        ]);
        command.env("TMPDIR", self.scratch.path());
        command
    }

    /// AWS's `cfn`, with its calls to STS sent to moto.
    fn cfn(&self, args: &str, folder: &Path) -> Command {
        let mut command = self.command(self.cfn.join("python"), "", folder);
        command.arg(python::script("offline_cfn.py")).args(args.split_whitespace());
        command
    }

    /// Runs AWS's contract tests against `cargo cfn serve`, and returns pytest's last line.
    fn cfn_test(&self, serve: &mut Command, project: &Path) -> Result<String> {
        let server = Server::start("127.0.0.1", |port| serve.arg(format!("--port={port}")))?;
        let args = format!(
            "test --endpoint {} --cloudformation-endpoint-url {} -- -q -p no:cacheprovider -o log_cli=false \
             --disable-warnings",
            server.url(),
            self.moto.url()
        );
        let printed = self.cfn(&args, project).read()?;
        let summary = printed.trim_end().lines().last().unwrap_or_default().to_owned();
        println!("cfn test: {summary}");
        Ok(summary)
    }
}

/// Our `PATH`, with a folder before all the others.
fn path_with(folder: &Path) -> Result<OsString> {
    let others = std::env::var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths([folder.to_owned()].into_iter().chain(std::env::split_paths(&others)))?)
}

/// Builds the plugin's wheel in `scratch`, and installs it in the environment whose `bin` folder is given.
fn install_plugin(bin: &Path, scratch: &Path) -> Result<()> {
    python::uv()?
        .args(["build", "--wheel", "plugin", "--out-dir"])
        .arg(scratch)
        .arg("--build-constraints")
        .arg(python::BUILD.pins())
        .run()?;
    python::uv()?
        .args(["pip", "install", "--no-deps", "--no-index", "--reinstall", "cloudformation-cli-rust-plugin"])
        .arg("--find-links")
        .arg(scratch)
        .arg("--python")
        .arg(bin.join("python"))
        .run()
}

pub async fn run(args: &Args) -> Result<()> {
    let lab = Lab::new()?;
    let parts = if args.parts.is_empty() { Part::value_variants() } else { &args.parts };
    let mut passed = 0;
    for part in parts {
        if args.skip.contains(part) {
            shell::skipped(&format!("the part {part:?}"), "--skip names it");
            continue;
        }
        println!("== {part:?}");
        let started = Instant::now();
        match part {
            Part::Examples => examples::contracts(&lab)?,
            Part::Validate => validate::run(&lab)?,
            Part::Verdicts => verdicts::run(&lab)?,
            Part::Delivery => examples::delivery(&lab).await?,
            Part::Stacks => examples::move_between_stacks(&lab)?,
            Part::Peer => examples::python_peer(&lab).await?,
            Part::Ministack => ministack::run(&lab)?,
            Part::Crhelper => crhelper::run(&lab)?,
            Part::Sam => sam::run(&lab, args.no_docker)?,
            Part::Git => installation::from_git(&lab)?,
            Part::Packages => installation::from_packages(&lab)?,
            Part::Schema => installation::from_a_schema(&lab)?,
            Part::Workspace => workspace::run(&lab)?,
            Part::Hooks => hooks::run(&lab)?,
        }
        println!("== {part:?} passed in {} s", started.elapsed().as_secs());
        passed += 1;
    }
    println!("interop: {passed} passed, 0 failed");
    Ok(())
}
