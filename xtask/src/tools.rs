//! The Rust tools that CI needs besides the toolchain, each at one version under the target folder.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell::{self, Run};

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
            let answer = Command::new(&program).arg("--version").output();
            if answer
                .is_ok_and(|answer| answer.stdout.trim_ascii_end() == format!("{name} {version}").as_bytes())
            {
                return Ok(program);
            }
        }

        println!("Installing {name} {version} in {}", root.display());
        if self.is_on_conda_forge && Command::new("micromamba").arg("--version").output().is_ok() {
            shell::command("micromamba", ["create", "--quiet", "--yes", "--channel=conda-forge", "--prefix"])
                .arg(&root)
                .arg(format!("{name}={version}"))
                .run()?;
        } else {
            // These tools run for seconds, and optimising them would take many minutes.
            let scratch = tempfile::tempdir()?;
            shell::cargo("install --quiet --locked --debug --root")
                .arg(&root)
                .arg(format!("{name}@{version}"))
                // A tool's own manifest may optimise its dependencies even in a debug build.
                .arg(r#"--config=profile.dev.package."*".opt-level=0"#)
                .env("CARGO_TARGET_DIR", scratch.path())
                .env("CARGO_PROFILE_DEV_DEBUG", "false")
                .env("CARGO_INCREMENTAL", "0")
                .run()?;
        }
        Ok(installed)
    }
}

/// Holds the dependencies to `deny.toml`.
///
/// Advisories are left out: they come from the network, and would turn an unchanged commit red.
pub fn deny() -> Result<()> {
    shell::command(DENY.install()?, ["--locked", "check", "bans", "licenses", "sources"]).run()
}
