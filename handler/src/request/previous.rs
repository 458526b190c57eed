//! The properties before an UPDATE, both decoded and as they were sent.

use std::fmt;

use cfn_schema::{OnViolation, PropertyPath};
use serde_json::{Value, json};

use crate::{Resource, Tags};

pub(crate) struct Previous<M> {
    /// Without what does not decode.
    pub model: M,
    pub json: Value,
    /// Whether `model` has all that `json` has.
    pub is_whole: bool,
}

impl<M: Resource> Previous<M> {
    pub fn differs_at(&self, path: &PropertyPath, desired: &M) -> bool {
        let schema = M::__tables().schema();
        let desired = json!(desired);
        let differs_from = |previous: &Value| schema.differs_at(path, previous, &desired);
        differs_from(&json!(self.model)) || (!self.is_whole && differs_from(&self.recast_whole()))
    }

    /// A tag that no longer decodes is still on the resource, and may have to be removed.
    pub fn own_tags(&self) -> Tags {
        M::__tables().schema().tags(&self.recast_whole())
    }

    /// The properties with their scalars recast, and with what does not fit left in place.
    fn recast_whole(&self) -> Value {
        let schema = M::__tables().schema();
        let mut json = self.json.clone();
        schema.recast(schema.model, &mut json, OnViolation::Keep);
        json
    }
}

/// Only the model knows how to hide its secrets.
impl<M: fmt::Debug> fmt::Debug for Previous<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.model.fmt(f)
    }
}
