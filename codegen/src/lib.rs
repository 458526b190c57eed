//! Generates lossless Rust models from a CloudFormation provider schema.
//!
//! Call [`compile`] from `build.rs`, and include the result with `cfn_handler::include_resource!`:
//!
//! ```no_run
//! fn main() -> Result<(), cfn_codegen::Error> {
//!     cfn_codegen::compile("example-storage-shelf.json")
//! }
//! ```

mod docs;
mod emit;
mod error;
mod layout;
mod names;

use std::path::{Path, PathBuf};

use cfn_schema::{ProblemKind, Provider};

pub use error::Error;

/// Writes the models of a schema to `$OUT_DIR/<file stem>.rs`.
///
/// Cargo is told to run the build script again when the schema changes, or a file that it refers to.
/// A pattern that cannot be enforced and a write-only pointer that protects nothing are build
/// warnings. A build script may call this for any number of schemas.
pub fn compile(schema: impl AsRef<Path>) -> Result<(), Error> {
    let schema = schema.as_ref();
    let provider = load(schema)?;
    for file in provider.files() {
        // A line break in a file's name would start a directive of its own.
        println!("cargo:rerun-if-changed={}", file.display().to_string().replace(['\n', '\r'], " "));
    }
    for problem in provider.problems() {
        let is_dead_secret =
            problem.kind == ProblemKind::DeadPointer && problem.pointer.starts_with("/writeOnly");
        if is_dead_secret || problem.kind == ProblemKind::SkippedPattern {
            println!("cargo:warning={problem}");
        }
    }
    let folder = std::env::var_os("OUT_DIR")
        .ok_or_else(|| Error::new("OUT_DIR is not set. Call `compile` from build.rs, or use `generate`."))?;
    let mut name = schema.file_stem().unwrap_or_default().to_owned();
    name.push(".rs");
    let (file, source) = (PathBuf::from(folder).join(name), emit::source(&provider)?);
    // An untouched file spares the crate a rebuild.
    if std::fs::read(&file).is_ok_and(|old| old == source.as_bytes()) {
        return Ok(());
    }
    std::fs::write(&file, source)
        .map_err(|error| Error::new(format!("{} cannot be written: {error}", file.display())))
}

/// Returns the source that [`compile`] would write.
pub fn generate(schema: impl AsRef<Path>) -> Result<String, Error> {
    emit::source(&load(schema.as_ref())?)
}

fn load(schema: &Path) -> Result<Provider, Error> {
    Provider::load(schema).map_err(|error| Error::new(error.to_string()))
}
