//! One tree's file: a version line, then a line for each step, only ever appended.
//!
//! A line counts once its newline is there, so a kill leaves either all of a step or none of it.
//!
//! A version line may also stand later in the file, and holds from there on. That is how a later
//! release adds entries to an older file in a way that this one refuses clearly.

use std::collections::BTreeSet;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Entry, Resource, Tree};
use crate::Error;

const VERSION: u64 = 1;

pub(crate) struct Journal {
    pub tree: Tree,
    pub(super) path: PathBuf,
    /// Opened at the first write, so that reading changes nothing.
    file: Option<File>,
    /// The bytes that whole lines take.
    length: u64,
    staged: Vec<Entry>,
    edited: BTreeSet<(String, String)>,
}

/// Options for a file that only its owner can read.
pub(super) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).append(true).read(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

pub(super) fn whole_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"))
}

/// Takes in the line with this number, or says why the file cannot be read past it.
pub(super) fn apply_line(tree: &mut Tree, number: usize, line: &[u8]) -> Result<(), String> {
    // serde's own message could quote a secret.
    let damaged = || {
        format!(
            "line {number} is damaged, or is from a newer cargo-cfn. Use that, restore the file, or remove \
             it to forget the stack"
        )
    };
    if number == 1 || line.starts_with(b"{") {
        let header: Value = serde_json::from_slice(line).map_err(|_| damaged())?;
        return match header["version"].as_u64().ok_or_else(damaged)? {
            ..=VERSION => Ok(()),
            version => Err(format!(
                "from line {number} on, this state has version {version}, and this release reads up to \
                 version {VERSION}; use a newer cargo-cfn"
            )),
        };
    }
    let mut reader = serde_json::Deserializer::from_slice(line);
    // A value that was just within the limit on its way in is past it inside an entry.
    reader.disable_recursion_limit();
    let entries = Vec::<Entry>::deserialize(&mut reader).map_err(|_| damaged())?;
    entries.into_iter().try_for_each(|entry| tree.apply(entry).ok_or_else(damaged))
}

impl Journal {
    pub(super) fn empty(path: PathBuf) -> Self {
        let (tree, file, length, staged, edited) = Default::default();
        Self { tree, path, file, length, staged, edited }
    }

    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|error| Error::state(path, error))?;
        let mut journal = Self::empty(path.into());
        for (number, line) in (1..).zip(whole_lines(&bytes)) {
            apply_line(&mut journal.tree, number, line).map_err(|fault| Error::state(path, fault))?;
            journal.length += line.len() as u64;
        }
        Ok(journal)
    }

    /// Applies a change now, and writes it with the next [`save`](Self::save).
    pub fn stage(&mut self, entry: Entry) {
        self.staged.push(entry.clone());
        self.tree.apply(entry);
    }

    /// Like [`stage`](Self::stage), for a change to one resource.
    pub fn edit(&mut self, stack: &str, id: &str, change: impl FnOnce(&mut Resource)) {
        if let Some(state) = self.tree.stacks.get_mut(stack) {
            change(state.resources.entry(id.into()).or_default());
            self.edited.insert((stack.into(), id.into()));
        }
    }

    /// Writes all that is staged as one step.
    pub fn save(&mut self) -> Result<(), Error> {
        let mut entries = std::mem::take(&mut self.staged);
        for (stack, id) in std::mem::take(&mut self.edited) {
            let resource = self.tree.stacks[&stack].resources.get(&id).cloned().map(Box::new);
            entries.push(Entry::Resource { stack, id, resource });
        }
        if entries.is_empty() {
            return Ok(());
        }
        self.append(&entries).map_err(|error| Error::state(&self.path, error))
    }

    fn append(&mut self, entries: &[Entry]) -> std::io::Result<()> {
        let header =
            if self.length == 0 { format!("{}\n", json!({ "version": VERSION })) } else { String::new() };
        let text = header + &serde_json::to_string(entries)? + "\n";
        let file = match &mut self.file {
            Some(file) => file,
            closed => {
                // A kill may have left half a line.
                if self.path.exists() {
                    OpenOptions::new().write(true).open(&self.path)?.set_len(self.length)?;
                }
                closed.insert(private_file().open(&self.path)?)
            }
        };
        file.write_all(text.as_bytes())?;
        self.length += text.len() as u64;
        Ok(())
    }
}
