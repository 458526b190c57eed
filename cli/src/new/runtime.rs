//! Where a new project takes the toolkit's crates from.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

pub enum Runtime {
    Git(String),
    /// A checkout, with `handler/` and the others in it.
    Checkout(PathBuf),
    /// A folder of unpacked `.crate` files.
    Packages(PathBuf),
}

impl Runtime {
    pub fn locate(given: Option<&str>) -> Result<Self> {
        match given {
            Some(url) if url.contains("://") => Ok(Self::Git(url.into())),
            Some(path) => Self::in_folder(Path::new(path))
                .with_context(|| format!("{path} is neither a checkout of the toolkit nor a git URL such as https://host/repository")),
            None => Self::in_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
                .context("the source that this program was built from is gone; name a copy with --runtime PATH_OR_GIT_URL"),
        }
    }

    fn in_folder(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let is_there = |runtime: &Self| {
            runtime.folder("handler").is_some_and(|handler| handler.join("Cargo.toml").is_file())
        };
        [Self::Checkout(folder.clone()), Self::Packages(folder)].into_iter().find(is_there)
    }

    fn folder(&self, part: &str) -> Option<PathBuf> {
        match self {
            Self::Git(_) => None,
            Self::Checkout(root) => Some(root.join(part)),
            Self::Packages(root) => Some(root.join(format!("cfn-{part}-{}", env!("CARGO_PKG_VERSION")))),
        }
    }

    /// The source of the crate `cfn-{part}`, as a TOML key and value. TOML reads JSON's strings.
    pub fn dependency(&self, part: &str) -> String {
        match self.folder(part) {
            Some(folder) => format!("path = {}", json!(folder.to_string_lossy())),
            None => format!("git = {}", json!(self.to_string())),
        }
    }

    /// Packages ask a registry for each other.
    pub fn patch(&self) -> String {
        match self {
            Self::Packages(_) => {
                format!("\n[patch.crates-io]\ncfn-schema = {{ {} }}\n", self.dependency("schema"))
            }
            _ => String::new(),
        }
    }

    /// The versions that the toolkit was tested with, as a project's starting point.
    pub fn lock_file(&self) -> Option<String> {
        let folder = if let Self::Checkout(root) = self { root.clone() } else { self.folder("handler")? };
        std::fs::read_to_string(folder.join("Cargo.lock")).ok()
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Git(url) => f.write_str(url),
            Self::Checkout(root) | Self::Packages(root) => root.display().fmt(f),
        }
    }
}
