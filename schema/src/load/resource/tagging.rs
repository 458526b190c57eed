//! What a resource schema says of tags.
//!
//! It is read here and nowhere else, so the loader, the lint, the contract suite and the stacks cannot
//! disagree. A flag that is absent, or holds the wrong kind of value, has its default.

use serde_json::Value;

/// Where a schema names the property that holds its tags.
pub(super) const PROPERTY_PLACE: &str = "/tagging/tagProperty";

/// The property that holds the tags if the schema names none.
pub(super) const DEFAULT_PROPERTY: &str = "Tags";

/// What a schema says of tags, from [`Provider::tagging`](crate::Provider::tagging).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tagging {
    is_taggable: bool,
    is_declared: bool,
    is_updatable: bool,
    promises_updates: bool,
}

impl Tagging {
    pub(super) fn read(document: &Value) -> Self {
        let tagging = &document["tagging"];
        Self {
            is_taggable: document["taggable"] != false && tagging["taggable"] != false,
            is_declared: tagging["taggable"] == true,
            is_updatable: tagging["tagUpdatable"] != false,
            promises_updates: tagging["tagUpdatable"].as_bool().unwrap_or(tagging["taggable"] == true),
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

    /// Whether the schema itself promises to update tags: `tagging.tagUpdatable` is true, or is left out
    /// while `tagging.taggable` is true.
    pub fn promises_updates(self) -> bool {
        self.promises_updates
    }
}
