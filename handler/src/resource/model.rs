//! The trait that generated models implement, and the way from JSON to a model.
//!
//! No error from here quotes a value, since any property may hold a secret.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::sync::OnceLock;

use cfn_schema::{OnViolation, Schema, Validator, Violation};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, ErrorCode, Result, ResultExt};

/// A generated `ResourceModel`. Only generated code implements this, and it may gain items and bounds.
///
/// ```
/// use cfn_handler::serde_json::json;
/// use cfn_handler::{Resource, Result};
///
/// fn describe<M: Resource>() -> Result<String> {
///     // As in a template, the number may be a string.
///     let model = M::from_properties(json!({ "Name": "pantry", "Width": "80" }))?;
///     Ok(match model.identifier() {
///         Some(identifier) => format!("{} {identifier}", M::TYPE_NAME),
///         None => format!("a new {}", M::TYPE_NAME),
///     })
/// }
/// ```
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
        let violations = schema.recast(schema.model, &mut properties, OnViolation::Keep);
        reject(Self::TYPE_NAME, &violations)?;
        decode(properties)
    }

    /// The primary identifier, if all its parts are set.
    fn identifier(&self) -> Option<Self::Identifier> {
        identifier_of::<Self>(&serde_json::to_value(self).ok()?)
    }
}

// This is not in `error.rs`, so that an `Error` can be used where there is no `Resource`.
impl Error {
    /// Adds the model of a half-created resource, so that a rollback can delete it.
    ///
    /// After an IN_PROGRESS that had the identifier, the router does this by itself.
    #[must_use]
    pub fn with_model(self, model: &impl Resource) -> Self {
        self.with_attachment(serde_json::to_value(model).ok())
    }
}

/// The primary identifier in a model's JSON, if it is whole and decodes.
fn identifier_of<M: Resource>(model: &Value) -> Option<M::Identifier> {
    let schema = M::__tables().schema();
    let identifier_model = schema.identifier_model(model)?;
    let mut parts = Map::new();
    for path in &schema.primary_identifier {
        // A generated identifier is flat: the key of each part is its path, less the leading slash.
        let key = path.to_string()[1..].to_owned();
        parts.insert(key, path.get(&identifier_model)?.clone());
    }
    serde_json::from_value(parts.into()).ok()
}

/// The primary identifier of a request. `None` means that it is not whole, and never that it is unreadable.
pub(super) fn decode_identifier<M: Resource>(model: &Value) -> Result<Option<M::Identifier>> {
    let schema = M::__tables().schema();
    if !schema.missing_identifier(model).is_empty() {
        return Ok(None);
    }
    match identifier_of::<M>(model) {
        Some(identifier) => Ok(Some(identifier)),
        None => Err(Error::invalid_request(format!("The identifier of the {} cannot be read", M::TYPE_NAME))),
    }
}

/// The parts of the primary identifier that `model` lacks, for a message: `/Group and /Name`.
pub(super) fn missing_parts(schema: &Schema, model: &Value) -> String {
    let paths: Vec<String> = schema.missing_identifier(model).iter().map(ToString::to_string).collect();
    paths.join(" and ")
}

/// Fails with InvalidRequest if there are any violations.
pub(super) fn reject(type_name: &str, violations: &[Violation]) -> Result<()> {
    if violations.is_empty() {
        return Ok(());
    }
    Err(Error::invalid_request(format!(
        "The properties do not fit the schema of {type_name}: {}",
        Violation::list(violations)
    )))
}

/// Gives `model` the primary identifier of `source`, in place of whichever it has.
pub(super) fn copy_identifier(schema: &Schema, source: &Value, model: &mut Value) {
    for path in &schema.primary_identifier {
        path.set(model, path.get(source).cloned().unwrap_or_default());
    }
}

/// The JSON of a model, or of a part of one.
pub(super) fn encode(model: &impl Serialize) -> Result<Value> {
    serde_json::to_value(model).or_fail(ErrorCode::InternalFailure, "The model cannot be serialised")
}

/// Decodes a value that has been recast.
pub(super) fn decode<T: DeserializeOwned>(recast: Value) -> Result<T> {
    // serde's own message would quote the value.
    serde_json::from_value(recast)
        .map_err(|_| Error::internal("A recast value does not decode; this is a bug in cfn-handler"))
}

/// What generated code embeds of its schema. Each part is read when it is first needed.
pub struct Tables {
    /// The JSON of `schema`.
    shapes: &'static str,
    /// The JSON from which `validator` is compiled.
    constraints: &'static str,
    schema: OnceLock<Schema>,
    validator: OnceLock<Result<Validator, String>>,
}

impl Tables {
    /// Takes the serialised [`Schema`] and the constraints.
    pub const fn new(shapes: &'static str, constraints: &'static str) -> Self {
        Self { shapes, constraints, schema: OnceLock::new(), validator: OnceLock::new() }
    }

    pub(super) fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| {
            serde_json::from_str(self.shapes).expect("cfn-codegen and cfn-handler have the same version")
        })
    }

    /// The first use compiles it, which takes long enough to be worth doing before the first request.
    pub(super) fn validator(&self) -> Result<&Validator> {
        let build = || {
            let constraints = serde_json::from_str(self.constraints).map_err(|error| error.to_string())?;
            Validator::from_value(constraints)
        };
        let built = self.validator.get_or_init(build).as_ref();
        built.map_err(|reason| Error::internal(format!("The type's own schema does not compile: {reason}")))
    }
}
