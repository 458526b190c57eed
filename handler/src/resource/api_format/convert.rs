//! Walks a value and its shapes together, and respells the keys of declared properties.
//!
//! What does not fit its shape is left as it is, for recasting to report.

use std::collections::BTreeMap;

use cfn_schema::{Field, OnViolation, Schema, Shape, ShapeId};
use serde_json::{Map, Value};

use super::spelling::{Exception, Spelling};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// From the model to the service.
    Write,
    Read,
}

/// One walk over a value.
pub(super) struct Conversion<'c> {
    pub schema: &'c Schema,
    pub spelling: &'c Spelling,
    pub direction: Direction,
    /// The path of the current value, with `*` for an item or a map's value.
    pub place: Vec<String>,
}

/// The declared properties of one object, by their key in the JSON that is being converted.
type Sources<'s> = BTreeMap<String, Vec<Source<'s>>>;

struct Source<'s> {
    field: &'s Field,
    /// Its key in the result; `None` if it is left out.
    target: Option<String>,
}

impl<'c> Conversion<'c> {
    pub fn value(&mut self, id: ShapeId, value: Value) -> Result<Value> {
        let schema = self.schema;
        match (schema.container(id, &value), value) {
            (Some(Shape::AnyObject), free_form) => Ok(free_form),
            (Some(Shape::Array(array)), Value::Array(items)) => {
                let mut converted = Vec::new();
                for (index, item) in items.into_iter().enumerate() {
                    let shape = array.item(index);
                    // In a tuple, to drop an item would give the next one another meaning.
                    if !(array.prefix.is_empty() && self.is_unwanted_null(shape, &item)) {
                        converted.push(self.child("*", shape, item)?);
                    }
                }
                Ok(converted.into())
            }
            (Some(shape), Value::Object(entries)) => self.object(shape, entries),
            (_, value) => Ok(value),
        }
    }

    fn child(&mut self, segment: &str, shape: ShapeId, value: Value) -> Result<Value> {
        self.place.push(segment.into());
        let converted = self.value(shape, value);
        self.place.pop();
        converted
    }

    fn object(&mut self, shape: &'c Shape, entries: Map<String, Value>) -> Result<Value> {
        let sources = self.sources(shape.fields());
        let is_sole_choice = matches!(shape, Shape::Choice(_)) && entries.len() == 1;
        let mut converted = Map::new();
        for (key, value) in entries {
            let entry = match sources.get(&key) {
                Some(sources) => self.declared(&key, sources, value, is_sole_choice)?,
                None => self.undeclared(shape, key, value)?,
            };
            let Some((key, value)) = entry else { continue };
            if converted.contains_key(&key) {
                return Err(self.clash(&key));
            }
            converted.insert(key, value);
        }
        Ok(converted.into())
    }

    fn sources(&mut self, fields: &'c [Field]) -> Sources<'c> {
        let mut sources = Sources::new();
        for field in fields {
            self.place.push(field.name.clone());
            let key = self.spelling.key(&self.place, &field.name);
            let is_skipped = self.spelling.has(&self.place, &Exception::Skip);
            let is_sent = !is_skipped && !self.spelling.has(&self.place, &Exception::NeverSend);
            self.place.pop();
            let (source, target) = match self.direction {
                Direction::Write => (field.name.clone(), is_sent.then_some(key)),
                Direction::Read => (key, (!is_skipped).then(|| field.name.clone())),
            };
            sources.entry(source).or_default().push(Source { field, target });
        }
        sources
    }

    /// The entry for a declared property, unless it is left out.
    fn declared(
        &mut self,
        key: &str,
        sources: &[Source],
        value: Value,
        is_sole_choice: bool,
    ) -> Result<Option<(String, Value)>> {
        let mut wanted = sources.iter().filter_map(|source| Some((source.field, source.target.clone()?)));
        let Some((field, target)) = wanted.next() else { return Ok(None) };
        // Services write `null` for what is not set. It stands only where the property cannot be absent.
        if self.direction == Direction::Read && value.is_null() && !(field.always || is_sole_choice) {
            return Ok(None);
        }
        if wanted.next().is_some() {
            return Err(self.clash(key));
        }
        Ok(Some((target, self.child(&field.name, field.shape, value)?)))
    }

    /// The entry for any other key. It keeps its spelling, and is read only if the schema admits it.
    fn undeclared(&mut self, object: &Shape, key: String, value: Value) -> Result<Option<(String, Value)>> {
        let Some(&shape) = object.parts().first() else { return Ok(None) };
        let value = self.child("*", shape, value)?;
        // Beside declared properties, a key may as well be one that the service has added.
        if self.direction == Direction::Read && !object.fields().is_empty() {
            let is_taken = object.field(&key).is_some();
            if is_taken || value.is_null() || !self.fits(shape, &value) {
                return Ok(None);
            }
        }
        Ok(Some((key, value)))
    }

    fn fits(&self, shape: ShapeId, value: &Value) -> bool {
        self.schema.recast(shape, &mut value.clone(), OnViolation::Keep).is_empty()
    }

    fn is_unwanted_null(&self, shape: ShapeId, value: &Value) -> bool {
        let admits_null = matches!(self.schema[shape], Shape::Any | Shape::Nullable(_));
        self.direction == Direction::Read && value.is_null() && !admits_null
    }

    fn clash(&self, key: &str) -> Error {
        let place = self.place.join("/");
        Error::internal(format!(
            "Two properties of /{place} have the key `{key}` in the service's JSON. Rename one in the handler's ApiFormat"
        ))
    }
}
