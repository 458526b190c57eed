//! What both sides of the hook protocol know: the actions, the two targets that are no types, and the defaults
//! of a configuration.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Schema, Shape, ShapeId};

/// The name of the target that is a whole template.
pub const STACK: &str = "STACK";
/// The name of the target that is a change set.
pub const CHANGE_SET: &str = "CHANGE_SET";

/// What CloudFormation is about to do when it calls a hook. It displays as `CREATE`, `UPDATE` or `DELETE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant is the service's action of that name")]
pub enum HookAction {
    Create,
    Update,
    Delete,
}

impl HookAction {
    /// Each action, in the order of a resource's life.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Create, Self::Update, Self::Delete].into_iter()
    }

    /// Its key under `handlers` in a schema, such as `preCreate`.
    pub fn handler(self) -> &'static str {
        match self {
            Self::Create => "preCreate",
            Self::Update => "preUpdate",
            Self::Delete => "preDelete",
        }
    }

    /// Its name in a request, such as `CREATE_PRE_PROVISION`.
    pub fn invocation_point(self) -> &'static str {
        match self {
            Self::Create => "CREATE_PRE_PROVISION",
            Self::Update => "UPDATE_PRE_PROVISION",
            Self::Delete => "DELETE_PRE_PROVISION",
        }
    }
}

impl fmt::Display for HookAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.invocation_point().trim_end_matches("_PRE_PROVISION"))
    }
}

/// The `default` of each property of a hook's configuration. Generated code embeds it in serialised form.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Defaults(pub(crate) Vec<PropertyDefault>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PropertyDefault {
    /// The object that has the property.
    pub holder: ShapeId,
    pub key: String,
    pub value: Value,
}

impl Defaults {
    /// How deep defaults are filled in. One of a recursive definition could otherwise hold itself for ever.
    const MAX_DEPTH: usize = 32;

    /// Gives each absent property of a recast configuration its default. An absent object stays absent.
    pub fn fill(&self, schema: &Schema, configuration: &mut Value) {
        if let Some(shape) = schema.configuration {
            self.fill_at(schema, shape, configuration, &mut Vec::new());
        }
    }

    /// `within` has the defaults that `value` lies in, by their index.
    fn fill_at(&self, schema: &Schema, id: ShapeId, value: &mut Value, within: &mut Vec<usize>) {
        let Some(shape) = schema.container(id, value) else { return };
        match (shape, value) {
            (Shape::Array(array), Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.fill_at(schema, array.item(index), item, within);
                }
            }
            (_, Value::Object(entries)) => {
                for (key, child) in entries.iter_mut() {
                    if let Some(child_shape) = shape.property(key) {
                        self.fill_at(schema, child_shape, child, within);
                    }
                }
                for (index, default) in self.0.iter().enumerate() {
                    let is_due =
                        std::ptr::eq(shape, &schema[default.holder]) && !entries.contains_key(&default.key);
                    let has_room = within.len() < Self::MAX_DEPTH && !within.contains(&index);
                    if let Some(child_shape) = shape.property(&default.key).filter(|_| is_due && has_room) {
                        let mut child = default.value.clone();
                        within.push(index);
                        self.fill_at(schema, child_shape, &mut child, within);
                        within.pop();
                        entries.insert(default.key.clone(), child);
                    }
                }
            }
            _ => {}
        }
    }
}
