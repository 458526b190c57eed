//! Limits a tree of nested stacks, in which a few small files can multiply.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::template::{Template, weight};

/// The service's limit on the resources that one operation on nested stacks may touch.
const MAX_RESOURCES: usize = 2500;
/// Each nested stack keeps its own copy of its template.
const MAX_TEMPLATE_BYTES: usize = 32 * 1024 * 1024;

/// What the stacks that were met so far add up to.
#[derive(Default)]
pub(super) struct TreeSize {
    resources: usize,
    /// The text of every stack's template.
    text_bytes: usize,
    /// The memory of each use of a file after the first, which can be a hundred times its text.
    repeated_bytes: usize,
    files: HashSet<PathBuf>,
}

impl TreeSize {
    pub fn add_stack(&mut self, template: &Template, resources: usize) {
        self.resources += resources;
        self.text_bytes += template.value.to_string().len();
        let is_first_use = self.files.insert(template.file.clone());
        if !is_first_use {
            self.repeated_bytes += weight(&template.value);
        }
    }

    /// The message for a tree that is too large.
    pub fn excess(&self) -> Option<String> {
        let template_bytes = self.text_bytes.max(self.repeated_bytes);
        if self.resources <= MAX_RESOURCES && template_bytes <= MAX_TEMPLATE_BYTES {
            return None;
        }
        Some(format!(
            "the nested stacks have more than the limit of {MAX_RESOURCES} resources or 32 MB of templates"
        ))
    }
}
