//! Builds the bootstrap, and checks that Lambda could load it.
//!
//! A bootstrap that passes is an x86-64 Linux executable and needs no newer glibc than its runtime has.
//! Lambda could not start any other, and that would show only after the upload.

use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use object::elf::VER_FLG_WEAK;
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object};

use crate::project::{Project, cargo};

const CARGO_LAMBDA_ADVICE: &str =
    "Install cargo-lambda (`pip install cargo-lambda`), which builds for Lambda from any machine";

/// cargo-lambda's name for x86-64 Linux with glibc 2.26, which both runtimes can load.
const CARGO_LAMBDA_TARGET: &str = "x86_64-unknown-linux-gnu.2.26";

/// The Lambda runtimes that run an executable of one's own.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Runtime {
    #[value(name = "provided.al2023")]
    Al2023,
    #[value(name = "provided.al2")]
    Al2,
}

impl Runtime {
    pub fn name(self) -> &'static str {
        match self {
            Self::Al2023 => "provided.al2023",
            Self::Al2 => "provided.al2",
        }
    }

    fn glibc(self) -> Glibc {
        match self {
            Self::Al2023 => Glibc { major: 2, minor: 34 },
            Self::Al2 => Glibc { major: 2, minor: 26 },
        }
    }
}

/// A version of the C library. A newer one compares as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glibc {
    major: u32,
    minor: u32,
}

impl Glibc {
    /// Parses the name of a symbol version, such as `GLIBC_2.34`. A third number is ignored.
    fn from_symbol_version(name: &str) -> Option<Self> {
        let mut numbers = name.strip_prefix("GLIBC_")?.split('.');
        let major = numbers.next()?.parse().ok()?;
        let minor = numbers.next()?.parse().ok()?;
        Some(Self { major, minor })
    }
}

impl fmt::Display for Glibc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The handler from a release build.
pub struct Release {
    pub executable: Vec<u8>,
    /// Whether `cfn-handler` was compiled without its feature `custom`.
    pub lacks_custom_feature: bool,
}

/// Makes a release build, with cargo-lambda if that is installed.
pub fn build(project: &Project) -> Result<Release> {
    if has_cargo_lambda() { build_with_cargo_lambda(project) } else { build_with_cargo(project) }
}

fn has_cargo_lambda() -> bool {
    let answer = cargo_without_telemetry().args(["lambda", "--version"]).output();
    answer.is_ok_and(|answer| answer.status.success())
}

/// Cargo, with the variable that keeps cargo-lambda from reporting its use.
fn cargo_without_telemetry() -> Command {
    let mut command = cargo();
    command.env("DO_NOT_TRACK", "1");
    command
}

/// A build command that overrules `panic = "abort"`, with which a panic could not be reported as FAILED.
fn unwinding_build(args: &[&str]) -> Command {
    let mut command = cargo_without_telemetry();
    command.env("CARGO_PROFILE_RELEASE_PANIC", "unwind").args(args);
    command
}

fn build_with_cargo(project: &Project) -> Result<Release> {
    let is_like_lambda = cfg!(all(target_os = "linux", target_arch = "x86_64"));
    ensure!(is_like_lambda, "this machine is not x86-64 Linux. {CARGO_LAMBDA_ADVICE}");

    let built = project.build_with(&mut unwinding_build(&["build", "--release"]))?;
    Ok(Release { executable: fs::read(built.executable)?, lacks_custom_feature: built.lacks_custom_feature })
}

fn build_with_cargo_lambda(project: &Project) -> Result<Release> {
    let folder = tempfile::tempdir()?;
    let mut build = unwinding_build(&["lambda", "build", "--release"]);
    // Without this flag, cargo-lambda would replace the project's release profile with settings of its own.
    build.arg("--disable-optimizations");
    build.args(["--target", CARGO_LAMBDA_TARGET]);
    build.arg("--lambda-dir").arg(folder.path());
    let built = project.build_with(&mut build)?;

    // cargo-lambda has moved the executable from where cargo put it to `<folder>/<its name>/bootstrap`.
    let name = built.executable.file_name().unwrap_or_default();
    let moved = folder.path().join(name).join("bootstrap");
    let executable = fs::read(moved).context("cargo-lambda left no bootstrap")?;
    Ok(Release { executable, lacks_custom_feature: built.lacks_custom_feature })
}

/// Fails unless `runtime` can load the executable. Returns the glibc that it needs; none if it is static.
pub fn check(executable: &[u8], runtime: Runtime) -> Result<Option<Glibc>> {
    let elf = match ElfFile64::<Endianness>::parse(executable) {
        Ok(elf) if elf.architecture() == Architecture::X86_64 => elf,
        _ => bail!("the bootstrap is not an x86-64 Linux executable. {CARGO_LAMBDA_ADVICE}"),
    };
    let Some(needed) = needed_glibc(&elf)? else {
        return Ok(None);
    };

    let available = runtime.glibc();
    ensure!(
        needed <= available,
        "the bootstrap needs glibc {needed}, but {} has {available}. {CARGO_LAMBDA_ADVICE}",
        runtime.name()
    );
    Ok(Some(needed))
}

/// The newest glibc among the symbol versions that the executable requires of its libraries.
fn needed_glibc(elf: &ElfFile64<Endianness>) -> Result<Option<Glibc>> {
    let endian = elf.endian();
    let sections = elf.elf_section_table();
    let Some((mut libraries, names_section)) = sections.gnu_verneed(endian, elf.data())? else {
        return Ok(None);
    };
    let names = sections.strings(endian, elf.data(), names_section)?;

    let mut newest = None;
    while let Some((_, mut versions)) = libraries.next()? {
        while let Some(version) = versions.next()? {
            let name = String::from_utf8_lossy(version.name(endian, names)?);
            // The loader starts a program even if a version that is marked as weak is missing.
            let is_required = !version.vna_flags.get(endian).contains(VER_FLG_WEAK);
            if is_required {
                newest = newest.max(Glibc::from_symbol_version(&name));
            }
        }
    }
    Ok(newest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbol_versions_compare_as_numbers_and_other_names_are_ignored() {
        let parse = Glibc::from_symbol_version;
        assert_eq!(parse("GLIBC_2.2.5"), Some(Glibc { major: 2, minor: 2 }));
        assert!(parse("GLIBC_2.9") < parse("GLIBC_2.34"));
        assert_eq!(parse("GLIBC_PRIVATE"), None);
        assert_eq!(parse("GCC_4.2.0"), None);
    }
}
