//! What a resource schema says of tagging, handlers and replacement.
//!
//! Each fact is read here and nowhere else, so the loader, the lint, the contract suite and the stacks
//! cannot disagree. A keyword that is absent, or holds the wrong kind of value, has its default.

use serde_json::Value;

use super::Provider;

/// The `replacementStrategy` of a type whose old resource must go before the new one is made.
pub(super) const DELETE_THEN_CREATE: &str = "delete_then_create";

/// What CloudFormation allows a handler that states no `timeoutInMinutes`.
const DEFAULT_TIMEOUT_MINUTES: u64 = 120;

/// What a schema says of tags, from [`Provider::tagging`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tagging {
    is_taggable: bool,
    is_declared: bool,
    is_updatable: bool,
}

impl Tagging {
    pub(super) fn read(document: &Value) -> Self {
        let tagging = &document["tagging"];
        Self {
            is_taggable: document["taggable"] != false && tagging["taggable"] != false,
            is_declared: tagging["taggable"] == true,
            is_updatable: tagging["tagUpdatable"] != false,
        }
    }

    /// Whether the type takes tags. It does unless `tagging.taggable` or the older `taggable` is false.
    pub fn is_taggable(self) -> bool {
        self.is_taggable
    }

    /// Whether the schema itself promises to take tags: `tagging.taggable` is true.
    pub fn is_declared(self) -> bool {
        self.is_declared
    }

    /// Whether `tagging.tagUpdatable` is anything but false, even if the type is not taggable.
    pub fn is_updatable(self) -> bool {
        self.is_updatable
    }
}

impl Provider {
    /// What the schema says of tags.
    pub fn tagging(&self) -> Tagging {
        Tagging::read(self.document())
    }

    /// Whether the schema declares the handler `create`, `read`, `update`, `delete` or `list`.
    pub fn has_handler(&self, name: &str) -> bool {
        self.document()["handlers"].get(name).is_some()
    }

    /// Whether a stack may call this handler: the schema declares it, or has no `handlers` at all.
    pub fn may_call(&self, name: &str) -> bool {
        self.has_handler(name) || self.document().get("handlers").is_none()
    }

    /// How long this handler may keep answering IN_PROGRESS: its `timeoutInMinutes`, or else 120.
    pub fn timeout_minutes(&self, name: &str) -> u64 {
        let written = &self.document()["handlers"][name]["timeoutInMinutes"];
        written.as_u64().unwrap_or(DEFAULT_TIMEOUT_MINUTES)
    }

    /// Whether `replacementStrategy` is `delete_then_create`.
    pub fn deletes_before_replacing(&self) -> bool {
        self.document()["replacementStrategy"] == DELETE_THEN_CREATE
    }

    /// The paths that have a `propertyTransform`, such as `/Name`, in the order of the
    /// [`document`](Self::document). A key that does not start with `/properties` is left out.
    pub fn transformed_properties(&self) -> Vec<&str> {
        self.transform_keys().filter_map(|key| key.strip_prefix("/properties")).collect()
    }

    /// The keys of `propertyTransform`, as they are written.
    pub(super) fn transform_keys(&self) -> impl Iterator<Item = &str> {
        let transforms = self.document()["propertyTransform"].as_object();
        transforms.into_iter().flatten().map(|(key, _)| key.as_str())
    }
}
