//! The trait that generated models implement.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::sync::OnceLock;

use cfn_schema::{OnViolation, Schema, Validator, Violation};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, Result};

/// A generated `ResourceModel`. Only generated code implements this, and it may gain items and bounds.
pub trait Resource:
    Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// `Organization::Service::Resource`.
    const TYPE_NAME: &'static str;
    /// The primary identifier.
    type Identifier: Clone
        + Debug
        + Display
        + Eq
        + Hash
        + Serialize
        + DeserializeOwned
        + Into<Self>
        + Send
        + Sync
        + 'static;
    /// The account's settings for this type.
    type TypeConfiguration: Clone + Debug + Default + Serialize + DeserializeOwned + Send + Sync + 'static;
    /// The input of LIST.
    type ListFilter: Clone + Debug + Default + Serialize + DeserializeOwned + Send + Sync + 'static;

    #[doc(hidden)]
    fn __tables() -> &'static Tables;

    /// Gives stringified scalars their types back, and decodes the result.
    ///
    /// Constraints are not checked. What cannot be decoded without loss, such as an undeclared
    /// property, is `InvalidRequest` with its pointer.
    fn from_properties(mut properties: Value) -> Result<Self> {
        let schema = Self::__tables().schema();
        reject(Self::TYPE_NAME, &schema.recast(schema.model, &mut properties, OnViolation::Keep))?;
        decode(properties)
    }

    /// The primary identifier, if all its parts are set.
    fn identifier(&self) -> Option<Self::Identifier> {
        identifier_of::<Self>(&serde_json::to_value(self).ok()?)
    }
}

pub(crate) fn identifier_of<M: Resource>(model: &Value) -> Option<M::Identifier> {
    let schema = M::__tables().schema();
    let only = schema.identifier_model(model)?;
    let parts = schema
        .primary_identifier
        .iter()
        .map(|path| Some((path.to_string()[1..].to_owned(), path.get(&only)?.clone())));
    serde_json::from_value(parts.collect::<Option<Map<_, _>>>()?.into()).ok()
}

pub(crate) fn reject(type_name: &str, violations: &[Violation]) -> Result<()> {
    if violations.is_empty() {
        return Ok(());
    }
    Err(Error::invalid_request(format!(
        "The properties do not fit the schema of {type_name}: {}",
        Violation::list(violations)
    )))
}

/// Decodes a value that has been recast.
pub(crate) fn decode<T: DeserializeOwned>(recast: Value) -> Result<T> {
    // serde's own message would quote the value.
    serde_json::from_value(recast)
        .map_err(|_| Error::internal("A recast value does not decode; this is a bug in cfn-handler"))
}

/// What generated code embeds of its schema. Each part is read when it is first needed.
pub struct Tables {
    shapes: &'static str,
    constraints: &'static str,
    schema: OnceLock<Schema>,
    validator: OnceLock<Result<Validator, String>>,
}

impl Tables {
    /// Takes the serialised [`Schema`] and the constraints.
    pub const fn new(shapes: &'static str, constraints: &'static str) -> Self {
        Self { shapes, constraints, schema: OnceLock::new(), validator: OnceLock::new() }
    }

    pub(crate) fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| {
            serde_json::from_str(self.shapes).expect("cfn-codegen and cfn-handler have the same version")
        })
    }

    pub(crate) fn validator(&self) -> Result<&Validator> {
        let build = || {
            let constraints = serde_json::from_str(self.constraints).map_err(|error| error.to_string())?;
            Validator::from_value(constraints)
        };
        let built = self.validator.get_or_init(build).as_ref();
        built.map_err(|reason| Error::internal(format!("The type's own schema does not compile: {reason}")))
    }
}
