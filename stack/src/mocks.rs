//! The values that a user gives to stand in for a resource, so that nothing is called for it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// The key under which a mock holds the value of `Ref`. No attribute can have it.
pub(crate) const REFERENCE: &str = "(Ref)";

/// The mocks of one deployment.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Mocks {
    /// For a logical id, or a path such as `Network/Vpc`, an object of the mocked attributes.
    pub by_target: BTreeMap<String, Value>,
}

impl Mocks {
    /// Takes in `ID=VALUE`, which sets `Ref`, or `ID.Attribute=VALUE`.
    pub fn insert(&mut self, target: &str, value: String) {
        let (resource, attribute) = target.split_once('.').unwrap_or((target, REFERENCE));
        let values = self.by_target.entry(resource.into()).or_insert(json!({}));
        values[attribute] = value.into();
    }

    /// The values for the resource `id` of the stack at `path`, such as `Network/`.
    ///
    /// A mock with the whole path comes before one with only the logical id.
    pub fn find(&self, path: &str, id: &str) -> Option<&Value> {
        self.by_target.get(&format!("{path}{id}")).or(self.by_target.get(id))
    }
}
