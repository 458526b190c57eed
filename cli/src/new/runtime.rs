//! Where a new project takes the toolkit's crates from, and how its `Cargo.toml` says so.
//!
//! The crates are not published, so the source is a git URL or a folder. A folder is accepted only if
//! `cfn-handler` is in it.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

pub enum Runtime {
    /// The URL of a repository.
    Git(String),
    /// A checkout, with `handler/` and the others in it.
    Checkout(PathBuf),
    /// A folder of unpacked `.crate` files.
    Packages(PathBuf),
}

impl Runtime {
    /// Interprets `--runtime`. Without it, this is the source that the program was built from.
    pub fn locate(given: Option<&str>) -> Result<Self> {
        match given {
            Some(url) if url.contains("://") => Ok(Self::Git(url.into())),
            Some(path) => Self::in_folder(Path::new(path)).with_context(|| {
                format!(
                    "{path} is neither a checkout of the toolkit nor a git URL such as https://host/repository"
                )
            }),
            None => {
                let own_source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
                Self::in_folder(&own_source).context(
                    "the source that this program was built from is gone; name a copy with --runtime PATH_OR_GIT_URL",
                )
            }
        }
    }

    /// Tells a checkout from unpacked packages by where the handler crate is.
    fn in_folder(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let layouts = [Self::Checkout(folder.clone()), Self::Packages(folder)];
        layouts.into_iter().find(Self::has_handler_crate)
    }

    fn has_handler_crate(&self) -> bool {
        self.folder("handler").is_some_and(|handler| handler.join("Cargo.toml").is_file())
    }

    /// The folder of the crate `cfn-{part}`, unless it comes from git.
    fn folder(&self, part: &str) -> Option<PathBuf> {
        match self {
            Self::Git(_) => None,
            Self::Checkout(root) => Some(root.join(part)),
            Self::Packages(root) => Some(root.join(format!("cfn-{part}-{}", env!("CARGO_PKG_VERSION")))),
        }
    }

    /// The source of the crate `cfn-{part}`, as a TOML key and value.
    pub fn dependency(&self, part: &str) -> String {
        // `json!` does the quoting, since TOML reads JSON's strings.
        match self.folder(part) {
            Some(folder) => format!("path = {}", json!(folder.to_string_lossy())),
            None => format!("git = {}", json!(self.to_string())),
        }
    }

    /// The manifest's `[patch]` section, if it needs one.
    ///
    /// Packaging removes the paths between our crates, so unpacked ones would ask the registry for
    /// `cfn-schema`. The patch points them at its folder instead.
    pub fn patch(&self) -> String {
        match self {
            Self::Packages(_) => {
                format!("\n[patch.crates-io]\ncfn-schema = {{ {} }}\n", self.dependency("schema"))
            }
            Self::Git(_) | Self::Checkout(_) => String::new(),
        }
    }

    /// The toolkit's `Cargo.lock`, so that a project starts from the versions that were tested.
    pub fn lock_file(&self) -> Option<String> {
        let folder = match self {
            Self::Git(_) => return None,
            Self::Checkout(root) => root.clone(),
            Self::Packages(_) => self.folder("handler")?,
        };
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
