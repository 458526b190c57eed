//! A root stack with its nested stacks, and the entries that change it.
//!
//! The same [`Tree::apply`] serves a running command and the reading of a journal, so a tree that is read
//! back equals the one that was saved.

use std::collections::BTreeMap;

use super::changes::{Move, Redefinition};
use super::definition::{Definition, Uses};
use super::resource::{Backing, EventState, Instance, Resource};
use crate::secrets::{Secrecy, Secrets};
use crate::stack_id::{home_of, name_of};
use crate::status::Status;

/// A root stack and all that were ever nested in it.
#[derive(Default)]
pub(crate) struct Tree {
    /// The root's id. A new root has one before it is among `stacks`.
    pub root: String,
    /// By id, deleted ones included.
    pub stacks: BTreeMap<String, StackState>,
    /// The secrets that are stored.
    pub secrets: Secrets,
}

/// One stack, with nothing masked.
pub(crate) struct StackState {
    pub id: String,
    pub parent: Option<String>,
    /// The time at which it was opened.
    pub created: String,
    pub status: Status,
    pub reason: Option<String>,
    /// What the stack is, or is on its way to.
    pub definition: Definition,
    /// What a rollback returns to; `None` until a deployment has succeeded.
    pub deployed: Option<Definition>,
    /// What leads from `deployed` to `definition`, if that is known. With it a commit need not copy the
    /// template, which would make a long journal slow to read.
    uncommitted: Option<Vec<Redefinition>>,
    /// What the definitions since `deployed` have used, before the present one. A resource may still have it.
    abandoned_uses: Uses,
    pub outputs: Vec<OutputState>,
    /// Whether a rollback could yet take the outputs back.
    pub has_uncommitted_outputs: bool,
    /// By logical id.
    pub resources: BTreeMap<String, Resource>,
    /// Oldest first.
    pub events: Vec<EventState>,
}

/// An evaluated output, with nothing masked.
#[derive(Clone, PartialEq)]
pub(crate) struct OutputState {
    pub key: String,
    pub value: String,
    pub description: Option<String>,
    pub export: Option<String>,
}

/// Names a logical resource anywhere in a tree.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ResourceKey {
    /// The id of its stack.
    pub stack: String,
    pub logical_id: String,
}

/// One change to a tree. `stack` is always a stack's id.
#[derive(Clone)]
pub(crate) enum Entry {
    /// There is a new stack. The first one is the root.
    Opened { stack: String, parent: Option<String>, time: String },
    /// A stack starts on its way to a definition.
    Defined { stack: String, definition: Definition },
    /// The same, told by how it differs from the stack's definition so far.
    Redefined { stack: String, change: Redefinition },
    /// A stack's definition uses these values too.
    Used { stack: String, uses: Uses },
    /// A stack has these outputs.
    Outputs { stack: String, outputs: Vec<OutputState> },
    /// A stack's definition becomes the one that a rollback returns to.
    Committed { stack: String },
    /// A stack, or one of its resources, has a new status.
    Event { stack: String, event: EventState },
    /// This is all that a stack holds for a logical id. `None` removes the id.
    Resource { stack: String, id: String, resource: Option<Box<Resource>> },
    /// Some resources have a new place in the order, and nothing else has changed about them.
    Moved { stack: String, row: Move },
    /// A text is to be masked.
    Secret { text: String, secrecy: Secrecy },
}

impl Tree {
    /// Makes a change. Returns `None`, and changes nothing, if it does not fit the tree.
    pub(super) fn apply(&mut self, entry: Entry) -> Option<()> {
        match entry {
            Entry::Opened { stack, parent, time } => self.open(stack, parent, time),
            Entry::Defined { stack, definition } => self.stacks.get_mut(&stack)?.define(definition),
            Entry::Redefined { stack, change } => self.stacks.get_mut(&stack)?.redefine(change)?,
            Entry::Used { stack, uses } => self.stacks.get_mut(&stack)?.definition.uses.add(uses),
            Entry::Outputs { stack, outputs } => self.stacks.get_mut(&stack)?.set_outputs(outputs),
            Entry::Committed { stack } => self.stacks.get_mut(&stack)?.commit()?,
            Entry::Event { stack, event } => self.stacks.get_mut(&stack)?.add_event(event),
            Entry::Resource { stack, id, resource: Some(resource) } => {
                self.stacks.get_mut(&stack)?.resources.insert(id, *resource);
            }
            Entry::Resource { stack, id, resource: None } => {
                self.stacks.get_mut(&stack)?.resources.remove(&id);
            }
            Entry::Moved { stack, row } => {
                for resource in self.stacks.get_mut(&stack)?.resources.values_mut() {
                    row.apply(resource);
                }
            }
            Entry::Secret { text, secrecy } => self.secrets.restore(text, secrecy),
        }
        Some(())
    }

    fn open(&mut self, id: String, parent: Option<String>, created: String) {
        if self.stacks.is_empty() {
            self.root.clone_from(&id);
            // The region and the account are in every ARN, which a write-only property with the same
            // value must not garble.
            let home = home_of(&id);
            self.secrets.leave_open(home.region);
            self.secrets.leave_open(home.account);
        }
        let stack = StackState {
            id: id.clone(),
            parent,
            created,
            status: Status::CreateInProgress,
            reason: None,
            definition: Definition::default(),
            deployed: None,
            uncommitted: None,
            abandoned_uses: Uses::default(),
            outputs: Vec::new(),
            has_uncommitted_outputs: false,
            resources: BTreeMap::new(),
            events: Vec::new(),
        };
        self.stacks.insert(id, stack);
    }

    /// The root, unless it is new.
    pub fn root_stack(&self) -> Option<&StackState> {
        self.stacks.get(&self.root)
    }

    /// The stack with this id, or the one with this name that is not deleted.
    pub fn find(&self, name_or_id: &str) -> Option<&StackState> {
        if let Some(stack) = self.stacks.get(name_or_id) {
            return Some(stack);
        }
        self.stacks
            .values()
            .find(|stack| name_of(&stack.id) == name_or_id && stack.status != Status::DeleteComplete)
    }

    /// The stack that an instance stands for, if it is a nested one.
    pub fn nested(&self, instance: &Instance) -> Option<&StackState> {
        if instance.backing != Backing::Stack {
            return None;
        }
        self.stacks.get(instance.physical_id.as_ref()?)
    }

    /// The resource at a path such as `Db` or `Nested/Db`, starting from `stack`.
    pub fn locate<'t>(&'t self, mut stack: &'t StackState, mut path: &str) -> Option<ResourceKey> {
        while let Some((outer, inner)) = path.split_once('/') {
            let resource = stack.resources.get(outer)?;
            stack = resource.instances().find_map(|instance| self.nested(instance))?;
            path = inner;
        }
        if !stack.resources.contains_key(path) {
            return None;
        }
        Some(ResourceKey { stack: stack.id.clone(), logical_id: path.to_owned() })
    }

    /// Each instance, with its stack and its logical id.
    pub fn instances(&self) -> impl Iterator<Item = (&StackState, &String, &Instance)> {
        self.stacks
            .values()
            .flat_map(|stack| stack.instances().map(move |(id, instance)| (stack, id, instance)))
    }
}

impl StackState {
    fn define(&mut self, definition: Definition) {
        let earlier = std::mem::replace(&mut self.definition, definition);
        self.abandoned_uses.add(earlier.uses);
        self.uncommitted = None;
    }

    fn redefine(&mut self, change: Redefinition) -> Option<()> {
        change.clone().apply(&mut self.definition)?;
        self.abandoned_uses.add(std::mem::take(&mut self.definition.uses));
        if let Some(uncommitted) = &mut self.uncommitted {
            uncommitted.push(change);
        }
        Some(())
    }

    fn set_outputs(&mut self, outputs: Vec<OutputState>) {
        self.outputs = outputs;
        self.has_uncommitted_outputs = true;
    }

    fn commit(&mut self) -> Option<()> {
        self.abandoned_uses = Uses::default();
        self.has_uncommitted_outputs = false;
        let changes = self.uncommitted.replace(Vec::new());
        let Some((deployed, changes)) = self.deployed.as_mut().zip(changes) else {
            self.deployed = Some(self.definition.clone());
            return Some(());
        };
        for change in changes {
            change.apply(deployed)?;
        }
        deployed.uses = self.definition.uses.clone();
        Some(())
    }

    /// All that the stack has used since the deployment that a rollback would return to, and in that one.
    pub fn uses(&self) -> Uses {
        let mut uses = self.deployed.as_ref().map(|deployed| deployed.uses.clone()).unwrap_or_default();
        uses.add(self.abandoned_uses.clone());
        uses.add(self.definition.uses.clone());
        uses
    }

    fn add_event(&mut self, event: EventState) {
        if event.sets_status_of_stack() {
            self.status = event.status;
            self.reason.clone_from(&event.reason);
        }
        self.events.push(event);
    }

    /// Each instance, with its logical id.
    pub fn instances(&self) -> impl Iterator<Item = (&String, &Instance)> {
        self.resources
            .iter()
            .flat_map(|(id, resource)| resource.instances().map(move |instance| (id, instance)))
    }

    /// The instance that the template means by a logical id.
    pub fn current(&self, id: &str) -> Option<&Instance> {
        self.resources.get(id)?.current.as_ref()
    }

    /// The last event that gave the stack itself one of these statuses.
    pub fn last_event(&self, statuses: &[Status]) -> Option<&EventState> {
        self.events.iter().rfind(|event| event.sets_status_of_stack() && statuses.contains(&event.status))
    }
}
