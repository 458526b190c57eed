//! The questions that a [`Store`] answers on its own. They need no handler, take no lock and write nothing.

use super::shapes::{Stack, StackEvent, StackResource, StackSummary};
use crate::error::Error;
use crate::state::{Journal, Store};

impl Store {
    /// Every stack, with nested and deleted ones, newest first.
    ///
    /// A state file that cannot be read is left out, and [`unreadable`](Self::unreadable) names it. It is
    /// an error only if no stack is left to list.
    pub fn list(&self) -> Result<Vec<StackSummary>, Error> {
        let mut summaries = Vec::new();
        let mut fault = None;
        for path in self.journals()? {
            match Journal::read(&path) {
                Ok(Journal { tree, .. }) => {
                    summaries.extend(tree.stacks.values().map(|stack| StackSummary::new(&tree, stack)));
                }
                Err(error) => fault = Some(error),
            }
        }
        if let Some(error) = fault
            && summaries.is_empty()
        {
            return Err(error);
        }
        summaries.sort_by(|one, other| other.creation_time.cmp(&one.creation_time));
        Ok(summaries)
    }

    /// What is wrong with each state file that cannot be read.
    pub fn unreadable(&self) -> Result<Vec<Error>, Error> {
        Ok(self.journals()?.iter().filter_map(|path| Journal::read(path).err()).collect())
    }

    /// One stack, with its parameters and outputs.
    pub fn describe(&self, name_or_id: &str) -> Result<Stack, Error> {
        let found = self.open(name_or_id)?;
        Ok(Stack::new(&found.journal.tree, found.stack()))
    }

    /// All events of a stack, newest first.
    pub fn events(&self, name_or_id: &str) -> Result<Vec<StackEvent>, Error> {
        let found = self.open(name_or_id)?;
        let secrets = &found.journal.tree.secrets;
        let newest_first = found.stack().events.iter().rev();
        Ok(newest_first.map(|event| StackEvent::new(secrets, &found.stack_id, event)).collect())
    }

    /// All resources of a stack, failed ones too, by logical id.
    pub fn resources(&self, name_or_id: &str) -> Result<Vec<StackResource>, Error> {
        let found = self.open(name_or_id)?;
        let secrets = &found.journal.tree.secrets;
        let latest_events = found.stack().resources.values().filter_map(|resource| resource.latest.as_ref());
        Ok(latest_events.map(|event| StackResource::new(secrets, &found.stack_id, event)).collect())
    }

    /// One resource of a stack.
    pub fn resource(&self, name_or_id: &str, logical_id: &str) -> Result<StackResource, Error> {
        let resources = self.resources(name_or_id)?;
        resources.into_iter().find(|resource| resource.logical_resource_id == logical_id).ok_or_else(|| {
            Error::NotFound(format!("Resource {logical_id} does not exist for stack {name_or_id}"))
        })
    }
}
