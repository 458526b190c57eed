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
mod output;

use std::path::Path;

use cfn_schema::{ProblemKind, Provider};

pub use error::Error;

/// Writes the models of a schema to `$OUT_DIR/<file stem>.rs`.
///
/// Cargo is told to run the build script again when the schema changes, or a file that it refers to.
/// A pattern that cannot be enforced, a write-only pointer that protects nothing and a name that two
/// imported definitions want are build warnings.
///
/// A build script may call this for any number of schemas. Two that have the same file stem and
/// different models are an error, since one would overwrite the other.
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
        if is_dead_secret || matches!(problem.kind, ProblemKind::SkippedPattern | ProblemKind::SharedName) {
            println!("cargo:warning={problem}");
        }
    }
    let folder = std::env::var_os("OUT_DIR")
        .ok_or_else(|| Error::new("OUT_DIR is not set. Call `compile` from build.rs, or use `generate`."))?;
    output::write(Path::new(&folder), schema, &emit::source(&provider)?)
}

/// Returns the source that [`compile`] would write.
pub fn generate(schema: impl AsRef<Path>) -> Result<String, Error> {
    emit::source(&load(schema.as_ref())?)
}

fn load(schema: &Path) -> Result<Provider, Error> {
    Provider::load(schema).map_err(|error| Error::new(error.to_string()))
}
