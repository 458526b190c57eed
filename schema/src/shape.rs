//! The graph that says which JSON may stand at each position of a model.
//!
//! Shapes refer to each other by [`ShapeId`], so the graph may have cycles. Generated code embeds its
//! serialised form, which leaves out what only the generator needs.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::TaggedUnion;

/// The place of a [`Shape`] in its [`Schema`](crate::Schema).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShapeId(pub(crate) usize);

impl ShapeId {
    /// The position among the schema's shapes.
    pub fn index(self) -> usize {
        self.0
    }
}

/// The structure of a value. Ranges, lengths and patterns are the validator's business.
///
/// ```
/// use cfn_schema::{Provider, Shape};
/// use serde_json::json;
///
/// let document = json!({
///     "typeName": "Example::Storage::Shelf",
///     "properties": { "Name": { "type": "string", "maxLength": 64 } },
///     "primaryIdentifier": ["/properties/Name"],
/// });
/// let provider = Provider::from_value(document, "example-storage-shelf.json")?;
/// let schema = provider.schema();
///
/// let name = schema[schema.model].field("Name").unwrap();
/// assert_eq!(schema[name.shape], Shape::String);
/// # Ok::<(), cfn_schema::LoadError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// Any JSON, `null` included.
    Any,
    /// An object whose content the schema does not describe.
    AnyObject,
    /// `true` or `false`.
    Boolean,
    /// A whole number of 64 bits.
    Integer,
    /// Any number.
    Number,
    /// Any string.
    String,
    /// A string, with the sorted values that the schema lists.
    Enum(Vec<String>),
    /// An array.
    Array(Array),
    /// An object whose keys are data.
    Map(ShapeId),
    /// An object with named properties.
    Object(Object),
    /// An object with exactly one of these keys, sorted by name.
    Choice(Vec<Field>),
    /// One of these shapes, each of a different JSON kind.
    Kinds(Vec<ShapeId>),
    /// This shape or `null`.
    Nullable(ShapeId),
}

/// The content of [`Shape::Array`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Array {
    /// A shape that every item fits.
    pub items: ShapeId,
    /// The narrower shapes of a tuple's first items.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prefix: Vec<ShapeId>,
    /// `insertionOrder: false`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unordered: bool,
    /// `arrayType: AttributeList`: the provider may add entries of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub attribute_list: bool,
}

impl Array {
    /// The shape of the item at `index`.
    pub fn item(&self, index: usize) -> ShapeId {
        self.prefix.get(index).copied().unwrap_or(self.items)
    }
}

/// The content of [`Shape::Object`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Object {
    /// The declared properties, sorted by name.
    pub fields: Vec<Field>,
    /// The shape of undeclared properties, if the object admits any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub others: Option<ShapeId>,
    /// The branches of the union that was merged into this object, if they disagree on a scalar's type.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) branches: Vec<Branch>,
    /// That union, if a tag tells its branches apart. Not kept in the run-time tables.
    #[serde(skip)]
    pub tagged_union: Option<TaggedUnion>,
}

/// How to recognise one branch of a merged union, and what it says of scalars.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Branch {
    /// The keys that it requires.
    pub required: Vec<String>,
    /// The keys that it admits, unless it admits any.
    pub keys: Option<Vec<String>>,
    /// The strings that it admits, by key.
    pub listed: BTreeMap<String, Vec<String>>,
    /// The keys under which it admits only a boolean or only a number.
    pub scalars: BTreeMap<String, ShapeId>,
}

impl Branch {
    /// Whether an object could be meant for this branch, judged by its keys and listed strings alone.
    pub fn may_admit(&self, entries: &Map<String, Value>) -> bool {
        let has_required_keys = self.required.iter().all(|key| entries.contains_key(key));
        has_required_keys && self.admits_keys(entries) && self.admits_strings(entries)
    }

    fn admits_keys(&self, entries: &Map<String, Value>) -> bool {
        let Some(admitted) = &self.keys else { return true };
        entries.keys().all(|key| admitted.contains(key))
    }

    fn admits_strings(&self, entries: &Map<String, Value>) -> bool {
        self.listed.iter().all(|(key, listed)| match entries.get(key) {
            Some(Value::String(text)) => listed.contains(text),
            _ => true,
        })
    }
}

/// A declared property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// The key in JSON.
    pub name: String,
    /// The shape of its value.
    pub shape: ShapeId,
    /// Whether it is present in every valid request and response, so that its Rust type needs no `Option`.
    /// A required property need not be: READ gets only the identifier, and returns nothing write-only.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub always: bool,
    /// Whether the schema lists it under `required`. Not kept in the run-time tables.
    #[serde(skip)]
    pub required: bool,
    /// Whether it can hold a write-only value. Not kept in the run-time tables.
    #[serde(skip)]
    pub secret: bool,
    /// The schema's description. Not kept in the run-time tables.
    #[serde(skip)]
    pub description: Option<String>,
    /// Which of its values may be shown, if it is write-only or part of the type configuration.
    #[serde(default, skip_serializing_if = "Disclosure::shows_nothing")]
    pub(crate) disclosure: Disclosure,
}

/// The values of a secret property that are public all the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Disclosure {
    /// Those that its `enum`, `const` or `default` spells out.
    Listed(BTreeSet<String>),
    /// Any, because the author has declared the property public.
    All,
}

impl Default for Disclosure {
    fn default() -> Self {
        Self::Listed(BTreeSet::new())
    }
}

impl Disclosure {
    /// Whether a value with this text may be shown.
    pub fn shows(&self, text: &str) -> bool {
        match self {
            Self::Listed(listed) => listed.contains(text),
            Self::All => true,
        }
    }

    fn shows_nothing(&self) -> bool {
        *self == Self::default()
    }
}

impl Shape {
    /// The declared properties of an object or a choice.
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Object(object) => &object.fields,
            Self::Choice(fields) => fields,
            _ => &[],
        }
    }

    /// The shapes that this one holds, other than through its [`fields`](Self::fields).
    pub fn parts(&self) -> Vec<ShapeId> {
        match self {
            Self::Array(array) => vec![array.items],
            Self::Map(inner) | Self::Nullable(inner) => vec![*inner],
            Self::Object(object) => object.others.into_iter().collect(),
            Self::Kinds(members) => members.clone(),
            _ => Vec::new(),
        }
    }

    /// Every shape that this one holds.
    pub fn children(&self) -> Vec<ShapeId> {
        self.fields().iter().map(|field| field.shape).chain(self.parts()).collect()
    }

    /// The declared property with this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        let fields = self.fields();
        let index = fields.binary_search_by(|field| order_of_names(&field.name, name)).ok()?;
        Some(&fields[index])
    }

    /// The shape under `key`, declared or not, if the key is admitted.
    pub(crate) fn property(&self, key: &str) -> Option<ShapeId> {
        if let Some(field) = self.field(key) {
            return Some(field.shape);
        }
        match self {
            Self::Object(object) => object.others,
            Self::Map(values) => Some(*values),
            _ => None,
        }
    }

    /// Like [`fields`](Self::fields), for the loader to mark them.
    #[cfg(feature = "load")]
    pub(crate) fn fields_mut(&mut self) -> &mut [Field] {
        match self {
            Self::Object(object) => &mut object.fields,
            Self::Choice(fields) => fields,
            _ => &mut [],
        }
    }

    pub(crate) fn as_array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) => Some(array),
            _ => None,
        }
    }

    /// Whether it admits nothing but JSON objects.
    pub(crate) fn is_object(&self) -> bool {
        matches!(self, Self::AnyObject | Self::Map(_) | Self::Object(_) | Self::Choice(_))
    }
}

/// The usual order of strings. Most names differ in their first byte, and looking there first spares each step of
/// a search a call of `memcmp`.
pub(crate) fn order_of_names(left: &str, right: &str) -> std::cmp::Ordering {
    left.as_bytes().first().cmp(&right.as_bytes().first()).then_with(|| left.cmp(right))
}
