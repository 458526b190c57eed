//! What a stack holds for one logical id.
//!
//! A logical [`Resource`] can stand for several physical ones at once, such as during a replacement. Each of
//! those is an [`Instance`]. It is here from before its CREATE is sent until it is deleted or let go.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::hooks::HookEvent;
use crate::stamps::new_token;
use crate::status::Status;
use crate::tags::Tags;

/// A logical id, and the physical resources that the stack holds for it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Resource {
    /// The event that gives the resource its status.
    pub latest: Option<EventState>,
    /// The one that the template means.
    pub current: Option<Instance>,
    /// The one that `current` replaces. It is kept until the commit, so that a rollback can return to it.
    pub replaced: Option<Instance>,
    /// Those that wait for the clean-up.
    pub retired: Vec<Instance>,
}

/// One physical resource.
#[derive(Clone, PartialEq)]
pub(crate) struct Instance {
    /// Tells instances apart before they have a physical id. It is also the token of the CREATE.
    pub key: String,
    pub type_name: String,
    pub backing: Backing,
    /// What `Ref` gives: the primary identifier as text, or the id of a nested stack or a custom resource.
    pub physical_id: Option<String>,
    /// A model with only the primary identifier; null until that is known.
    pub identifier: Value,
    /// The evaluated properties. For a mock, its values.
    pub properties: Value,
    /// The stack's tags at the last CREATE or UPDATE.
    pub tags: Tags,
    /// The result of READ, if `Fn::GetAtt` needed one since the last change. For a custom resource, its
    /// `Data`.
    pub attributes: Option<Value>,
    pub phase: Phase,
    /// For a custom resource, the properties of a failed Update that came before the one in `phase`.
    pub rejected: Option<Value>,
    /// The operation that was started and has not been seen to end.
    pub unfinished: Option<Unfinished>,
    pub placement: Placement,
    /// Whether it was adopted instead of created.
    pub imported: bool,
    /// Whether a deployment with this instance in it has succeeded.
    pub committed: bool,
}

/// What kind of thing an instance is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Backing {
    /// A resource that a handler makes.
    Handler,
    /// Only the values that the user gave for it.
    Mock,
    /// A nested stack.
    Stack,
    /// A custom resource, which a function makes.
    Custom,
}

/// How far an instance has come.
#[derive(Clone, PartialEq)]
pub(crate) enum Phase {
    /// CREATE has not succeeded.
    Creating,
    /// It has the instance's properties.
    Ready,
    /// An UPDATE to these values has not succeeded, and may have taken effect in part.
    Updating { properties: Value, tags: Tags },
}

/// An operation that changes a resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mutation {
    Create,
    Update,
    Delete,
}

/// What the next command needs in order to take up an operation.
#[derive(Clone, PartialEq)]
pub(crate) struct Unfinished {
    pub mutation: Mutation,
    /// The idempotency token, which every call of the operation repeats.
    pub token: String,
    /// The latest model that came with IN_PROGRESS.
    pub model: Option<Value>,
    /// The callback context of the last IN_PROGRESS.
    pub context: Option<Value>,
}

/// What a template says about a resource besides its properties.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Placement {
    /// The logical ids that must exist before it, and outlive it.
    pub depends_on: BTreeSet<String>,
    /// Which pass over a template placed it last. A later pass has a higher number.
    pub pass: usize,
    /// Its place in that pass's dependency order.
    pub position: usize,
    pub deletion_policy: Policy,
    pub replace_policy: Policy,
}

/// A `DeletionPolicy` or an `UpdateReplacePolicy`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Policy {
    #[default]
    Delete,
    Retain,
    RetainExceptOnCreate,
    /// It deletes too. No handler is asked for a snapshot, since the protocol has no such call.
    Snapshot,
}

/// A change of status, with nothing masked.
#[derive(Clone, PartialEq)]
pub(crate) struct EventState {
    pub id: String,
    pub time: String,
    /// `None` for an event of the stack itself.
    pub logical_id: Option<String>,
    pub type_name: String,
    pub physical_id: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
    /// Only in an event about a hook, which repeats the status and does not set it.
    pub hook: Option<Box<HookEvent>>,
}

impl Resource {
    pub fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.current.iter().chain(&self.replaced).chain(&self.retired)
    }

    pub fn instances_mut(&mut self) -> impl Iterator<Item = &mut Instance> {
        self.current.iter_mut().chain(&mut self.replaced).chain(&mut self.retired)
    }

    /// The instance that a deployment will change. A half-made resource is made anew, but a half-made nested
    /// stack is carried on with.
    pub fn to_go_on_from(&self) -> Option<&Instance> {
        let mut candidates = self.current.iter().chain(&self.replaced);
        candidates.find(|instance| instance.is_usable() || instance.backing == Backing::Stack)
    }

    /// Whether no physical resource is left.
    pub fn is_empty(&self) -> bool {
        self.instances().next().is_none()
    }

    /// Whether a clean-up has something to delete here, or an empty entry to remove.
    pub fn is_untidy(&self) -> bool {
        !self.retired.is_empty() || self.is_empty()
    }

    /// The status of its latest event.
    pub fn status(&self) -> Option<Status> {
        self.latest.as_ref().map(|event| event.status)
    }

    /// Stores a changed instance where it is, or a new one as the current.
    pub fn put(&mut self, instance: &Instance) {
        let mut predecessors = self.replaced.iter_mut().chain(&mut self.retired);
        match predecessors.find(|held| held.key == instance.key) {
            Some(held) => held.clone_from(instance),
            None => self.current = Some(instance.clone()),
        }
    }

    /// Takes an instance off the books, wherever it is.
    pub fn forget(&mut self, key: &str) {
        self.current.take_if(|held| held.key == key);
        self.replaced.take_if(|held| held.key == key);
        self.retired.retain(|held| held.key != key);
    }

    /// Hands an instance to the clean-up, which will treat it by `policy`.
    pub fn retire(&mut self, instance: Option<Instance>, policy: Policy) {
        if let Some(mut instance) = instance {
            instance.placement.deletion_policy = policy;
            self.retired.push(instance);
        }
    }
}

impl Instance {
    pub fn is_in_the_middle_of(&self, mutation: Mutation) -> bool {
        self.unfinished.as_ref().is_some_and(|unfinished| unfinished.mutation == mutation)
    }

    /// Whether its unfinished operation has answered IN_PROGRESS, with a model or a context to go on from.
    pub fn has_had_in_progress(&self) -> bool {
        self.unfinished.as_ref().is_some_and(|call| call.model.is_some() || call.context.is_some())
    }

    /// Whether the resource is known to exist whole.
    pub fn is_usable(&self) -> bool {
        self.phase != Phase::Creating && !self.is_in_the_middle_of(Mutation::Delete)
    }

    /// Whether it was imported by a deployment that has not succeeded, and so is not ours to delete.
    pub fn is_borrowed(&self) -> bool {
        self.imported && !self.committed
    }

    /// Whether it outlives its removal from the stack.
    pub fn is_retained(&self) -> bool {
        match self.placement.deletion_policy {
            Policy::Delete | Policy::Snapshot => self.is_borrowed(),
            Policy::Retain => true,
            Policy::RetainExceptOnCreate => self.imported || self.committed,
        }
    }

    /// What becomes of it when it is replaced, given its `UpdateReplacePolicy`.
    ///
    /// That protects neither what is half made, nor what a rollback is there to undo.
    pub fn policy_when_replaced(&self, declared: Policy, is_rollback: bool) -> Policy {
        let is_protected = self.committed || (self.is_usable() && !is_rollback);
        if is_protected { declared } else { Policy::Delete }
    }

    /// Whether this is the real resource of that type and physical id. A mock never is.
    pub fn stands_for(&self, type_name: &str, physical_id: &str) -> bool {
        self.backing != Backing::Mock
            && self.physical_id.as_deref() == Some(physical_id)
            && self.type_name == type_name
    }
}

impl Unfinished {
    /// An operation on `instance` before its first call.
    pub fn begin(instance: &Instance, mutation: Mutation) -> Self {
        // An instance is only ever created once, so every CREATE for it is a repeat with the same token.
        let token = if mutation == Mutation::Create { instance.key.clone() } else { new_token() };
        Self { mutation, token, model: None, context: None }
    }
}

impl Policy {
    pub fn deletes(self) -> bool {
        matches!(self, Self::Delete | Self::Snapshot)
    }

    /// As a template spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "Delete",
            Self::Retain => "Retain",
            Self::RetainExceptOnCreate => "RetainExceptOnCreate",
            Self::Snapshot => "Snapshot",
        }
    }
}

impl EventState {
    pub fn sets_status_of_stack(&self) -> bool {
        self.logical_id.is_none() && self.hook.is_none()
    }
}
