//! Builds the bootstrap, and checks that Lambda could load it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::elf::VER_FLG_WEAK;
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object};

use crate::project::{Project, cargo};

const CARGO_LAMBDA_ADVICE: &str =
    "Install cargo-lambda (`pip install cargo-lambda`), which builds for Lambda from any machine";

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

    fn glibc(self) -> [u32; 2] {
        match self {
            Self::Al2023 => [2, 34],
            Self::Al2 => [2, 26],
        }
    }
}

pub fn build(project: &Project) -> Result<Vec<u8>> {
    let mut build = cargo();
    // With "abort", a panic could not be reported as FAILED.
    build.env("CARGO_PROFILE_RELEASE_PANIC", "unwind").env("DO_NOT_TRACK", "1");
    if !cargo()
        .args(["lambda", "--version"])
        .env("DO_NOT_TRACK", "1")
        .output()
        .is_ok_and(|found| found.status.success())
    {
        ensure!(
            cfg!(all(target_os = "linux", target_arch = "x86_64")),
            "this machine is not x86-64 Linux. {CARGO_LAMBDA_ADVICE}"
        );
        return Ok(std::fs::read(project.executable(build.args(["build", "--release"]))?)?);
    }
    // Its own "optimisations" would overrule the project's profile.
    build.args([
        "lambda",
        "build",
        "--release",
        "--disable-optimizations",
        "--target",
        "x86_64-unknown-linux-gnu.2.26",
    ]);
    let folder = tempfile::tempdir()?;
    let built = project.executable(build.arg("--lambda-dir").arg(folder.path()))?;
    let moved = folder.path().join(Path::new(built.file_name().unwrap_or_default())).join("bootstrap");
    std::fs::read(moved).context("cargo-lambda left no bootstrap")
}

/// Returns the version of glibc that the executable needs; none if it is static.
pub fn check(executable: &[u8], runtime: Runtime) -> Result<Option<String>> {
    let elf = ElfFile64::<Endianness>::parse(executable)
        .ok()
        .filter(|elf| elf.architecture() == Architecture::X86_64);
    let elf = elf
        .with_context(|| format!("the bootstrap is not an x86-64 Linux executable. {CARGO_LAMBDA_ADVICE}"))?;
    let Some(needed) = needed_glibc(&elf)? else { return Ok(None) };
    let dotted = |[major, minor]: [u32; 2]| format!("{major}.{minor}");
    let (name, has) = (runtime.name(), dotted(runtime.glibc()));
    ensure!(
        needed <= runtime.glibc(),
        "the bootstrap needs glibc {}, but {name} has {has}. {CARGO_LAMBDA_ADVICE}",
        dotted(needed)
    );
    Ok(Some(dotted(needed)))
}

fn needed_glibc(elf: &ElfFile64<Endianness>) -> Result<Option<[u32; 2]>> {
    let (endian, sections) = (elf.endian(), elf.elf_section_table());
    let Some((mut libraries, names)) = sections.gnu_verneed(endian, elf.data())? else { return Ok(None) };
    let (names, mut newest) = (sections.strings(endian, elf.data(), names)?, None);
    while let Some((_, mut versions)) = libraries.next()? {
        while let Some(version) = versions.next()? {
            let name = String::from_utf8_lossy(version.name(endian, names)?);
            let mut numbers =
                name.strip_prefix("GLIBC_").unwrap_or_default().split('.').map(|number| number.parse().ok());
            // The loader does without a weak version.
            if let (Some(Some(major)), Some(Some(minor))) = (numbers.next(), numbers.next())
                && !version.vna_flags.get(endian).contains(VER_FLG_WEAK)
            {
                newest = newest.max(Some([major, minor]));
            }
        }
    }
    Ok(newest)
}
