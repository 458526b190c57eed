//! Builds the subjects as a new project would be built, and weighs their zips.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cfn_local::Bootstrap;

use crate::python;
use crate::shell::{self, Run};

/// Builds a binary of `bench/`, for `schema` if one is given. It is a copy, since the next build may replace it.
pub fn of_bench(bin: &str, schema: Option<&Path>) -> Result<PathBuf> {
    let schema = schema.map(fs::canonicalize).transpose()?;
    shell::cargo("build --quiet --locked --release --package cfn-bench --bin")
        .arg(bin)
        .envs(schema.as_ref().map(|schema| ("BENCH_SCHEMA", schema)))
        .run()?;
    let built = shell::target_dir().join("release").join(bin);
    let copy = built.with_extension(if schema.is_some() { "other-schema" } else { "own-schema" });
    fs::copy(built, &copy)?;
    Ok(copy)
}

/// Builds the example of a hook.
pub fn hook() -> Result<PathBuf> {
    let package = "example-encrypted-storage";
    // A new project's build script links this way.
    let link = cfg!(target_arch = "x86_64").then_some("-Clink-arg=-no-pie");
    shell::cargo("rustc --quiet --locked --release --package").args([package, "--"]).args(link).run()?;
    Ok(shell::target_dir().join("release").join(package))
}

/// A function in `bench/`, under AWS's runtime client for Python.
pub fn in_python(function: &str) -> Result<Bootstrap> {
    let python = Bootstrap::new(python::CFN.install()?.join("python"));
    Ok(python.args(["-B", "-m", "awslambdaric", function]).current_dir(shell::repository().join("bench")))
}

/// The size of a zip of these files, at the compression that `cargo cfn package` uses.
pub fn zipped_mb(files: &[PathBuf]) -> Result<f64> {
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(9));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (index, file) in files.iter().enumerate() {
        zip.start_file(index.to_string(), options)?;
        zip.write_all(&fs::read(file)?)?;
    }
    Ok(zip.finish()?.into_inner().len() as f64 / 1e6)
}

/// The Python library with its dependencies, as its plugin would package it.
pub fn python_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut install = python::uv()?;
    install.args(["pip", "install", "cloudformation-cli-python-lib", "--target"]).arg(folder);
    install.arg("--constraints").arg(python::CFN.pins());
    install.arg("--python").arg(python::CFN.install()?.join("python")).run()?;

    let listing = shell::command("find", [folder]).args(["-type", "f"]).read()?;
    Ok(listing.lines().map(PathBuf::from).collect())
}
