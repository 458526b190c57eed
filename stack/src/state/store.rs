//! The folder of journals and locks, and the questions that need no handler.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::journal::private_file;
use super::{Journal, Salvage, StackState, Tree, name_of};
use crate::{Error, Stack, StackEvent, StackResource, StackSummary, Status};

/// The name of a nested stack starts with at least this much of its root's name.
pub(crate) const SHARED_PREFIX: usize = 100;

/// The stacks in a folder. Reading takes no lock, so it works during a deployment.
///
/// A stack is found by its id, or by its name until it is deleted.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The stacks under `folder`, which the first deployment makes. `cargo cfn` uses `.cfn`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into().join("stacks") }
    }

    /// Every stack, with nested and deleted ones, newest first.
    ///
    /// A state file that cannot be read is left out, and [`unreadable`](Self::unreadable) names it. It is
    /// an error only if no stack is left to list.
    pub fn list(&self) -> Result<Vec<StackSummary>, Error> {
        let mut summaries = Vec::new();
        let mut fault = None;
        for path in self.files(|_| true)? {
            match Journal::read(&path) {
                Ok(Journal { tree, .. }) => {
                    summaries.extend(tree.stacks.values().map(|stack| StackSummary::new(&tree, stack)))
                }
                Err(error) => fault = Some(error),
            }
        }
        summaries.sort_by(|a, b| b.creation_time.cmp(&a.creation_time));
        fault.filter(|_| summaries.is_empty()).map_or(Ok(summaries), Err)
    }

    /// What is wrong with each state file that cannot be read.
    pub fn unreadable(&self) -> Result<Vec<Error>, Error> {
        Ok(self.files(|_| true)?.iter().filter_map(|path| Journal::read(path).err()).collect())
    }

    /// One stack, with its parameters and outputs.
    pub fn describe(&self, name_or_id: &str) -> Result<Stack, Error> {
        self.view(name_or_id, Stack::new)
    }

    /// All events of a stack, newest first.
    pub fn events(&self, name_or_id: &str) -> Result<Vec<StackEvent>, Error> {
        self.view(name_or_id, |tree, stack| {
            stack.events.iter().rev().map(|event| StackEvent::new(&tree.secrets, &stack.id, event)).collect()
        })
    }

    /// All resources of a stack, failed ones too, by logical id.
    pub fn resources(&self, name_or_id: &str) -> Result<Vec<StackResource>, Error> {
        self.view(name_or_id, |tree, stack| {
            let events = stack.resources.values().filter_map(|resource| resource.latest.as_ref());
            events.map(|event| StackEvent::new(&tree.secrets, &stack.id, event).into_resource()).collect()
        })
    }

    /// One resource of a stack.
    pub fn resource(&self, name_or_id: &str, logical_id: &str) -> Result<StackResource, Error> {
        let found = self.resources(name_or_id)?.into_iter().find(|one| one.logical_resource_id == logical_id);
        found.ok_or_else(|| {
            Error::NotFound(format!("Resource {logical_id} does not exist for stack {name_or_id}"))
        })
    }

    fn view<T>(&self, name_or_id: &str, view: impl FnOnce(&Tree, &StackState) -> T) -> Result<T, Error> {
        let (journal, id) = self.open(name_or_id)?;
        Ok(view(&journal.tree, &journal.tree.stacks[&id]))
    }

    /// The journal that holds a stack, and the stack's id.
    pub(crate) fn open(&self, name_or_id: &str) -> Result<(Journal, String), Error> {
        self.find(name_or_id)?
            .ok_or_else(|| Error::NotFound(format!("Stack with id {name_or_id} does not exist")))
    }

    pub(crate) fn find(&self, name_or_id: &str) -> Result<Option<(Journal, String)>, Error> {
        let name = name_of(name_or_id);
        let may_hold = |root: &str| {
            let is_nested =
                name.len() > root.len() && name.strip_prefix(root).is_some_and(|rest| rest.starts_with('-'));
            root == name
                || is_nested
                || root.get(..SHARED_PREFIX).is_some_and(|start| name.starts_with(start))
        };
        let mut fault = None;
        for path in self.files(may_hold)? {
            match Journal::read(&path) {
                Ok(journal) => {
                    if let Some(id) = journal.tree.find(name_or_id).map(|stack| stack.id.clone()) {
                        return Ok(Some((journal, id)));
                    }
                }
                Err(error) if self.is_lost_in(&path, name_or_id) => fault = Some(error),
                Err(_) => {}
            }
        }
        fault.map_or(Ok(None), Err)
    }

    /// Whether a file that cannot be read whole may be the one with this stack.
    fn is_lost_in(&self, path: &Path, name_or_id: &str) -> bool {
        let mut salvage = Salvage::default();
        salvage.catch_up(path);
        let tree = salvage.tree;
        // No step follows a finished deletion, so the name is free whatever else is damaged.
        let is_deleted =
            tree.stacks.get(&tree.root).is_some_and(|root| root.status == Status::DeleteComplete);
        tree.find(name_or_id).is_some()
            || *path == self.path_of(name_or_id)
            || (root_name(path) == Some(name_or_id) && !is_deleted)
    }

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

    /// The journals of the root stacks with a wanted name.
    pub(super) fn files(&self, wants_root: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>, Error> {
        let entries = match std::fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(|error| Error::state(&self.folder, error))?,
        };
        let mut files = Vec::new();
        for entry in entries {
            let path = entry.map_err(|error| Error::state(&self.folder, error))?.path();
            if root_name(&path).is_some_and(&wants_root) {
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
        // A folder of any other name may also hold files of the caller's.
        let is_ours = |parent: &&Path| parent.file_name() == Some(".cfn".as_ref());
        let ours = self.folder.parent().filter(is_ours).unwrap_or(&self.folder);
        let rules = ours.join(".gitignore");
        if rules.metadata().is_ok_and(|file| file.len() > 0) {
            return Ok(());
        }
        std::fs::write(&rules, "*\n").map_err(|error| Error::state(&rules, error))
    }

    /// Takes the lock of this name, unless it is held. It ends with the file, or with the process.
    pub(crate) fn try_lock(&self, name: &str) -> Result<Option<File>, Error> {
        self.prepare()?;
        let path = self.folder.join(format!("{name}.lock"));
        let file = private_file().open(&path).map_err(|error| Error::state(&path, error))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::state(&path, error)),
        }
    }

    /// Takes the lock of a root stack, or says that another command has it.
    pub(crate) fn lock(&self, name: &str) -> Result<File, Error> {
        if let Some(lock) = self.try_lock(name)? {
            return Ok(lock);
        }
        let state = match self.find(name)? {
            Some((journal, id)) => format!("{id} is in {} state and", journal.tree.stacks[&id].status),
            None => name.into(),
        };
        Err(Error::Conflict(format!(
            "Stack:{state} can not be updated: another command is in progress on it"
        )))
    }
}

/// The name of the root stack, if this is the path of a journal.
fn root_name(path: &Path) -> Option<&str> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
    stem.split('.').next().filter(|name| !name.is_empty())
}
