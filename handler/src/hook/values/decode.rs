//! Turns a target's JSON into its generated type. That never fails: what does not fit is unresolved.

use std::collections::BTreeMap;

use cfn_schema::Shape;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::unresolved::is_no_value;
use super::{Property, State, Untyped};
use crate::Number;

/// The generated `ResourceModel` of a hook's target. Only generated code implements this, and it may gain items
/// and bounds.
pub trait Target: Decode + Clone + std::fmt::Debug {
    /// Such as `AWS::EC2::Volume`.
    const TYPE_NAME: &'static str;

    /// Reads properties as a request's are read, for a test of a rule.
    fn from_properties(properties: Value) -> Self {
        typed(Untyped::properties(properties))
    }
}

/// If the properties as a whole are unresolved, so is each field.
pub(in crate::hook) fn typed<T: Target>(mut properties: Untyped) -> T {
    T::decode(&mut properties).expect("properties are an object or unresolved, and a model takes both")
}

/// The type of a known value.
#[doc(hidden)]
pub trait Decode: Sized + Send + Sync + 'static {
    const ADMITS_EMPTY_TEXT: bool = true;

    /// Moves the value out of `found`. If that is of another kind, it is left whole.
    fn decode(found: &mut Untyped) -> Option<Self>;
}

/// The type of a field, an item or a map's value.
#[doc(hidden)]
pub trait Slot: Send + Sync + 'static {
    fn fill(found: Untyped) -> Self;
}

impl Slot for Untyped {
    fn fill(found: Untyped) -> Self {
        found
    }
}

/// Whether a struct can be made of it. Only a model meets a value that is not known.
pub fn is_object(found: &Untyped) -> bool {
    !matches!(&found.state, State::Known(value) if !value.is_object())
}

/// Whether it is a known list.
pub fn is_list(found: &Untyped) -> bool {
    matches!(&found.state, State::Known(Value::Array(_)))
}

/// Moves a declared property out of its object.
pub fn take<S: Slot>(object: &mut Untyped, key: &str) -> S {
    S::fill(member(object, key))
}

/// The same for a write-only property.
pub fn take_secret<S: Slot>(object: &mut Untyped, key: &str) -> S {
    let mut found = member(object, key);
    found.place.is_secret = true;
    S::fill(found)
}

/// What is left of an object once its declared properties are taken.
pub fn take_rest<S: Slot>(object: &Untyped) -> Property<BTreeMap<String, S>> {
    Property::fill(object.clone())
}

fn member(object: &mut Untyped, key: &str) -> Untyped {
    let place = object.place.child(key);
    match &mut object.state {
        State::Known(Value::Object(entries)) => Untyped::new(place, entries.remove(key).unwrap_or_default()),
        State::Unresolved(unresolved) => {
            Untyped { place, state: State::Unresolved(Box::new(unresolved.within())) }
        }
        _ => Untyped::new(place, Value::Null),
    }
}

fn scalar<T: DeserializeOwned>(found: &mut Untyped, shape: &Shape) -> Option<T> {
    let State::Known(value) = &mut found.state else { return None };
    if !shape.recast_scalar(value) {
        return None;
    }
    serde_json::from_value(value.take()).ok()
}

macro_rules! scalars {
    ($($type:ty: $shape:ident, $admits_empty_text:literal;)*) => {$(
        impl Decode for $type {
            const ADMITS_EMPTY_TEXT: bool = $admits_empty_text;

            fn decode(found: &mut Untyped) -> Option<Self> {
                scalar(found, &Shape::$shape)
            }
        }
    )*};
}
scalars! {
    bool: Boolean, false;
    i64: Integer, false;
    Number: Number, false;
    String: String, true;
}

impl<S: Slot> Decode for Vec<S> {
    fn decode(found: &mut Untyped) -> Option<Self> {
        let State::Known(Value::Array(items)) = &mut found.state else { return None };
        // An item keeps the index at which it is written, whatever is left out before it.
        let present = items.drain(..).enumerate().filter(|(_, item)| !is_no_value(item));
        Some(present.map(|(index, item)| S::fill(Untyped::new(found.place.child(index), item))).collect())
    }
}

impl<S: Slot> Decode for BTreeMap<String, S> {
    fn decode(found: &mut Untyped) -> Option<Self> {
        let State::Known(Value::Object(entries)) = &mut found.state else { return None };
        let mut map = Self::new();
        for (key, value) in std::mem::take(entries).into_iter().filter(|(_, value)| !is_no_value(value)) {
            let slot = S::fill(Untyped::new(found.place.child(&key), value));
            map.insert(key, slot);
        }
        Some(map)
    }
}
