//! Converts a model to and from the JSON of a service that spells its keys in another way.
//!
//! The schema says which keys are properties. Only those are respelled, so map keys and free-form values stay.

mod convert;
mod spelling;

use std::fmt;
use std::marker::PhantomData;

use cfn_schema::{OnViolation, PropertyPath, Schema, ShapeId, Violation};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::convert::{Conversion, Direction};
use self::spelling::{Case, Exception, Spelling, follow};
use super::model::{Resource, encode};
use crate::{Error, ErrorCode, Result};

/// How a service writes a model in JSON.
///
/// A path is in the schema's spelling, such as `/Rules/*/Id`. One that the schema does not have fails every
/// conversion, so that a typo cannot go unnoticed.
///
/// ```
/// use cfn_handler::serde_json::Value;
/// use cfn_handler::{ApiFormat, Resource, Result};
///
/// fn there_and_back<M: Resource>(model: &M) -> Result<M> {
///     let format = ApiFormat::<M>::snake_case().rename("/Slots/*/Label", "title").never_send("/Arn");
///     let body: Value = format.write(model)?; // {"max_load_kg": 8, "slots": [{"title": "top"}]}
///     format.read(body)
/// }
/// ```
#[must_use]
pub struct ApiFormat<M> {
    spelling: Spelling,
    model: PhantomData<fn(M)>,
}

impl<M: Resource> ApiFormat<M> {
    /// `SubnetIDs` is `subnet_ids`.
    pub fn snake_case() -> Self {
        Self::new(Case::Snake)
    }

    /// `SubnetIDs` is `subnetIds`.
    pub fn camel_case() -> Self {
        Self::new(Case::Camel)
    }

    fn new(case: Case) -> Self {
        Self { spelling: Spelling { case, exceptions: Vec::new() }, model: PhantomData }
    }

    /// The property at `path` has this `key` in the service's JSON.
    pub fn rename(self, path: &str, key: &str) -> Self {
        self.except(path, Exception::Rename(key.into()))
    }

    /// Within the property at `path`, the service spells keys as the schema does.
    pub fn keep_keys(self, path: &str) -> Self {
        self.except(path, Exception::KeepKeys)
    }

    /// The property at `path` is read, but never written.
    pub fn never_send(self, path: &str) -> Self {
        self.except(path, Exception::NeverSend)
    }

    /// The property at `path` is neither written nor read, as when the handler converts it by itself.
    ///
    /// A required property of a nested object cannot be skipped. Convert that one in the JSON instead.
    pub fn skip(self, path: &str) -> Self {
        self.except(path, Exception::Skip)
    }

    fn except(mut self, path: &str, exception: Exception) -> Self {
        self.spelling.exceptions.push((PropertyPath::new(path), exception));
        self
    }

    /// The model as the service takes it. What is absent stays absent.
    pub fn write(&self, model: &M) -> Result<Value> {
        self.write_at("", model)
    }

    /// Like [`write`](Self::write), for the part of a model at `path`, such as one item of `/Rules/*`.
    pub fn write_at(&self, path: &str, part: &impl Serialize) -> Result<Value> {
        let (_, converted) = self.convert(Direction::Write, path, encode(part)?)?;
        Ok(converted)
    }

    /// The model in a service's answer. Unknown keys and `null`s are ignored, and scalars are recast.
    ///
    /// What still does not fit is a GeneralServiceException with its pointer. Constraints are not checked.
    pub fn read(&self, json: Value) -> Result<M> {
        self.read_at("", json)
    }

    /// Like [`read`](Self::read), for the part of a model at `path`.
    pub fn read_at<T: DeserializeOwned>(&self, path: &str, json: Value) -> Result<T> {
        let misfit = |detail: String| {
            let place = if path.is_empty() { String::new() } else { format!("{path} in ") };
            let message =
                format!("The service's answer does not fit {place}the schema of {}: {detail}", M::TYPE_NAME);
            Error::new(ErrorCode::GeneralServiceException, message)
        };
        // Recasting would take it for an empty model, as it must for a request without properties.
        if json.is_null() {
            return Err(misfit("it is missing or null".into()));
        }
        let (shape, mut converted) = self.convert(Direction::Read, path, json)?;
        let violations = M::__tables().schema().recast(shape, &mut converted, OnViolation::Keep);
        if !violations.is_empty() {
            return Err(misfit(Violation::list(&violations)));
        }
        // serde's own message would quote the value.
        serde_json::from_value(converted).map_err(|_| {
            let wanted = std::any::type_name::<T>();
            Error::internal(format!("The value at {path} is no {wanted}; this is the handler's bug"))
        })
    }

    /// Respells the JSON at `path`, and says what shape it has there. The empty path is the whole model.
    fn convert(&self, direction: Direction, path: &str, json: Value) -> Result<(ShapeId, Value)> {
        let schema = M::__tables().schema();
        self.spelling.check(schema)?;
        let (shape, place) = locate(schema, path)?;
        let mut conversion = Conversion { schema, spelling: &self.spelling, direction, place };
        Ok((shape, conversion.value(shape, json)?))
    }
}

/// The shape at a path, and the path's segments.
fn locate(schema: &Schema, path: &str) -> Result<(ShapeId, Vec<String>)> {
    if path.is_empty() {
        return Ok((schema.model, Vec::new()));
    }
    let path = PropertyPath::new(path);
    match follow(schema, schema.model, path.segments()) {
        Some(end) => Ok((end.shape, path.segments().into())),
        None => Err(Error::internal(format!(
            "The handler converts {path}, which {} does not have. Items and the values of a map are `*`",
            schema.type_name
        ))),
    }
}

impl<M> Clone for ApiFormat<M> {
    fn clone(&self) -> Self {
        Self { spelling: self.spelling.clone(), model: PhantomData }
    }
}

impl<M> fmt::Debug for ApiFormat<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ApiFormat").field(&self.spelling).finish()
    }
}
