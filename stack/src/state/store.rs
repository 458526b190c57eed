//! The folder of journals and locks, and the questions that need no handler.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::ErrorKind;
use std::path::PathBuf;

use super::journal::private_file;
use super::{Journal, StackState, Tree, name_of};
use crate::{Error, Stack, StackEvent, StackResource, StackSummary};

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
    pub fn list(&self) -> Result<Vec<StackSummary>, Error> {
        let mut summaries = Vec::new();
        for Journal { tree, .. } in self.journals(|_| true)? {
            summaries.extend(tree.stacks.values().map(|stack| StackSummary::new(&tree, stack)));
        }
        summaries.sort_by(|a, b| b.creation_time.cmp(&a.creation_time));
        Ok(summaries)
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
        Ok(self.journals(may_hold)?.into_iter().find_map(|journal| {
            let id = journal.tree.find(name_or_id)?.id.clone();
            Some((journal, id))
        }))
    }

    /// The journal of a new root stack. Its file appears at the first save.
    pub(crate) fn start(&self, stack_id: String) -> Journal {
        let unique = stack_id.rsplit('/').next().unwrap_or_default();
        let mut journal = Journal::empty(self.folder.join(format!("{}.{unique}.jsonl", name_of(&stack_id))));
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
            let entry = entry.map_err(|error| Error::state(&self.folder, error))?;
            let file_name = entry.file_name();
            let root = file_name.to_str().and_then(|name| name.strip_suffix(".jsonl")?.split('.').next());
            if root.is_some_and(|root| !root.is_empty() && wants_root(root)) {
                files.push(entry.path());
            }
        }
        Ok(files)
    }

    fn journals(&self, wants_root: impl Fn(&str) -> bool) -> Result<Vec<Journal>, Error> {
        self.files(wants_root)?.iter().map(|path| Journal::read(path)).collect()
    }

    /// Takes the lock of this name, unless it is held. It ends with the file, or with the process.
    pub(crate) fn try_lock(&self, name: &str) -> Result<Option<File>, Error> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder).map_err(|error| Error::state(&self.folder, error))?;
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
