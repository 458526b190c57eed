//! What is stored about stacks. Every serialised type here is part of the state format.

mod journal;
mod owners;
mod salvage;
mod store;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Status;
use crate::mocks::Mocks;
use crate::secrets::{Secrecy, Secrets};
pub(crate) use journal::Journal;
pub(crate) use owners::{Holder, Owners};
use salvage::Salvage;
pub(crate) use store::SHARED_PREFIX;
pub use store::Store;

pub(crate) type Tags = BTreeMap<String, String>;

pub(crate) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// The name in a stack's ARN.
pub(crate) fn name_of(stack_id: &str) -> &str {
    stack_id.split('/').nth(1).unwrap_or(stack_id)
}

/// The region and the account in a stack's ARN.
pub(crate) fn home_of(stack_id: &str) -> (&str, &str) {
    let mut fields = stack_id.split(':').skip(3);
    (fields.next().unwrap_or_default(), fields.next().unwrap_or_default())
}

/// A root stack and all that were ever nested in it.
#[derive(Default)]
pub(crate) struct Tree {
    pub root: String,
    pub stacks: BTreeMap<String, StackState>,
    pub secrets: Secrets,
}

pub(crate) struct StackState {
    pub id: String,
    pub parent: Option<String>,
    pub created: String,
    pub status: Status,
    pub reason: Option<String>,
    /// What the stack is, or is on its way to.
    pub definition: Definition,
    /// What a rollback returns to.
    pub deployed: Option<Definition>,
    pub outputs: Vec<OutputState>,
    pub resources: BTreeMap<String, Resource>,
    pub events: Vec<EventState>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub template: Value,
    #[serde(default)]
    pub order: crate::template::WrittenOrder,
    pub parameters: BTreeMap<String, String>,
    /// The parameters that do not come from a default.
    pub given: BTreeSet<String>,
    pub tags: Tags,
    pub mocks: Mocks,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OutputState {
    pub key: String,
    pub value: String,
    pub description: Option<String>,
    pub export: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EventState {
    pub id: String,
    pub time: String,
    /// None for an event of the stack itself.
    pub logical_id: Option<String>,
    pub type_name: String,
    pub physical_id: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
}

/// A logical id, and the physical resources that the stack holds for it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Resource {
    /// The event that gives the resource its status.
    pub latest: Option<EventState>,
    pub current: Option<Instance>,
    /// What `current` replaces, until the update is through.
    pub replaced: Option<Instance>,
    /// What waits for the clean-up.
    pub retired: Vec<Instance>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Backing {
    Handler,
    Mock,
    Stack,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Policy {
    #[default]
    Delete,
    Retain,
    RetainExceptOnCreate,
}

/// One physical resource.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Instance {
    /// Tells instances apart before they have a physical id. Also the token of the CREATE.
    pub key: String,
    pub type_name: String,
    pub backing: Backing,
    pub physical_id: Option<String>,
    pub identifier: Value,
    pub properties: Value,
    pub tags: Tags,
    /// The result of READ, if `Fn::GetAtt` needed one since the last change.
    pub attributes: Option<Value>,
    pub phase: Phase,
    /// The operation that was started and has not been seen to end.
    pub unfinished: Option<Unfinished>,
    pub placement: Placement,
    pub imported: bool,
    /// Whether a deployment with this instance in it has succeeded.
    pub committed: bool,
}

/// What a template says about a resource besides its properties.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Placement {
    pub depends_on: BTreeSet<String>,
    /// Grows with each pass over a template.
    pub pass: usize,
    /// The place in that pass's dependency order.
    pub position: usize,
    pub deletion_policy: Policy,
    pub replace_policy: Policy,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    /// CREATE has not succeeded.
    Creating,
    Ready,
    /// An UPDATE to these values has not succeeded, and may have taken effect in part.
    Updating {
        properties: Value,
        tags: Tags,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mutation {
    Create,
    Update,
    Delete,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Unfinished {
    pub mutation: Mutation,
    pub token: String,
    /// From the last IN_PROGRESS.
    pub model: Option<Value>,
    pub context: Option<Value>,
}

/// One change to a tree.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    Opened { stack: String, parent: Option<String>, time: String },
    Defined { stack: String, definition: Definition },
    Outputs { stack: String, outputs: Vec<OutputState> },
    Committed { stack: String },
    Event { stack: String, event: EventState },
    Resource { stack: String, id: String, resource: Option<Box<Resource>> },
    Secret { text: String, secrecy: Secrecy },
}

impl Tree {
    /// Returns `None` if the entry is about a stack that was never opened.
    fn apply(&mut self, entry: Entry) -> Option<()> {
        match entry {
            Entry::Opened { stack, parent, time } => {
                if self.stacks.is_empty() {
                    self.root.clone_from(&stack);
                    let (region, account) = home_of(&stack);
                    self.secrets.leave_open(region);
                    self.secrets.leave_open(account);
                }
                self.stacks.insert(stack.clone(), StackState::new(stack, parent, time));
            }
            Entry::Defined { stack, definition } => self.stacks.get_mut(&stack)?.definition = definition,
            Entry::Outputs { stack, outputs } => self.stacks.get_mut(&stack)?.outputs = outputs,
            Entry::Committed { stack } => {
                let stack = self.stacks.get_mut(&stack)?;
                stack.deployed = Some(stack.definition.clone());
            }
            Entry::Event { stack, event } => {
                let stack = self.stacks.get_mut(&stack)?;
                if event.logical_id.is_none() {
                    (stack.status, stack.reason) = (event.status, event.reason.clone());
                }
                stack.events.push(event);
            }
            Entry::Resource { stack, id, resource } => {
                let resources = &mut self.stacks.get_mut(&stack)?.resources;
                match resource {
                    Some(resource) => resources.insert(id, *resource),
                    None => resources.remove(&id),
                };
            }
            Entry::Secret { text, secrecy } => self.secrets.restore(text, secrecy),
        }
        Some(())
    }

    /// The stack with this id, or the one with this name that is not deleted.
    pub fn find(&self, name_or_id: &str) -> Option<&StackState> {
        let is_named =
            |stack: &&StackState| name_of(&stack.id) == name_or_id && stack.status != Status::DeleteComplete;
        self.stacks.get(name_or_id).or_else(|| self.stacks.values().find(is_named))
    }

    /// The stack that an instance stands for, if it is a nested one.
    pub fn nested(&self, instance: &Instance) -> Option<&StackState> {
        self.stacks.get(instance.physical_id.as_ref().filter(|_| instance.backing == Backing::Stack)?)
    }

    /// The stack id and the logical id for a path such as `Db` or `Nested/Db`.
    pub fn locate<'t>(&'t self, mut stack: &'t StackState, mut path: &str) -> Option<(String, String)> {
        while let Some((outer, inner)) = path.split_once('/') {
            stack = stack.resources.get(outer)?.instances().find_map(|instance| self.nested(instance))?;
            path = inner;
        }
        stack.resources.contains_key(path).then(|| (stack.id.clone(), path.to_owned()))
    }

    /// Each instance, with its stack and logical id.
    pub fn instances(&self) -> impl Iterator<Item = (&StackState, &String, &Instance)> {
        self.stacks
            .values()
            .flat_map(|stack| stack.instances().map(move |(id, instance)| (stack, id, instance)))
    }
}

impl StackState {
    fn new(id: String, parent: Option<String>, created: String) -> Self {
        let (reason, definition, deployed, outputs, resources, events) = Default::default();
        Self {
            id,
            parent,
            created,
            status: Status::CreateInProgress,
            reason,
            definition,
            deployed,
            outputs,
            resources,
            events,
        }
    }

    pub fn instances(&self) -> impl Iterator<Item = (&String, &Instance)> {
        self.resources
            .iter()
            .flat_map(|(id, resource)| resource.instances().map(move |instance| (id, instance)))
    }

    pub fn current(&self, id: &str) -> Option<&Instance> {
        self.resources.get(id)?.current.as_ref()
    }
}

impl Resource {
    pub fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.current.iter().chain(&self.replaced).chain(&self.retired)
    }

    pub fn instances_mut(&mut self) -> impl Iterator<Item = &mut Instance> {
        self.current.iter_mut().chain(&mut self.replaced).chain(&mut self.retired)
    }

    /// Whether a clean-up has something to delete here, or an empty entry to remove.
    pub fn is_untidy(&self) -> bool {
        !self.retired.is_empty() || self.instances().next().is_none()
    }

    /// Stores a changed instance where it is, or a new one as the current.
    pub fn put(&mut self, instance: &Instance) {
        match self.replaced.iter_mut().chain(&mut self.retired).find(|held| held.key == instance.key) {
            Some(held) => held.clone_from(instance),
            None => self.current = Some(instance.clone()),
        }
    }

    pub fn forget(&mut self, key: &str) {
        self.current.take_if(|held| held.key == key);
        self.replaced.take_if(|held| held.key == key);
        self.retired.retain(|held| held.key != key);
    }

    pub fn retire(&mut self, instance: Option<Instance>, policy: Policy) {
        self.retired.extend(instance.map(|mut instance| {
            instance.placement.deletion_policy = policy;
            instance
        }));
    }
}

impl Instance {
    pub fn is_in_the_middle_of(&self, mutation: Mutation) -> bool {
        self.unfinished.as_ref().is_some_and(|unfinished| unfinished.mutation == mutation)
    }

    /// Whether the resource is known to exist whole.
    pub fn is_usable(&self) -> bool {
        self.phase != Phase::Creating && !self.is_in_the_middle_of(Mutation::Delete)
    }

    /// Whether it outlives its removal from the stack. An import that is undone always does.
    pub fn is_retained(&self) -> bool {
        match self.placement.deletion_policy {
            Policy::Delete => self.imported && !self.committed,
            Policy::Retain => true,
            Policy::RetainExceptOnCreate => self.imported || self.committed,
        }
    }

    pub fn is(&self, type_name: &str, physical_id: &str) -> bool {
        self.backing != Backing::Mock
            && self.physical_id.as_deref() == Some(physical_id)
            && self.type_name == type_name
    }
}
