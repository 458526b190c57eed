//! What a deployment asks a stack to be.
//!
//! It has all that is needed to deploy the same again without the template's file, as a rollback does.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use crate::mocks::Mocks;
use crate::tags::Tags;

/// A template with its inputs. Two that are equal describe the same stack.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Definition {
    pub template: Value,
    pub order: WrittenOrder,
    /// The value of each parameter that has a valid one, with defaults filled in.
    pub parameters: BTreeMap<String, String>,
    /// The names of the parameters that do not come from a default.
    pub given: BTreeSet<String>,
    pub tags: Tags,
    pub mocks: Mocks,
}

impl Definition {
    /// The parameters that do not come from a default.
    pub fn given_parameters(&self) -> BTreeMap<String, String> {
        let mut parameters = self.parameters.clone();
        parameters.retain(|name, _| self.given.contains(name));
        parameters
    }
}

/// The logical ids of a template in the order in which they were written, which its `Value` does not keep.
#[derive(Clone, Default)]
pub(crate) struct WrittenOrder {
    pub ids: Vec<String>,
}

/// Moving a resource within its template is no change to the stack, so all orders are equal.
impl PartialEq for WrittenOrder {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl WrittenOrder {
    /// Sorts logical ids into this order. An empty order leaves them as they are.
    pub fn arrange(&self, ids: &mut [&String]) {
        let positions: HashMap<_, _> = self.ids.iter().zip(0..).collect();
        ids.sort_by_key(|id| positions.get(id));
    }
}
