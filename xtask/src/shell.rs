//! Runs other programs, by default in the repository's root and with its target folder.
//!
//! A program that fails becomes an error that quotes its command line.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."))
}

/// The one target folder that every build shares.
pub fn target_dir() -> PathBuf {
    repository().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A command that runs in the repository's root, with nothing on its standard input.
pub fn command(program: impl AsRef<OsStr>, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(repository()).env("CARGO_TARGET_DIR", target_dir()).stdin(Stdio::null());
    // `cargo run` describes this package in the environment, and build scripts that watch it would run again.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

/// Cargo, with arguments that hold no spaces.
pub fn cargo(args: &str) -> Command {
    command("cargo", args.split(' '))
}

/// Ways to run a command for which any exit status but 0 is an error.
pub trait Run {
    /// Runs to a successful end, with the output on ours.
    fn run(&mut self) -> Result<()>;
    /// Runs to a successful end and returns standard output.
    fn read(&mut self) -> Result<String>;
}

/// The command line, for messages.
fn label(command: &Command) -> String {
    let mut words = vec![command.get_program().to_string_lossy()];
    words.extend(command.get_args().map(OsStr::to_string_lossy));
    words.join(" ")
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("`{}` could not be started", label(self)))?;
        ensure!(status.success(), "`{}` failed ({status})", label(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("`{}` could not be started", label(self)))?;
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        ensure!(output.status.success(), "`{}` failed ({}):\n{text}", label(self), output.status);
        Ok(text)
    }
}

/// Builds a package's executable in the debug profile.
pub fn build(package: &str) -> Result<PathBuf> {
    // With the tests, features resolve as for `cargo test --workspace`, so no dependency is built twice.
    cargo("build --locked --workspace --tests --bin").arg(package).run()?;
    Ok(target_dir().join("debug").join(package))
}

/// Fails unless `text` has each of `parts`.
pub fn expect(text: &str, parts: &[&str]) -> Result<()> {
    for part in parts {
        ensure!(text.contains(part), "expected {part:?} in:\n{text}");
    }
    Ok(())
}

/// Says that a check does not run, in the words that `.ci/run` uses too.
pub fn skipped(what: &str, reason: &str) {
    println!("==> SKIPPED {what}: {reason}");
}

/// A path as one word of a `--type` command.
pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
