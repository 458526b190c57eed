//! The Rust tools that CI needs besides the toolchain, each at one version under the target folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell::{self, Run};

/// A cargo subcommand at its pinned version.
pub struct Tool {
    name: &'static str,
    version: &'static str,
    /// Whether conda-forge has this version ready built, which saves minutes where there is micromamba.
    is_on_conda_forge: bool,
}

pub const SEMVER_CHECKS: Tool =
    Tool { name: "cargo-semver-checks", version: "0.51.0", is_on_conda_forge: false };
const DENY: Tool = Tool { name: "cargo-deny", version: "0.19.0", is_on_conda_forge: true };

impl Tool {
    /// Returns the program, and installs it unless this version is there already or is on `PATH`.
    pub fn install(&self) -> Result<PathBuf> {
        let Self { name, version, .. } = self;
        let root = shell::target_dir().join("tools").join(format!("{name}-{version}"));
        let installed = root.join("bin").join(name);
        for program in [installed.clone(), PathBuf::from(name)] {
            if self.is_pinned_version(&program) {
                return Ok(program);
            }
        }

        println!("Installing {name} {version} in {}", root.display());
        if self.is_on_conda_forge && has_micromamba() {
            self.download(&root)?;
        } else {
            self.compile(&root)?;
        }
        Ok(installed)
    }

    fn is_pinned_version(&self, program: &Path) -> bool {
        let expected = format!("{} {}", self.name, self.version);
        let answer = Command::new(program).arg("--version").output();
        answer.is_ok_and(|answer| answer.stdout.trim_ascii_end() == expected.as_bytes())
    }

    fn download(&self, root: &Path) -> Result<()> {
        shell::command("micromamba", ["create", "--quiet", "--yes", "--channel=conda-forge", "--prefix"])
            .arg(root)
            .arg(format!("{}={}", self.name, self.version))
            .run()
    }

    /// Makes a debug build, since these tools run for seconds and optimising them would take many minutes.
    fn compile(&self, root: &Path) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        shell::cargo("install --quiet --locked --debug --root")
            .arg(root)
            .arg(format!("{}@{}", self.name, self.version))
            // A tool's own manifest may optimise its dependencies even in a debug build.
            .arg(r#"--config=profile.dev.package."*".opt-level=0"#)
            .env("CARGO_TARGET_DIR", scratch.path())
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_INCREMENTAL", "0")
            .run()
    }
}

fn has_micromamba() -> bool {
    Command::new("micromamba").arg("--version").output().is_ok()
}

/// Holds the dependencies to `deny.toml`, and keeps serde_json as it is for what authors depend on.
///
/// Advisories are left out: they come from the network, and would turn an unchanged commit red.
pub fn deny() -> Result<()> {
    shell::command(DENY.install()?, ["--locked", "check", "bans", "licenses", "sources"]).run()?;

    // cargo-deny sees the features of the whole workspace, in which the command has `preserve_order`.
    for packages in ["-p cfn-handler -p cfn-codegen --all-features", "-p cfn-local -p cfn-stack"] {
        let tree =
            format!("tree --locked --edges=normal --invert=serde_json --depth=0 --format={{f}} {packages}");
        let features = shell::cargo(&tree).read()?;
        ensure!(features.contains("std"), "`cargo {tree}` does not show the features of serde_json");
        for feature in ["preserve_order", "arbitrary_precision"] {
            ensure!(!features.contains(feature), "with {packages}, serde_json has {feature}");
        }
    }
    Ok(())
}
