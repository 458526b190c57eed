//! Generates lossless Rust models from a CloudFormation provider schema.
//!
//! Call [`compile`] from `build.rs`, and include the result with `cfn_handler::include_resource!`:
//!
//! ```no_run
//! fn main() -> Result<(), cfn_codegen::Error> {
//!     cfn_codegen::compile("example-storage-shelf.json")
//! }
//! ```
//!
//! [`Config`] does the same with options, and [`generate`] returns the code instead of writing it.

mod cargo;
mod config;
mod docs;
mod emit;
mod error;
mod input;
mod layout;
mod names;
mod output;
mod sharing;

use std::path::Path;

use cfn_schema::Extension;

pub use config::Config;
pub use error::Error;
use input::Input;

/// Writes the models of a schema to `$OUT_DIR/<file stem>.rs`.
///
/// Cargo is told to run the build script again when the schema changes, or a file that it refers to.
/// A pattern that cannot be enforced, a write-only pointer that protects nothing and a name that two
/// imported definitions want are build warnings.
///
/// A hook's schema gives its configuration, and a module for each schema in `target-schemas/` beside it.
///
/// A build script may call this for any number of schemas. Two that have the same file stem and
/// different models are an error, since one would overwrite the other.
///
/// This is [`Config::compile`] without any option.
pub fn compile(schema: impl AsRef<Path>) -> Result<(), Error> {
    Config::new().compile(schema)
}

/// Returns the source that [`compile`] would write.
pub fn generate(schema: impl AsRef<Path>) -> Result<String, Error> {
    let extension = Extension::load(schema).map_err(Error::new)?;
    match extension.hook() {
        Some(hook) => emit::hook_source(hook, &hook.target_schemas().map_err(Error::new)?, &[]),
        None => emit::source(Input::Resource(extension.provider()), &[]),
    }
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
