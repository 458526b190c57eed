//! Knows which types have a handler, and so what stands behind a resource.
//!
//! This is the only place that chooses between a mock, a nested stack and a handler.

use std::collections::BTreeMap;

use cfn_local::ResourceType;
use serde_json::Value;

use crate::error::Problem;
use crate::state::{Backing, Instance};
use crate::template::STACK_TYPE;

/// The resource types that have a handler, by name.
pub(crate) struct Types(BTreeMap<String, ResourceType>);

/// What stands behind a declared resource. An instance remembers it as its [`Backing`].
#[derive(Clone, Copy)]
pub(crate) enum Backer<'a> {
    /// The values that the user gave for it.
    Mock(&'a Value),
    Stack,
    Handler(&'a ResourceType),
}

impl Types {
    pub fn new(types: impl IntoIterator<Item = ResourceType>) -> Self {
        Self(types.into_iter().map(|kind| (kind.schema().type_name.clone(), kind)).collect())
    }

    pub fn get(&self, type_name: &str) -> Option<&ResourceType> {
        self.0.get(type_name)
    }

    pub fn all(&self) -> impl Iterator<Item = &ResourceType> {
        self.0.values()
    }

    /// What stands behind a resource of this type, given its mock if it has one. `None` if nothing does.
    pub fn backer<'a>(&'a self, type_name: &str, mock: Option<&'a Value>) -> Option<Backer<'a>> {
        match mock {
            Some(values) => Some(Backer::Mock(values)),
            None if type_name == STACK_TYPE => Some(Backer::Stack),
            None => self.get(type_name).map(Backer::Handler),
        }
    }

    /// A problem for each type that one of these instances needs a handler for, and that has none.
    ///
    /// Each instance comes with its logical id.
    pub fn missing_handlers<'i>(
        &self,
        instances: impl IntoIterator<Item = (&'i String, &'i Instance)>,
    ) -> Vec<Problem> {
        let mut first_id_by_type = BTreeMap::new();
        for (id, instance) in instances {
            if instance.backing == Backing::Handler && self.get(&instance.type_name).is_none() {
                first_id_by_type.entry(&instance.type_name).or_insert(id);
            }
        }
        let problem = |(type_name, id)| {
            Problem::general(format!(
                "the stack's resource {id} has the type {type_name}, for which \
                 there is no handler; add one with --type"
            ))
        };
        first_id_by_type.into_iter().map(problem).collect()
    }
}

impl Backer<'_> {
    pub fn backing(self) -> Backing {
        match self {
            Self::Mock(_) => Backing::Mock,
            Self::Stack => Backing::Stack,
            Self::Handler(_) => Backing::Handler,
        }
    }
}
