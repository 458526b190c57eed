//! JSON that no schema describes, read with the same care as a typed value.

use std::fmt;

use cfn_schema::PropertyPath;
use serde_json::Value;

use super::decode::{Decode, Slot};
use super::unresolved::{Cause, Unresolved, cause_of, is_no_value};
use super::{Place, Property, State, show};
use crate::Number;
use crate::hook::Finding;

/// Any JSON in a target: the properties of a type without a schema, or a policy document within a typed one.
///
/// Its readers recast, so `"false"` is false. Each gives a [`Finding`] for a value that is unresolved or of
/// another type.
///
/// ```
/// use cfn_handler::hook::Untyped;
/// use cfn_handler::serde_json::json;
///
/// let properties = Untyped::from(json!({ "Disk": { "Encrypted": "false", "Size": { "Ref": "Size" } } }));
/// assert_eq!(properties.at("/Disk/Encrypted").boolean(), Ok(Some(false)));
/// assert_eq!(properties.at("/Disk/Iops").integer(), Ok(None));
/// assert!(properties.at("/Disk/Size").integer().is_err());
/// ```
#[derive(Clone)]
pub struct Untyped {
    pub(super) place: Place,
    pub(super) state: State<Value>,
}

impl Untyped {
    pub(super) fn new(place: Place, value: Value) -> Self {
        let state = match cause_of(&value) {
            _ if is_no_value(&value) => State::Absent,
            Some(cause) => State::Unresolved(Box::new(Unresolved::new(cause, value))),
            None => State::Known(value),
        };
        Self { place, state }
    }

    /// A value whose paths all begin with `path`.
    pub(in crate::hook) fn under(path: impl Into<String>, value: Value) -> Self {
        Self::new(Place { path: path.into(), is_secret: false }, value)
    }

    /// A resource's properties, which are an object or else unresolved. `null` stands for none.
    pub(in crate::hook) fn properties(value: Value) -> Self {
        let mut properties = Self::from(value);
        match &properties.state {
            State::Absent => properties.state = State::Known(Value::Object(Default::default())),
            State::Known(known) if !known.is_object() => properties.give_up(),
            _ => {}
        }
        properties
    }

    /// A value of which nothing is known.
    pub(in crate::hook) fn unknown(cause: Cause) -> Self {
        Self {
            state: State::Unresolved(Box::new(Unresolved::new(cause, Value::Null))),
            ..Self::from(Value::Null)
        }
    }

    /// The same value with paths that begin with `path`.
    pub(in crate::hook) fn moved_to(mut self, path: impl Into<String>) -> Self {
        self.place.path = path.into();
        self
    }

    /// The JSON as it was sent, resolved or not.
    pub(in crate::hook) fn as_sent(&self) -> &Value {
        match &self.state {
            State::Absent => &Value::Null,
            State::Known(value) => value,
            State::Unresolved(unresolved) => unresolved.written(),
        }
    }

    /// Makes a known value unresolved, since it is not what was expected.
    pub(super) fn give_up(&mut self) {
        if let State::Known(value) = &mut self.state {
            self.state = State::Unresolved(Box::new(Unresolved::new(Cause::Unreadable, value.take())));
        }
    }

    /// The value at a JSON pointer below this one, such as `/Versioning/Status`.
    ///
    /// It is unresolved if anything on the way to it is, or is not of the kind that the pointer expects.
    pub fn at(&self, pointer: &str) -> Self {
        if pointer.is_empty() {
            return self.clone();
        }
        let path = PropertyPath::new(pointer);
        let place = Place { path: format!("{}{path}", self.place.path), ..self.place };
        let found = match &self.state {
            State::Absent => Ok(&Value::Null),
            State::Known(value) => {
                path.segments().iter().try_fold(value, |parent, key| child_of(parent, key))
            }
            State::Unresolved(unresolved) => Err(unresolved.cause()),
        };
        match found {
            Ok(value) => Self::new(place, value.clone()),
            Err(cause) => Self { place, ..Self::unknown(cause) },
        }
    }

    /// The items of a list. An absent value has none, and any other is its own only item, as in a policy.
    pub fn items(&self) -> Result<Vec<Self>, Finding> {
        match self.state.get(&self.place)? {
            None => Ok(Vec::new()),
            Some(Value::Array(_)) => Ok(self.read()?.unwrap_or_default()),
            Some(_) => Ok(vec![self.clone()]),
        }
    }

    /// The keys and values of an object. An absent one has none.
    pub fn entries(&self) -> Result<std::collections::BTreeMap<String, Self>, Finding> {
        Ok(self.read()?.unwrap_or_default())
    }

    /// A boolean, in any letter case if it is text.
    pub fn boolean(&self) -> Result<Option<bool>, Finding> {
        self.read()
    }

    /// A whole number.
    pub fn integer(&self) -> Result<Option<i64>, Finding> {
        self.read()
    }

    /// Any number.
    pub fn number(&self) -> Result<Option<Number>, Finding> {
        self.read()
    }

    /// A string, or the text of a number or a boolean.
    pub fn text(&self) -> Result<Option<String>, Finding> {
        self.read()
    }

    /// The JSON as it was sent, unless anything within it is unresolved. Its scalars may all be strings.
    pub fn json(&self) -> Result<Option<&Value>, Finding> {
        let json = self.state.get(&self.place)?;
        match json.and_then(|json| first_unresolved(json, &self.place)) {
            Some(finding) => Err(finding),
            None => Ok(json),
        }
    }

    /// Why this value itself cannot be known, if it cannot.
    pub fn unresolved(&self) -> Option<&Unresolved> {
        self.state.unresolved()
    }

    /// A finding at this value's path.
    pub fn finding(&self, message: impl Into<String>) -> Finding {
        Finding::new(&self.place.path, message)
    }

    fn read<T: Decode + Clone>(&self) -> Result<Option<T>, Finding> {
        Ok(Property::<T>::fill(self.clone()).get()?.cloned())
    }
}

/// One step of a pointer. What is absent is `null`.
fn child_of<'v>(parent: &'v Value, key: &str) -> Result<&'v Value, Cause> {
    if is_no_value(parent) {
        return Ok(&Value::Null);
    }
    if let Some(cause) = cause_of(parent) {
        return Err(cause);
    }
    match (parent, key.parse::<usize>()) {
        (Value::Array(_), Ok(index)) => Ok(&parent[index]),
        // A pointer with an index expects a list. To call its item absent would overlook the object.
        (Value::Object(entries), Ok(_)) => entries.get(key).ok_or(Cause::Unreadable),
        (Value::Object(_), Err(_)) => Ok(&parent[key]),
        _ => Err(Cause::Unreadable),
    }
}

fn first_unresolved(value: &Value, place: &Place) -> Option<Finding> {
    if let Some(cause) = cause_of(value) {
        return Some(Unresolved::new(cause, Value::Null).finding(&place.path));
    }
    match value {
        Value::Array(items) => {
            items.iter().zip(0..).find_map(|(item, index)| first_unresolved(item, &place.child(index)))
        }
        Value::Object(entries) => {
            entries.iter().find_map(|(key, child)| first_unresolved(child, &place.child(key)))
        }
        _ => None,
    }
}

/// For tests.
impl From<Value> for Untyped {
    fn from(value: Value) -> Self {
        Self::under("", value)
    }
}

impl fmt::Debug for Untyped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let read = match &self.state {
            State::Absent => Ok(None),
            State::Known(value) => Ok(Some(value as &dyn fmt::Debug)),
            State::Unresolved(unresolved) => Err(unresolved.cause()),
        };
        show(read, &self.place, f)
    }
}
