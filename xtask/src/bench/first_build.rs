//! The CPU time of a new project's first `cargo cfn test`, with the checkout and with the release.

use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};

use crate::guard;
use crate::shell::{self, Run};

pub fn measure() -> Result<()> {
    let release = guard::released_tree()?;
    let of_release = shell::target_dir().join("released");
    let mut build = shell::cargo("build --quiet --locked --package cargo-cfn");
    build.current_dir(release.path()).env("CARGO_TARGET_DIR", &of_release).run()?;
    let toolkits = [
        ("release", of_release.join("debug/cargo-cfn"), release.path()),
        ("checkout", shell::build("cargo-cfn")?, shell::repository()),
    ];

    let scratch = tempfile::tempdir()?;
    for (name, cli, source) in &toolkits {
        let mut new =
            shell::command(cli, ["new", name, "--type-name", "Example::Storage::Shelf", "--runtime"]);
        new.arg(source).current_dir(scratch.path()).read()?;
        shell::cargo("fetch --quiet").current_dir(scratch.path().join(name)).run()?;
    }
    // Side by side, so that both meet the same load.
    let mut runs = Vec::new();
    for (name, cli, _) in &toolkits {
        runs.push((name, start_test(cli, &scratch.path().join(name))?));
    }
    println!("| First `cargo cfn test` | CPU, s |");
    println!("|---|--:|");
    for (name, run) in runs {
        println!("| {name} | {:.0} |", cpu_seconds(run)?);
    }
    Ok(())
}

/// Starts the test under bash's `time`, on one core and with cargo's defaults otherwise.
fn start_test(cli: &Path, project: &Path) -> Result<Child> {
    let mut command = shell::command("bash", ["-c", r#"TIMEFORMAT="%U %S"; time "$0" test 2>&1"#]);
    command.arg(cli).current_dir(project).env("CARGO_BUILD_JOBS", "1").env("LC_ALL", "C");
    command.env_remove("CARGO_TARGET_DIR").env_remove("CARGO_INCREMENTAL");
    Ok(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?)
}

fn cpu_seconds(run: Child) -> Result<f64> {
    let output = run.wait_with_output()?;
    ensure!(output.status.success(), "the test failed:\n{}", String::from_utf8_lossy(&output.stdout));
    let times = String::from_utf8(output.stderr)?;
    let (user, system) = times.trim().split_once(' ').context("bash gave no times")?;
    Ok(user.parse::<f64>()? + system.parse::<f64>()?)
}
