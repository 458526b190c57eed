//! Writes down what a command does, and tells the observer.
//!
//! An event is saved in one step with all that was staged before it, and only then shown. So whatever a user
//! has seen survives a kill, and so does each secret that it had to mask.

use std::collections::HashSet;

use super::failure::Failure;
use crate::error::{Error, Problem};
use crate::hooks::HookEvent;
use crate::plan;
use crate::progress::{Invention, Observer, Progress};
use crate::report::StackEvent;
use crate::secrets::Secrets;
use crate::site::Site;
use crate::stamps::{new_token, now};
use crate::state::{Definition, Entry, EventState, Instance, Journal, Resource, StackState, Tree};
use crate::status::Status;
use crate::template::STACK_TYPE;

/// The only way in which a run changes its journal.
pub(crate) struct Recorder<'e> {
    journal: Journal,
    /// All that this command must mask, which is more than the journal stores.
    pub secrets: Secrets,
    observer: &'e Observer,
    /// The findings and inventions that have been shown. The plan and the run meet most of them both.
    shown: HashSet<String>,
    /// The warnings of what could lose a resource in a real stack, and of hooks that have failed in the mode WARN.
    pub hazards: Vec<String>,
}

impl<'e> Recorder<'e> {
    pub(super) fn new(journal: Journal, observer: &'e Observer) -> Self {
        Self { journal, secrets: Secrets::default(), observer, shown: HashSet::new(), hazards: Vec::new() }
    }

    pub(super) fn journal(&self) -> &Journal {
        &self.journal
    }

    /// The stacks, with all that is staged.
    pub fn tree(&self) -> &Tree {
        &self.journal.tree
    }

    /// The stack with this id, which has been opened.
    pub fn stack(&self, id: &str) -> &StackState {
        &self.tree().stacks[id]
    }

    /// A copy of what the stack holds for a logical id, which may be nothing.
    pub(super) fn held(&self, site: &Site) -> Resource {
        self.stack(site.stack()).resources.get(&site.id).cloned().unwrap_or_default()
    }

    /// Applies a change now, and saves it with the next step.
    pub(super) fn stage(&mut self, entry: Entry) {
        self.journal.stage(entry);
    }

    /// Stages what a stack is to become.
    pub(super) fn define(&mut self, stack: &str, definition: Definition) {
        self.journal.define(stack, definition);
    }

    /// Stages a change to what a stack holds for a logical id.
    pub(super) fn edit(&mut self, stack: &str, id: &str, change: impl FnOnce(&mut Resource)) {
        self.journal.edit(stack, id, change);
    }

    /// Stages an instance as it is now.
    pub(super) fn put(&mut self, site: &Site, instance: &Instance) {
        self.edit(site.stack(), &site.id, |resource| resource.put(instance));
    }

    /// Stages that an instance is off the books.
    pub(super) fn forget(&mut self, site: &Site, instance: &Instance) {
        self.edit(site.stack(), &site.id, |resource| resource.forget(&instance.key));
    }

    /// Saves all that is staged, and the new secrets, as one step.
    pub(super) fn save(&mut self) -> Result<(), Error> {
        for (text, secrecy) in self.secrets.take_unsaved() {
            self.journal.stage(Entry::Secret { text, secrecy });
        }
        self.journal.save()
    }

    pub(super) fn warn(&self, message: &str) {
        self.observer.warn(&self.secrets, message);
    }

    /// Warns of something that does no harm here, and could in a real stack.
    pub(super) fn warn_of_hazard(&mut self, message: &str) {
        self.warn(message);
        self.hazards.push(self.secrets.mask_no_echo(message));
    }

    /// Warns of what the service would refuse, unless that has been said.
    pub fn show_findings(&mut self, mut findings: Vec<Problem>) {
        findings.retain(|finding| self.shown.insert(finding.to_string()));
        for finding in plan::tidy(findings, &self.secrets) {
            self.warn(&finding.to_string());
        }
    }

    /// Says what was invented, unless that has been said.
    pub fn show_inventions(&mut self, inventions: impl IntoIterator<Item = Invention>) {
        for Invention { flag, name, value } in inventions {
            if self.shown.insert(format!("{flag} {name}")) {
                let masked =
                    Invention { flag, name: self.secrets.mask(&name), value: self.secrets.mask(&value) };
                self.observer.notify(Progress::Invented(&masked));
            }
        }
    }

    /// Gives a stack a status.
    pub(super) fn set_status(
        &mut self,
        stack: &str,
        status: Status,
        reason: Option<&str>,
    ) -> Result<(), Error> {
        self.record(stack, new_event(None, STACK_TYPE, Some(stack), status, reason))
    }

    /// Gives a resource a status, with an event about its current instance.
    pub(super) fn report(&mut self, site: &Site, status: Status, reason: Option<&str>) -> Result<(), Error> {
        self.report_about(site, None, status, reason)
    }

    /// Like [`report`](Self::report), about `instance` if there is one. That may be a predecessor.
    pub(super) fn report_about(
        &mut self,
        site: &Site,
        instance: Option<&Instance>,
        status: Status,
        reason: Option<&str>,
    ) -> Result<(), Error> {
        let current = self.stack(site.stack()).current(&site.id);
        let physical_id = instance.or(current).and_then(|instance| instance.physical_id.as_deref());
        let event = new_event(Some(&site.id), &site.type_name, physical_id, status, reason);

        // The clean-up of a predecessor says nothing about the resource that the stack has now.
        let is_about_predecessor = instance.zip(current).is_some_and(|(it, current)| it.key != current.key);
        if !is_about_predecessor {
            self.edit(site.stack(), &site.id, |resource| set_latest(resource, event.clone()));
        }
        self.record(site.stack(), event)
    }

    /// Gives a resource a failed status, and returns the first cause with its place.
    pub(super) fn report_failure(
        &mut self,
        site: &Site,
        instance: Option<&Instance>,
        status: Status,
        failure: Failure,
    ) -> Result<String, Error> {
        self.report_about(site, instance, status, Some(&failure.reason))?;
        Ok(failure.cause.unwrap_or_else(|| format!("{site} {status}: {}", failure.reason)))
    }

    /// Adds an event about a hook, for a resource or else for the stack. It changes the status of neither.
    pub(super) fn report_hook(
        &mut self,
        stack: &str,
        site: Option<&Site>,
        status: Status,
        hook: HookEvent,
    ) -> Result<(), Error> {
        let event = match site {
            Some(site) => {
                let physical_id =
                    self.stack(stack).current(&site.id).and_then(|current| current.physical_id.as_deref());
                new_event(Some(&site.id), &site.type_name, physical_id, status, None)
            }
            None => new_event(None, STACK_TYPE, Some(stack), status, None),
        };
        self.record(stack, EventState { hook: Some(Box::new(hook)), ..event })
    }

    fn record(&mut self, stack: &str, event: EventState) -> Result<(), Error> {
        let shown = StackEvent::new(&self.secrets, stack, &event);
        self.journal.stage(Entry::Event { stack: stack.into(), event });
        self.save()?;
        self.observer.notify(Progress::Event(&shown));
        Ok(())
    }
}

/// A resource that is gone because it could not be created keeps saying why.
fn set_latest(resource: &mut Resource, mut event: EventState) {
    if let Some(previous) = resource.latest.take()
        && previous.status == Status::CreateFailed
        && event.status == Status::DeleteComplete
    {
        event.reason = event.reason.or(previous.reason);
    }
    resource.latest = Some(event);
}

fn new_event(
    logical_id: Option<&str>,
    type_name: &str,
    physical_id: Option<&str>,
    status: Status,
    reason: Option<&str>,
) -> EventState {
    EventState {
        id: new_token(),
        time: now(),
        logical_id: logical_id.map(String::from),
        type_name: type_name.into(),
        physical_id: physical_id.map(String::from),
        status,
        reason: reason.map(String::from),
        hook: None,
    }
}
