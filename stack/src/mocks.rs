//! Values that stand in for resources of other types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The key under which a mock holds the value of `Ref`. No attribute can have it.
pub(crate) const REFERENCE: &str = "(Ref)";

/// By logical id or path, an object of the mocked attributes.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mocks(BTreeMap<String, Value>);

impl Mocks {
    pub fn insert(&mut self, target: &str, value: String) {
        let (resource, attribute) = target.split_once('.').unwrap_or((target, REFERENCE));
        self.0.entry(resource.into()).or_insert(json!({}))[attribute] = value.into();
    }

    /// The values for the resource `id` of the stack at `path`, such as `Network/`.
    pub fn find(&self, path: &str, id: &str) -> Option<&Value> {
        self.0.get(&format!("{path}{id}")).or(self.0.get(id))
    }

    pub fn targets(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }
}
