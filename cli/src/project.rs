//! The project of a resource type or a hook: its folder and its files.
//!
//! A project is a folder with a `.rpdk-config`. Its files have the names that AWS's `cfn` gives them, so
//! both tools work on the same folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use cfn_local::Document;
use serde_json::Value;

use crate::workspace::Workspace;

pub const CONFIG_FILE: &str = ".rpdk-config";
pub const SKIPS_FILE: &str = "skipped-checks.json";
pub const TYPE_CONFIGURATION_FILE: &str = "type-configuration.json";

#[derive(Clone)]
pub struct Project {
    /// The folder with `.rpdk-config`. It is the empty path if that is the current folder.
    pub root: PathBuf,
    pub type_name: String,
    /// The content of `.rpdk-config`.
    pub config: Value,
    /// The name of its crate, if it was found as a member of a workspace.
    pub package: Option<String>,
}

/// `Org::Svc::Res` as `org-svc-res`, after which `cfn` names the schema and the package.
pub fn hyphenated(type_name: &str) -> String {
    type_name.to_lowercase().replace("::", "-")
}

/// The name of the zip for the registry, by which the template refers to it.
pub fn package_name(type_name: &str) -> String {
    hyphenated(type_name) + ".zip"
}

/// The name of the zip with a custom resource's function, by which its template refers to it.
pub fn custom_package_name(type_name: &str) -> String {
    hyphenated(type_name) + "-custom.zip"
}

/// The name of the zip with a Lambda hook's function, by which its template refers to it.
pub fn lambda_package_name(type_name: &str) -> String {
    hyphenated(type_name) + "-lambda.zip"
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

impl Project {
    /// Looks in the current folder and then in its parents.
    pub fn find() -> Result<Self> {
        let here = std::env::current_dir()?;
        let Some(root) = here.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file()) else {
            bail!(
                "{} is not in a resource type project: no {CONFIG_FILE} found. {}",
                here.display(),
                advice_outside_projects()
            );
        };
        // An empty root keeps the paths in messages short when the user is in the project's own folder.
        let root = if root == here { PathBuf::new() } else { root.into() };
        Self::open(root)
    }

    /// The project whose `.rpdk-config` is in `root`.
    pub fn open(root: PathBuf) -> Result<Self> {
        let file = root.join(CONFIG_FILE);
        let config = read_value(&file)?;
        let Some(type_name) = config["typeName"].as_str() else {
            bail!("{} has no `typeName`", file.display());
        };
        Ok(Self { root, type_name: type_name.to_owned(), config, package: None })
    }

    pub fn schema_path(&self) -> PathBuf {
        self.root.join(hyphenated(&self.type_name) + ".json")
    }

    pub fn is_hook(&self) -> bool {
        self.config["artifact_type"] == "HOOK"
    }

    /// The root as a path in which a process can start, which the empty one is not.
    pub fn folder(&self) -> PathBuf {
        Path::new(".").join(&self.root)
    }
}

/// What to do in a folder that belongs to no project.
fn advice_outside_projects() -> &'static str {
    let has_types = Workspace::around(Path::new(".")).is_ok_and(|workspace| !workspace.members.is_empty());
    if has_types {
        "Choose among the workspace's types with --workspace or -p NAME, or go to the folder of one"
    } else {
        "Start one with `cargo cfn new`"
    }
}
