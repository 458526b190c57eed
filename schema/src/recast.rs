//! Gives CloudFormation's stringified scalars their types back.
//!
//! One pass walks the value and its shapes together. It checks the structure too, but no constraint, and
//! never rounds a fraction or guesses a boolean. `docs/models.md` lists the conversions.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::scalar::{parse_boolean, parse_number, whole};
use crate::shape::Branch;
use crate::violation::Violations;
use crate::{Array, Field, Schema, Shape, ShapeId, Violation, ViolationKind, child_pointer};

/// What [`Schema::recast`] does with a value that does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnViolation {
    /// Leave it in place, so that the validator sees the whole input.
    Keep,
    /// Remove it, and whatever cannot stand without it.
    Drop,
}

impl Schema {
    /// Converts scalars to the types of `shape` at every depth, and reports what does not fit.
    ///
    /// The pass is idempotent. If it reports nothing, or ran with [`OnViolation::Drop`], the result
    /// decodes into the generated type. `null` at the root becomes `{}`.
    ///
    /// The report ends after 1,000 violations or 256 KB of text, though the pass goes on. One last
    /// violation of each kind, with an empty pointer, then stands for all the rest of that kind.
    pub fn recast(&self, shape: ShapeId, value: &mut Value, mode: OnViolation) -> Vec<Violation> {
        let mut violations = Violations::default();
        self.recast_into(shape, value, mode, &mut violations);
        violations.into_list()
    }

    /// Like [`recast`](Self::recast), into a list that the validator goes on to fill.
    pub(crate) fn recast_into(
        &self,
        shape: ShapeId,
        value: &mut Value,
        mode: OnViolation,
        violations: &mut Violations,
    ) {
        let mut pass = Pass { schema: self, mode, violations };
        if value.is_null() || !pass.value(shape, value, &Trail::Root) {
            *value = Value::Object(Map::new());
        }
    }
}

/// The way to the current value. It costs nothing until a violation needs the pointer.
enum Trail<'a> {
    Root,
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
}

impl Trail<'_> {
    fn pointer(&self) -> String {
        match self {
            Self::Root => String::new(),
            Self::Key(parent, key) => child_pointer(&parent.pointer(), key),
            Self::Index(parent, index) => child_pointer(&parent.pointer(), index),
        }
    }
}

/// One walk over a value.
struct Pass<'s> {
    schema: &'s Schema,
    mode: OnViolation,
    violations: &'s mut Violations,
}

/// Each method returns whether the value stays in its array or object.
impl Pass<'_> {
    fn report(&mut self, kind: ViolationKind, violation: impl FnOnce() -> Violation) -> bool {
        self.violations.add(kind, violation);
        self.mode == OnViolation::Keep
    }

    fn value(&mut self, id: ShapeId, value: &mut Value, trail: &Trail) -> bool {
        let schema = self.schema;
        let fits = if value.is_array() || value.is_object() {
            match (schema.container(id, value), &mut *value) {
                (Some(Shape::AnyObject), _) => true,
                (Some(Shape::Array(array)), Value::Array(items)) => return self.array(array, items, trail),
                (Some(shape), Value::Object(entries)) => return self.object(shape, entries, trail),
                _ => schema[id] == Shape::Any,
            }
        } else {
            convert_scalar(schema, id, value)
        };
        if fits {
            return true;
        }
        self.report(ViolationKind::Invalid, || {
            Violation::invalid(trail.pointer(), format!("expected {}", expected(schema, id)))
        })
    }

    fn array(&mut self, array: &Array, items: &mut Vec<Value>, trail: &Trail) -> bool {
        // This is the index in the input, whatever has been dropped before it.
        let mut index = 0;
        items.retain_mut(|item| {
            let stays = self.value(array.item(index), item, &Trail::Index(trail, index));
            index += 1;
            stays
        });
        true
    }

    fn object(&mut self, shape: &Shape, entries: &mut Map<String, Value>, trail: &Trail) -> bool {
        if let Shape::Object(object) = shape {
            convert_by_branches(self.schema, &object.branches, entries);
        }
        // `retain` is slow for a map, and there is seldom anything to remove.
        let mut leaving = BTreeSet::new();
        for (key, value) in entries.iter_mut() {
            if !self.property(shape.property(key), value, &Trail::Key(trail, key)) {
                leaving.insert(key.clone());
            }
        }
        if !leaving.is_empty() {
            entries.retain(|key, _| !leaving.contains(key));
        }
        if let Shape::Choice(fields) = shape {
            return self.choice(fields, entries, trail);
        }
        let mut stays = true;
        for field in shape.fields() {
            if field.always && !entries.contains_key(&field.name) {
                let place = Trail::Key(trail, &field.name);
                stays = self.report(ViolationKind::Missing, || Violation::missing(place.pointer()));
            }
        }
        stays
    }

    /// `id` is `None` if the object does not admit the property's key.
    fn property(&mut self, id: Option<ShapeId>, value: &mut Value, trail: &Trail) -> bool {
        match id {
            Some(id) if means_absent(self.schema, id, value) => false,
            Some(id) => self.value(id, value, trail),
            None if value.is_null() => false,
            None => self.report(ViolationKind::Undeclared, || Violation::undeclared(trail.pointer())),
        }
    }

    fn choice(&mut self, fields: &[Field], entries: &Map<String, Value>, trail: &Trail) -> bool {
        if entries.len() == 1 {
            return true;
        }
        self.report(ViolationKind::Invalid, || {
            let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
            Violation::invalid(trail.pointer(), format!("expected exactly one of {}", names.join(", ")))
        })
    }
}

/// Gives a scalar the type on which all the branches that could apply agree.
fn convert_by_branches(schema: &Schema, branches: &[Branch], entries: &mut Map<String, Value>) {
    let possible: Vec<_> = branches.iter().filter(|branch| branch.may_admit(entries)).collect();
    let Some(first) = possible.first() else { return };
    for (key, shape) in &first.scalars {
        let is_agreed = possible.iter().all(|branch| branch.scalars.contains_key(key));
        if is_agreed && let Some(value) = entries.get_mut(key) {
            convert_scalar(schema, *shape, value);
        }
    }
}

/// `null` is an unset property, and so is `""` for a number or boolean: an empty template parameter.
fn means_absent(schema: &Schema, id: ShapeId, value: &Value) -> bool {
    match value {
        Value::Null => !matches!(schema[id], Shape::Any | Shape::Nullable(_)),
        Value::String(text) => text.is_empty() && is_number_or_boolean(schema, id),
        _ => false,
    }
}

/// Whether the shape admits nothing but numbers and booleans, and perhaps `null`.
fn is_number_or_boolean(schema: &Schema, id: ShapeId) -> bool {
    match &schema[id] {
        Shape::Boolean | Shape::Integer | Shape::Number => true,
        Shape::Nullable(inner) => is_number_or_boolean(schema, *inner),
        Shape::Kinds(members) => members.iter().all(|member| is_number_or_boolean(schema, *member)),
        _ => false,
    }
}

/// Whether a scalar fits the shape as it stands.
fn is_native(shape: &Shape, value: &Value) -> bool {
    match (shape, value) {
        (Shape::Any, _) | (Shape::Nullable(_), Value::Null) => true,
        (Shape::Boolean, Value::Bool(_)) | (Shape::Number, Value::Number(_)) => true,
        (Shape::String, Value::String(_)) => true,
        (Shape::Integer, Value::Number(number)) => number.is_i64(),
        (Shape::Enum(listed), Value::String(text)) => listed.binary_search(text).is_ok(),
        _ => false,
    }
}

/// Converts a scalar in place, and returns whether it then fits. One that does not is left as it was.
fn convert_scalar(schema: &Schema, id: ShapeId, value: &mut Value) -> bool {
    match &schema[id] {
        Shape::Nullable(inner) => value.is_null() || convert_scalar(schema, *inner, value),
        // The string member comes last, so an unlisted enum value is tried as a number first.
        Shape::Kinds(members) => {
            members.iter().any(|member| is_native(&schema[*member], value))
                || members.iter().any(|member| convert_scalar(schema, *member, value))
        }
        shape => shape.recast_scalar(value),
    }
}

impl Shape {
    /// Converts a scalar to this shape, which is no union, and returns whether it then fits. One that does not is
    /// left as it was.
    pub fn recast_scalar(&self, value: &mut Value) -> bool {
        if is_native(self, value) {
            return true;
        }
        let converted = match (self, &*value) {
            // Whether a value is listed is for the validator to say.
            (Self::Enum(_), Value::String(_)) => return true,
            (Self::String | Self::Enum(_), Value::Bool(_) | Value::Number(_)) => {
                Some(value.to_string().into())
            }
            (Self::Boolean, Value::String(text)) => parse_boolean(text).map(Value::Bool),
            (Self::Integer, Value::String(text)) => text.parse::<i64>().ok().map(Value::from),
            (Self::Integer, Value::Number(number)) => whole(number).map(Value::from),
            (Self::Number, Value::String(text)) => parse_number(text).map(Value::Number),
            _ => None,
        };
        let Some(converted) = converted else { return false };
        *value = converted;
        true
    }
}

/// What the shape admits, in words that follow "expected".
fn expected(schema: &Schema, id: ShapeId) -> String {
    match &schema[id] {
        Shape::Boolean => "true or false".into(),
        Shape::Integer => "an integer that fits in 64 bits".into(),
        Shape::Number => "a finite number".into(),
        Shape::String | Shape::Enum(_) => "a string".into(),
        Shape::Array(_) => "an array".into(),
        Shape::Nullable(inner) => format!("{} or null", expected(schema, *inner)),
        Shape::Kinds(members) => {
            let alternatives: Vec<_> = members.iter().map(|member| expected(schema, *member)).collect();
            alternatives.join(" or ")
        }
        _ => "an object".into(),
    }
}
