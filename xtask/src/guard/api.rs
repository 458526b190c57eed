//! The library crates: their features, and their API as cargo-semver-checks sees it.
//!
//! Left to itself, that tool would build each crate with the newest versions of its dependencies. So it
//! is handed rustdoc's JSON, which is built here from the lock files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{Promises, RELEASE, ensure_kept, released_tree};
use crate::shell::{self, Run};
use crate::tools;

const LIBRARIES: [&str; 5] = ["cfn-schema", "cfn-codegen", "cfn-handler", "cfn-local", "cfn-stack"];

/// What cargo-semver-checks asks of rustdoc.
const RUSTDOC_FLAGS: &str = "-Z unstable-options --output-format=json --document-private-items --document-hidden-items --cap-lints=allow";

pub fn check() -> Result<()> {
    let release = released_tree()?;
    ensure_kept(&features(release.path())?, &features(shell::repository())?)?;

    let checker = tools::SEMVER_CHECKS.install()?;
    let toolchain = shell::command("rustdoc", ["--version"]).read()?;
    // The release's JSON is kept between runs, but its format depends on rustdoc's version.
    let version = toolchain.split(' ').nth(1).unwrap_or_default();
    let released = home().join(format!("{RELEASE}-{version}"));
    let is_described = LIBRARIES.iter().all(|name| json_file(&released, name).exists());
    if !is_described {
        describe(release.path(), &released)?;
    }
    let today = home().join("today");
    describe(shell::repository(), &today)?;

    let mut broken = Vec::new();
    for name in LIBRARIES {
        println!("{name}");
        // Below version 1, the tool would otherwise allow any break along with a new minor number.
        let mut command = shell::command(&checker, ["semver-checks", "--release-type=minor"]);
        command.arg("--baseline-rustdoc").arg(json_file(&released, name));
        command.arg("--current-rustdoc").arg(json_file(&today, name));
        if !command.status()?.success() {
            broken.push(name);
        }
    }
    ensure!(broken.is_empty(), "cargo-semver-checks did not pass {}", broken.join(", "));
    Ok(())
}

fn home() -> PathBuf {
    shell::target_dir().join("guard")
}

fn json_file(folder: &Path, package: &str) -> PathBuf {
    folder.join(package.replace('-', "_")).with_extension("json")
}

/// Writes rustdoc's JSON for each library of a workspace into `destination`.
fn describe(workspace: &Path, destination: &Path) -> Result<()> {
    // Not the usual target folder, where RUSTC_BOOTSTRAP would make many dependencies build again.
    let target = home().join("target");
    let cargo = |args| {
        let mut command = shell::cargo(args);
        command.args(LIBRARIES.map(|name| format!("--package={name}")));
        command.current_dir(workspace).env("CARGO_TARGET_DIR", &target);
        command
    };
    // The release and the checkout share their dependencies there, but cargo cannot tell their own crates apart.
    cargo("clean --quiet --locked").run()?;
    if target.join("doc").exists() {
        fs::remove_dir_all(target.join("doc"))?;
    }
    cargo("doc --quiet --locked --no-deps --all-features")
        // This variable unlocks the JSON format on a stable toolchain.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTDOCFLAGS", RUSTDOC_FLAGS)
        .run()?;
    fs::create_dir_all(destination)?;
    for name in LIBRARIES {
        fs::rename(json_file(&target.join("doc"), name), json_file(destination, name))?;
    }
    Ok(())
}

/// Each feature of each library, and the other features that it turns on. Rustdoc's JSON has neither.
fn features(workspace: &Path) -> Result<Promises> {
    let metadata =
        shell::cargo("metadata --locked --no-deps --format-version=1").current_dir(workspace).read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut promises = Promises::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let name = package["name"].as_str().unwrap_or_default();
        if !LIBRARIES.contains(&name) {
            continue;
        }
        for (feature, enabled) in package["features"].as_object().into_iter().flatten() {
            promises.insert(format!("{name} has the feature {feature}"));
            for other in enabled.as_array().into_iter().flatten().filter_map(Value::as_str) {
                // The list also names dependencies, which are free to change.
                let is_feature = package["features"].get(other).is_some();
                if is_feature {
                    promises.insert(format!("{name}'s feature {feature} turns on {other}"));
                }
            }
        }
    }
    Ok(promises)
}
