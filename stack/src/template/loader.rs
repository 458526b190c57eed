//! Reads each template file once, so that a deployment runs what was checked.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cfn_local::Document;

use super::{Template, size};

const MAX_BYTES: u64 = 1024 * 1024;
const MAX_POINTER_BYTES: usize = 20_000_000;
const MAX_NESTING: usize = 100;

/// Runs one level of nested stacks, on more call stack if little is left.
pub(crate) fn with_room_to_recurse<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, level)
}

#[derive(Default)]
pub(crate) struct Loader {
    templates: HashMap<PathBuf, Arc<Template>>,
}

impl Loader {
    pub fn load(&mut self, file: &Path) -> Result<Arc<Template>, String> {
        let name = file.display().to_string();
        let unreadable = |error| format!("{name}: {error}");
        // A pipe has no canonical path.
        let identity = file.canonicalize().unwrap_or_else(|_| file.into());
        if let Some(template) = self.templates.get(&identity) {
            return Ok(template.clone());
        }
        let mut bytes = Vec::new();
        std::fs::File::open(file)
            .and_then(|open| open.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(unreadable)?;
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
        let template = Arc::new(Template::from_document(document, file.into()));
        self.templates.insert(identity, template.clone());
        Ok(template)
    }

    /// The template at a `TemplateURL` in the last of `ancestors`.
    pub fn load_nested(&mut self, ancestors: &[Arc<Template>], url: &str) -> Result<Arc<Template>, String> {
        let path = url.strip_prefix("file://").unwrap_or(url);
        if path.contains("://") {
            return Err(format!(
                "a remote TemplateURL is not supported; give the path of a local file instead of {url}"
            ));
        }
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
