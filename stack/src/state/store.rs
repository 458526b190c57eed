//! The folder of journals and locks: which file holds a stack, and who may write to it.
//!
//! A file that cannot be read blocks only the stacks that it may hold.

use std::fs::DirBuilder;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::journal::{Journal, private_file};
use super::lock::Lock;
use super::salvage::Salvage;
use super::tree::StackState;
use crate::error::Error;
use crate::stack_id::name_of;
use crate::status::Status;

/// The name of a nested stack starts with at least this much of its root's name.
pub(crate) const SHARED_PREFIX: usize = 100;

/// The stacks in a folder. Reading takes no lock, so it works during a deployment.
///
/// A stack is found by its id, or by its name until it is deleted.
///
/// ```
/// use cfn_stack::{Error, Store};
///
/// # let folder = tempfile::tempdir()?;
/// let store = Store::new(folder.path());
/// for stack in store.list()? {
///     println!("{} is {}", stack.stack_name, stack.stack_status);
/// }
/// assert!(matches!(store.describe("never-deployed"), Err(Error::NotFound(_))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

/// A stack that was looked up, in the journal that holds it.
pub(crate) struct Found {
    pub journal: Journal,
    pub stack_id: String,
}

impl Found {
    pub fn stack(&self) -> &StackState {
        &self.journal.tree.stacks[&self.stack_id]
    }
}

impl Store {
    /// The stacks under `folder`, which the first deployment makes. `cargo cfn` uses `.cfn`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into().join("stacks") }
    }

    /// Like [`find`](Self::find), for a stack that must exist.
    pub(crate) fn open(&self, name_or_id: &str) -> Result<Found, Error> {
        self.find(name_or_id)?
            .ok_or_else(|| Error::NotFound(format!("Stack with id {name_or_id} does not exist")))
    }

    /// Looks for a stack. It is an error, and not `None`, if the stack may be in a damaged file.
    pub(crate) fn find(&self, name_or_id: &str) -> Result<Option<Found>, Error> {
        let name = name_of(name_or_id);
        let mut fault = None;
        for path in self.journals()? {
            if !root_name(&path).is_some_and(|root| may_hold(root, name)) {
                continue;
            }
            match Journal::read(&path) {
                Ok(journal) => {
                    if let Some(stack) = journal.tree.find(name_or_id) {
                        let stack_id = stack.id.clone();
                        return Ok(Some(Found { journal, stack_id }));
                    }
                }
                Err(error) if self.is_lost_in(&path, name_or_id) => fault = Some(error),
                Err(_) => {}
            }
        }
        match fault {
            Some(error) => Err(error),
            None => Ok(None),
        }
    }

    /// Whether a file that cannot be read whole may be the one with this stack.
    fn is_lost_in(&self, path: &Path, name_or_id: &str) -> bool {
        let mut salvage = Salvage::default();
        salvage.catch_up(path);
        let tree = salvage.tree;
        // No step follows a finished deletion, so the name is free whatever else is damaged.
        let is_deleted = tree.root_stack().is_some_and(|root| root.status == Status::DeleteComplete);
        tree.find(name_or_id).is_some()
            || *path == self.path_of(name_or_id)
            || (root_name(path) == Some(name_or_id) && !is_deleted)
    }

    /// The file of a root stack: `NAME.UUID.jsonl`.
    fn path_of(&self, root_id: &str) -> PathBuf {
        let unique = root_id.rsplit('/').next().unwrap_or_default();
        self.folder.join(format!("{}.{unique}.jsonl", name_of(root_id)))
    }

    /// The journal of a new root stack. Its file appears at the first save.
    pub(crate) fn start(&self, stack_id: String) -> Journal {
        let mut journal = Journal::empty(self.path_of(&stack_id));
        journal.tree.root = stack_id;
        journal
    }

    /// The path of every journal.
    pub(crate) fn journals(&self) -> Result<Vec<PathBuf>, Error> {
        let entries = match std::fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(|error| Error::state(&self.folder, error))?,
        };
        let mut files = Vec::new();
        for entry in entries {
            let path = entry.map_err(|error| Error::state(&self.folder, error))?.path();
            if root_name(&path).is_some() {
                files.push(path);
            }
        }
        Ok(files)
    }

    /// Makes the folder, which git is to ignore because the journals hold secrets.
    fn prepare(&self) -> Result<(), Error> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder).map_err(|error| Error::state(&self.folder, error))?;

        // All of `.cfn` is ours. A parent of any other name may hold the caller's files, which git must see.
        let ignored = match self.folder.parent() {
            Some(parent) if parent.file_name() == Some(".cfn".as_ref()) => parent,
            _ => &self.folder,
        };
        let rules = ignored.join(".gitignore");
        if rules.metadata().is_ok_and(|file| file.len() > 0) {
            return Ok(());
        }
        std::fs::write(&rules, "*\n").map_err(|error| Error::state(&rules, error))
    }

    /// Takes the lock of this name, unless it is held.
    pub(crate) fn try_lock(&self, name: &str) -> Result<Option<Lock>, Error> {
        self.prepare()?;
        let path = self.folder.join(format!("{name}.lock"));
        let file = private_file().open(&path).map_err(|error| Error::state(&path, error))?;
        Lock::try_take(file).map_err(|error| Error::state(&path, error))
    }

    /// Takes the lock of a root stack, or says that another command has it.
    pub(crate) fn lock(&self, name: &str) -> Result<Lock, Error> {
        if let Some(lock) = self.try_lock(name)? {
            return Ok(lock);
        }
        let state = match self.find(name)? {
            Some(found) => format!("{} is in {} state and", found.stack_id, found.stack().status),
            None => name.into(),
        };
        Err(Error::Conflict(format!(
            "Stack:{state} can not be updated: another command is in progress on it"
        )))
    }
}

/// Whether the tree of the root stack `root` could have a stack called `name`, judging by the names alone.
fn may_hold(root: &str, name: &str) -> bool {
    // A nested stack is named `ROOT-LogicalId-SUFFIX`, and a long name is cut short.
    let is_nested = name.strip_prefix(root).is_some_and(|rest| rest.starts_with('-'));
    let is_nested_and_cut = root.get(..SHARED_PREFIX).is_some_and(|start| name.starts_with(start));
    root == name || is_nested || is_nested_and_cut
}

/// The name of the root stack, if this is the path of a journal.
fn root_name(path: &Path) -> Option<&str> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
    stem.split('.').next().filter(|name| !name.is_empty())
}
