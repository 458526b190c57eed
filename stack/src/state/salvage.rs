//! Reads another stack's journal for as much as it yields.
//!
//! A damaged or newer file must not block other stacks. But the resources that it does name are still
//! that stack's, and no other may take or delete them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::format::{apply_line, readable_entries, whole_lines};
use super::tree::{Entry, Tree};
use crate::error::Error;

/// A tree that may lack steps, and so is never written back.
#[derive(Default)]
pub(super) struct Salvage {
    pub tree: Tree,
    /// How far the file has been read.
    bytes: u64,
    lines: usize,
    /// Whether a fault of this file has been returned already.
    has_reported: bool,
}

impl Salvage {
    /// Reads what was appended since the last call. Returns the file's first fault, once.
    pub fn catch_up(&mut self, path: &Path) -> Option<Error> {
        let fault = match self.read_on(path) {
            Ok(first_fault) => first_fault?,
            Err(error) => error.to_string(),
        };
        if self.has_reported {
            return None;
        }
        self.has_reported = true;
        Some(Error::state(path, fault))
    }

    /// Applies the new lines, and returns what is wrong with the first that cannot be applied whole.
    fn read_on(&mut self, path: &Path) -> io::Result<Option<String>> {
        if path.metadata()?.len() == self.bytes {
            return Ok(None);
        }
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(self.bytes))?;
        let mut appended = Vec::new();
        file.read_to_end(&mut appended)?;

        let mut first_fault = None;
        for line in whole_lines(&appended) {
            self.bytes += line.len() as u64;
            self.lines += 1;
            if let Err(fault) = apply_line(&mut self.tree, self.lines, line) {
                first_fault.get_or_insert(fault);
                self.apply_readable_entries(line);
            }
        }
        Ok(first_fault)
    }

    fn apply_readable_entries(&mut self, line: &[u8]) {
        for entry in readable_entries(line) {
            // The line that opened the stack may be the damaged one.
            if let Entry::Resource { stack, .. } = &entry
                && !self.tree.stacks.contains_key(stack)
            {
                self.tree.apply(Entry::Opened { stack: stack.clone(), parent: None, time: String::new() });
            }
            self.tree.apply(entry);
        }
    }
}
