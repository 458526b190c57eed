//! The resource type project around the current folder: its files, and how cargo builds its handler.
//!
//! A project is a folder with a `.rpdk-config`. Its files have the names that AWS's `cfn` gives them, so
//! both tools work on the same folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Message;
use cfn_local::Document;
use serde_json::Value;

pub const CONFIG_FILE: &str = ".rpdk-config";
pub const TYPE_CONFIGURATION_FILE: &str = "type-configuration.json";

pub struct Project {
    /// The folder with `.rpdk-config`. It is the empty path if that is the current folder.
    pub root: PathBuf,
    pub type_name: String,
    /// The content of `.rpdk-config`.
    pub config: Value,
}

/// `Org::Svc::Res` as `org-svc-res`, after which `cfn` names the schema and the package.
pub fn hyphenated(type_name: &str) -> String {
    type_name.to_lowercase().replace("::", "-")
}

/// Reads a JSON or YAML file in which no key is repeated.
pub fn read_value(path: &Path) -> Result<Value> {
    Ok(Document::read(path)?.into_value(&path.display().to_string())?)
}

/// The schema that the command line names, or else the current project's.
pub fn chosen_schema(given: Option<PathBuf>) -> Result<PathBuf> {
    match given {
        Some(schema) => Ok(schema),
        None => Ok(Project::find()?.schema_path()),
    }
}

/// The cargo that started this program, or else the one on `PATH`.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

impl Project {
    /// Looks in the current folder and then in its parents.
    pub fn find() -> Result<Self> {
        let here = std::env::current_dir()?;
        let Some(root) = here.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file()) else {
            bail!(
                "{} is not in a resource type project: no {CONFIG_FILE} found. Start one with `cargo cfn new`",
                here.display()
            );
        };
        // An empty root keeps the paths in messages short when the user is in the project's own folder.
        let root = if root == here { PathBuf::new() } else { root.into() };

        let config = read_value(&root.join(CONFIG_FILE))?;
        let Some(type_name) = config["typeName"].as_str() else {
            bail!("{CONFIG_FILE} has no `typeName`");
        };
        Ok(Self { root, type_name: type_name.to_owned(), config })
    }

    pub fn schema_path(&self) -> PathBuf {
        self.root.join(hyphenated(&self.type_name) + ".json")
    }

    /// Where the package goes unless the user says otherwise.
    pub fn package_path(&self) -> PathBuf {
        self.root.join(hyphenated(&self.type_name) + ".zip")
    }

    /// Makes a debug build, and returns the handler's executable.
    pub fn build(&self) -> Result<PathBuf> {
        self.build_with(cargo().arg("build"))
    }

    /// Runs a cargo build command on the project, and returns the handler's executable. The compiler's
    /// messages go to standard error.
    pub fn build_with(&self, build: &mut Command) -> Result<PathBuf> {
        // The root may be the empty path, in which no process can start.
        let folder = Path::new(".").join(&self.root);
        let output = build
            .current_dir(folder)
            .arg("--message-format=json-render-diagnostics")
            .stdin(Stdio::null())
            .stderr(Stdio::inherit())
            .output()
            .context("cargo could not be started")?;
        ensure!(output.status.success(), "the project does not build");

        self.pick_handler(executables(&output.stdout)?)
    }

    /// The only executable, or among several the one that is named after the type or `bootstrap`.
    fn pick_handler(&self, mut built: Vec<Executable>) -> Result<PathBuf> {
        let usual_name = hyphenated(&self.type_name);
        if built.len() > 1 {
            built.retain(|executable| executable.name == usual_name || executable.name == "bootstrap");
        }

        match built.pop() {
            Some(handler) => Ok(handler.path),
            None => bail!(
                "cannot tell which binary is the handler: give the project one, or name it {usual_name}"
            ),
        }
    }
}

/// A program that cargo has built.
struct Executable {
    /// The name of its target in `Cargo.toml`.
    name: String,
    path: PathBuf,
}

/// The programs that cargo's JSON messages announce.
fn executables(messages: &[u8]) -> Result<Vec<Executable>> {
    let mut built = Vec::new();
    for message in Message::parse_stream(messages) {
        if let Message::CompilerArtifact(artifact) = message?
            && let Some(path) = artifact.executable
        {
            built.push(Executable { name: artifact.target.name, path: path.into_std_path_buf() });
        }
    }
    Ok(built)
}
