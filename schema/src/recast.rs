//! Gives CloudFormation's stringified scalars their types back.

use serde_json::{Map, Number, Value};

use crate::shape::Branch;
use crate::violation::Violations;
use crate::{Array, Schema, Shape, ShapeId, Violation, ViolationKind, child_pointer};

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

struct Pass<'s> {
    schema: &'s Schema,
    mode: OnViolation,
    violations: &'s mut Violations,
}

/// Each method returns whether the value stays.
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
            scalar(schema, id, value)
        };
        fits || self.report(ViolationKind::Invalid, || {
            Violation::invalid(trail.pointer(), format!("expected {}", expected(schema, id)))
        })
    }

    fn array(&mut self, array: &Array, items: &mut Vec<Value>, trail: &Trail) -> bool {
        let mut next = 0;
        items.retain_mut(|item| {
            next += 1;
            self.value(array.item(next - 1), item, &Trail::Index(trail, next - 1))
        });
        true
    }

    fn object(&mut self, shape: &Shape, entries: &mut Map<String, Value>, trail: &Trail) -> bool {
        if let Shape::Object(object) = shape {
            narrow(self.schema, &object.branches, entries);
        }
        entries.retain(|key, value| {
            let trail = Trail::Key(trail, key);
            match shape.property(key) {
                Some(id) => !means_absent(self.schema, id, value) && self.value(id, value, &trail),
                None => {
                    !value.is_null()
                        && self.report(ViolationKind::Undeclared, || Violation::undeclared(trail.pointer()))
                }
            }
        });
        if let Shape::Choice(fields) = shape {
            return entries.len() == 1
                || self.report(ViolationKind::Invalid, || {
                    let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
                    Violation::invalid(
                        trail.pointer(),
                        format!("expected exactly one of {}", names.join(", ")),
                    )
                });
        }
        let mut stays = true;
        for field in shape.fields().iter().filter(|field| field.always && !entries.contains_key(&field.name))
        {
            let place = Trail::Key(trail, &field.name);
            stays = self.report(ViolationKind::Missing, || Violation::missing(place.pointer()));
        }
        stays
    }
}

/// Gives a scalar the type on which all the branches that could apply agree.
fn narrow(schema: &Schema, branches: &[Branch], entries: &mut Map<String, Value>) {
    let possible: Vec<_> = branches.iter().filter(|branch| branch.may_admit(entries)).collect();
    for (key, shape) in possible.first().into_iter().flat_map(|first| &first.scalars) {
        if let Some(value) =
            entries.get_mut(key).filter(|_| possible.iter().all(|branch| branch.scalars.contains_key(key)))
        {
            scalar(schema, *shape, value);
        }
    }
}

/// `null` is an unset property, and so is `""` for a number or boolean: an empty template parameter.
fn means_absent(schema: &Schema, id: ShapeId, value: &Value) -> bool {
    fn only_typed_scalars(schema: &Schema, id: ShapeId) -> bool {
        match &schema[id] {
            Shape::Boolean | Shape::Integer | Shape::Number => true,
            Shape::Nullable(inner) => only_typed_scalars(schema, *inner),
            Shape::Kinds(members) => members.iter().all(|member| only_typed_scalars(schema, *member)),
            _ => false,
        }
    }
    match value {
        Value::Null => !matches!(schema[id], Shape::Any | Shape::Nullable(_)),
        Value::String(text) => text.is_empty() && only_typed_scalars(schema, id),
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

fn scalar(schema: &Schema, id: ShapeId, value: &mut Value) -> bool {
    let shape = &schema[id];
    if is_native(shape, value) {
        return true;
    }
    let converted = match (shape, &*value) {
        (Shape::Nullable(inner), _) => return scalar(schema, *inner, value),
        (Shape::Kinds(members), _) => {
            // The string member comes last, so an unlisted enum value is tried as a number first.
            return members.iter().any(|member| is_native(&schema[*member], value))
                || members.iter().any(|member| scalar(schema, *member, value));
        }
        // Whether a value is listed is for the validator to say.
        (Shape::Enum(_), Value::String(_)) => return true,
        (Shape::String | Shape::Enum(_), Value::Bool(_) | Value::Number(_)) => Some(value.to_string().into()),
        (Shape::Boolean, Value::String(text)) => parse_boolean(text).map(Value::Bool),
        (Shape::Integer, Value::String(text)) => text.parse::<i64>().ok().map(Value::from),
        (Shape::Integer, Value::Number(number)) => whole(number).map(Value::from),
        (Shape::Number, Value::String(text)) => parse_number(text).map(Value::Number),
        _ => None,
    };
    converted.map(|converted| *value = converted).is_some()
}

pub(crate) fn parse_boolean(text: &str) -> Option<bool> {
    [true, false].into_iter().find(|&flag| text.eq_ignore_ascii_case(if flag { "true" } else { "false" }))
}

pub(crate) fn parse_number(text: &str) -> Option<Number> {
    let whole = text.parse::<i64>().map(Number::from).or_else(|_| text.parse::<u64>().map(Number::from));
    whole.ok().or_else(|| Number::from_f64(text.parse().ok()?))
}

/// `5.0` as `5`, as long as a double holds it exactly.
pub(crate) fn whole(number: &Number) -> Option<i64> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let float = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() <= EXACT);
    number.as_i64().or(float.map(|float| float as i64))
}

fn expected(schema: &Schema, id: ShapeId) -> String {
    match &schema[id] {
        Shape::Boolean => "true or false".into(),
        Shape::Integer => "an integer that fits in 64 bits".into(),
        Shape::Number => "a finite number".into(),
        Shape::String | Shape::Enum(_) => "a string".into(),
        Shape::Array(_) => "an array".into(),
        Shape::Nullable(inner) => format!("{} or null", expected(schema, *inner)),
        Shape::Kinds(members) => {
            members.iter().map(|member| expected(schema, *member)).collect::<Vec<_>>().join(" or ")
        }
        _ => "an object".into(),
    }
}
