//! Reads template files, within limits of size and nesting.
//!
//! Each file is read once, so a deployment runs what was checked even if the file changes meanwhile.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cfn_local::Document;

use super::parsed::Template;
use super::{parse, size};

const MAX_BYTES: u64 = 1024 * 1024;
const MAX_POINTER_BYTES: usize = 20_000_000;
const MAX_NESTING: usize = 100;

/// The templates that one command has read. Its errors are messages for the user.
#[derive(Default)]
pub(crate) struct Loader {
    /// By canonical path.
    templates: HashMap<PathBuf, Arc<Template>>,
}

impl Loader {
    pub fn load(&mut self, file: &Path) -> Result<Arc<Template>, String> {
        // A pipe has no canonical path.
        let identity = file.canonicalize().unwrap_or_else(|_| file.into());
        if let Some(template) = self.templates.get(&identity) {
            return Ok(template.clone());
        }
        let (document, text) = read_document(file)?;
        let template = Arc::new(Template { text, ..parse::from_document(document, file.into()) });
        self.templates.insert(identity, template.clone());
        Ok(template)
    }

    /// The template at a `TemplateURL` in the last of `ancestors`, which start with the root's template.
    pub fn load_nested(&mut self, ancestors: &[Arc<Template>], url: &str) -> Result<Arc<Template>, String> {
        let Some(path) = local_path(url) else {
            return Err(format!(
                "a remote TemplateURL is not supported; add --mock-others, or give the path of a local file \
                 instead of {url}"
            ));
        };
        if ancestors.len() > MAX_NESTING {
            return Err(format!("stacks are nested deeper than the limit of {MAX_NESTING} levels"));
        }
        let folder = ancestors.last().and_then(|parent| parent.file.parent()).unwrap_or(Path::new(""));
        let template = self.load(&folder.join(path))?;
        if ancestors.iter().any(|ancestor| Arc::ptr_eq(ancestor, &template)) {
            return Err(format!("Circular nesting: {} includes itself", template.file.display()));
        }
        Ok(template)
    }
}

/// The path in a `TemplateURL`, unless that is remote.
pub(super) fn local_path(url: &str) -> Option<&str> {
    let path = url.strip_prefix("file://").unwrap_or(url);
    (!path.contains("://")).then_some(path)
}

/// The parsed file, and its text.
fn read_document(file: &Path) -> Result<(Document, String), String> {
    let name = file.display().to_string();
    let mut bytes = Vec::new();
    // One byte past the limit is enough to tell that a file is too large.
    File::open(file)
        .and_then(|open| open.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("{name}: {error}"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(format!("{name}: Template may not exceed {MAX_BYTES} bytes (1 MB) in size"));
    }
    let document = Document::from_reader(bytes.as_slice(), &name).map_err(|error| error.to_string())?;
    if size::pointer_bytes(document.value(), 0) > MAX_POINTER_BYTES {
        return Err(format!(
            "{name}: the paths to all its values are longer than the limit of 20 MB together; \
             shorten the keys that have many values under them"
        ));
    }
    Ok((document, String::from_utf8_lossy(&bytes).into_owned()))
}
