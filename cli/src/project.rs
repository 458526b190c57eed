//! The resource type project around the current folder, and how it is built.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;
use cfn_local::Document;
use serde_json::Value;

pub const CONFIG_FILE: &str = ".rpdk-config";
pub const TYPE_CONFIGURATION_FILE: &str = "type-configuration.json";

pub struct Project {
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

pub fn schema_or_projects(given: Option<PathBuf>) -> Result<PathBuf> {
    given.map_or_else(|| Ok(Project::find()?.schema_path()), Ok)
}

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
        // Paths in messages stay short in the usual case.
        let root = if root == here { PathBuf::new() } else { root.into() };
        let config = read_value(&root.join(CONFIG_FILE))?;
        let type_name = config["typeName"]
            .as_str()
            .with_context(|| format!("{CONFIG_FILE} has no `typeName`"))?
            .to_owned();
        Ok(Self { root, type_name, config })
    }

    pub fn schema_path(&self) -> PathBuf {
        self.root.join(hyphenated(&self.type_name) + ".json")
    }

    /// A debug build, whose compiler messages go to standard error.
    pub fn build(&self) -> Result<PathBuf> {
        self.executable(cargo().arg("build"))
    }

    /// Runs a cargo build command on the project, and returns the handler that it made.
    pub fn executable(&self, build: &mut Command) -> Result<PathBuf> {
        build.current_dir(Path::new(".").join(&self.root)).arg("--message-format=json-render-diagnostics");
        let output = build
            .stdin(Stdio::null())
            .stderr(Stdio::inherit())
            .output()
            .context("cargo could not be started")?;
        if !output.status.success() {
            bail!("the project does not build");
        }
        let mut built = Vec::new();
        for message in Message::parse_stream(output.stdout.as_slice()) {
            if let Message::CompilerArtifact(artifact) = message? {
                built
                    .extend(artifact.executable.map(|path| (artifact.target.name, path.into_std_path_buf())));
            }
        }
        if built.len() > 1 {
            built.retain(|(name, _)| *name == hyphenated(&self.type_name) || name == "bootstrap");
        }
        let message = || {
            format!(
                "cannot tell which binary is the handler: give the project one, or name it {}",
                hyphenated(&self.type_name)
            )
        };
        Ok(built.pop().with_context(message)?.1)
    }
}
