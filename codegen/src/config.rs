//! The options of a build, and its steps: load the schema, tell cargo, print the models, write them.

use std::path::{Path, PathBuf};

use cfn_schema::Provider;

use crate::error::Error;
use crate::{cargo, emit, output};

/// The options for generating models. With none set, it does what [`compile`](crate::compile) does.
///
/// ```no_run
/// fn main() -> Result<(), cfn_codegen::Error> {
///     // Writes src/generated/shelf.rs.
///     cfn_codegen::Config::new().out_dir("src/generated").compile("shelf.json")
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// `None` for cargo's `OUT_DIR`.
    out_dir: Option<PathBuf>,
}

impl Config {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes the models into this folder instead of `$OUT_DIR`, and creates it if need be.
    ///
    /// A relative path starts at the current directory, which in a build script is the package's root.
    /// `cfn_handler::include_resource!` looks only in `$OUT_DIR`, so bring such a file in with `include!`.
    pub fn out_dir(&mut self, folder: impl Into<PathBuf>) -> &mut Self {
        self.out_dir = Some(folder.into());
        self
    }

    /// Writes the models of a schema to `<file stem>.rs` in the output folder, replacing any such file.
    ///
    /// Cargo is told what to watch and what to warn of, as [`compile`](crate::compile) describes. One
    /// `Config` may compile any number of schemas.
    pub fn compile(&self, schema: impl AsRef<Path>) -> Result<(), Error> {
        let schema = schema.as_ref();
        let provider = Provider::load(schema).map_err(Error::new)?;
        cargo::print_directives(&provider);
        let folder = self.prepare_folder()?;
        let source = emit::source(&provider)?;
        output::write(&folder, schema, &source)
    }

    /// The folder to write into. Cargo has created its own already.
    fn prepare_folder(&self) -> Result<PathBuf, Error> {
        let Some(folder) = &self.out_dir else { return cargo::out_dir() };
        // An empty path means the current directory too, but has no canonical form.
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        std::fs::create_dir_all(folder)
            .map_err(|error| Error::new(format!("{} cannot be created: {error}", folder.display())))?;
        Ok(folder.into())
    }
}
