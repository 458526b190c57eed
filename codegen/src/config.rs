//! The options of a build, and its steps: load the schema, tell cargo, print the models, write them.

use std::path::{Path, PathBuf};

use cfn_schema::{Definitions, Extension, HookSchema};

use crate::error::Error;
use crate::input::Input;
use crate::sharing::{Named, SharedFile};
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
    shared: Vec<Named>,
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

    /// Takes the types of the definitions in `file` from `module`, instead of generating them again.
    ///
    /// `module` is the Rust path under which the result of [`compile_definitions`](Self::compile_definitions) is
    /// found, such as `::shared` or `crate::common`. Each type is re-exported under the name that it would have
    /// had. Call this once for each shared file. A relative `file` starts at the current directory.
    ///
    /// Compiling fails if the schema never refers to the file, or needs a form of a type that the file does not
    /// give it. The error then has the entries to add to that file.
    ///
    /// ```no_run
    /// fn main() -> Result<(), cfn_codegen::Error> {
    ///     cfn_codegen::Config::new()
    ///         .shared_definitions("../../shared/common.json", "::shared")
    ///         .compile("example-storage-shelf.json")
    /// }
    /// ```
    pub fn shared_definitions(&mut self, file: impl Into<PathBuf>, module: impl Into<String>) -> &mut Self {
        self.shared.push(Named { file: file.into(), module: module.into() });
        self
    }

    /// Writes the models of a schema to `<file stem>.rs` in the output folder, replacing any such file.
    ///
    /// Cargo is told what to watch and what to warn of, as [`compile`](crate::compile) describes. One
    /// `Config` may compile any number of schemas.
    pub fn compile(&self, schema: impl AsRef<Path>) -> Result<(), Error> {
        let extension = Extension::load(&schema).map_err(Error::new)?;
        match extension.hook() {
            Some(hook) => self.write_hook(hook, schema.as_ref()),
            None => self.write(Input::Resource(extension.provider()), schema.as_ref()),
        }
    }

    /// Writes the types of a file's `definitions` to `<file stem>.rs` in the output folder, for schemas to
    /// [share](Self::shared_definitions). `cfn_handler::include_resource!` brings them in.
    ///
    /// Beside `definitions`, the file may have two lists of paths such as `/definitions/Login/Password`.
    /// `optionalProperties` makes an `Option` of a required property, and `hiddenProperties` keeps a property or a
    /// whole definition out of `Debug`.
    pub fn compile_definitions(&self, file: impl AsRef<Path>) -> Result<(), Error> {
        let definitions = Definitions::load(&file).map_err(Error::new)?;
        self.write(Input::Definitions(&definitions), file.as_ref())
    }

    /// Writes the code for `input`, which was loaded from `path`.
    fn write(&self, input: Input, path: &Path) -> Result<(), Error> {
        let source = emit::source(input, &self.watch_with_shared_files(input)?)?;
        output::write(&self.prepare_folder()?, path, &source)
    }

    fn write_hook(&self, hook: &HookSchema, path: &Path) -> Result<(), Error> {
        let filled = hook.filled_schema();
        let shared_files = self.watch_with_shared_files(Input::Hook(hook.provider(), &filled))?;
        // Cargo runs the script at every build while a watched path is missing, so only a needed one is watched.
        let folder = hook.targets_folder();
        if folder.exists() || !hook.named_types().is_empty() {
            cargo::watch(&[folder]);
        }
        let targets = hook.target_schemas().map_err(Error::new)?;
        for target in &targets {
            cargo::watch(target.files());
        }
        output::write(&self.prepare_folder()?, path, &emit::hook_source(hook, &targets, &shared_files)?)
    }

    /// Tells cargo of the input and of the files that it shares, and returns those.
    fn watch_with_shared_files(&self, input: Input) -> Result<Vec<SharedFile>, Error> {
        cargo::print_directives(input);
        let shared_files = SharedFile::load_all(input, &self.shared)?;
        for file in &shared_files {
            cargo::watch(file.definitions.files());
        }
        Ok(shared_files)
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
