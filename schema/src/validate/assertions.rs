//! Judges and explains the keywords that look at one value and hold no subschema.

use serde_json::{Number, Value};

use super::equality::{are_equal, are_unique};
use super::numbers;
use crate::scalar::{parse_boolean, parse_number};

/// How many of an `enum`'s values a message spells out.
const LISTED: usize = 12;

/// What a subschema is applied to.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Value(&'a Value),
    /// A key of an object, under `propertyNames`.
    Key(&'a String),
}

impl<'a> Subject<'a> {
    /// Tells it from every other part of the model, equal ones too.
    pub fn address(self) -> usize {
        match self {
            Self::Value(value) => std::ptr::from_ref(value).addr(),
            Self::Key(key) => std::ptr::from_ref(key).addr(),
        }
    }

    /// Its text, if it is a string or a key.
    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Value(value) => value.as_str(),
            Self::Key(key) => Some(key),
        }
    }
}

/// One keyword with its value, such as `"maxLength": 8`. It holds for any value of a kind that it is not about.
#[derive(Debug)]
pub(super) enum Assertion {
    Type(Vec<Type>),
    Const(Value),
    Enum(Vec<Value>),
    Minimum(Number),
    Maximum(Number),
    ExclusiveMinimum(Number),
    ExclusiveMaximum(Number),
    MultipleOf(Number),
    AtLeast(u64, Unit),
    AtMost(u64, Unit),
    UniqueItems(bool),
}

impl Assertion {
    /// `None` if `value` is not what the `keyword` must hold.
    pub fn read(keyword: &str, value: &Value) -> Option<Self> {
        let number = || value.as_number().cloned();
        // The cast stops at the largest count, which no value reaches.
        let count =
            || value.as_u64().or(value.as_f64().filter(|count| *count >= 0.0).map(|count| count as u64));
        Some(match keyword {
            "type" => Self::Type(Type::list(value)?),
            "const" => Self::Const(value.clone()),
            "enum" => Self::Enum(value.as_array()?.clone()),
            "minimum" => Self::Minimum(number()?),
            "maximum" => Self::Maximum(number()?),
            "exclusiveMinimum" => Self::ExclusiveMinimum(number()?),
            "exclusiveMaximum" => Self::ExclusiveMaximum(number()?),
            "multipleOf" => Self::MultipleOf(number().filter(|divisor| divisor.as_f64() > Some(0.0))?),
            "minLength" => Self::AtLeast(count()?, Unit::Character),
            "maxLength" => Self::AtMost(count()?, Unit::Character),
            "minItems" => Self::AtLeast(count()?, Unit::Item),
            "maxItems" => Self::AtMost(count()?, Unit::Item),
            "minProperties" => Self::AtLeast(count()?, Unit::Property),
            "maxProperties" => Self::AtMost(count()?, Unit::Property),
            "uniqueItems" => Self::UniqueItems(value.as_bool()?),
            _ => return None,
        })
    }

    pub fn holds(&self, subject: Subject) -> bool {
        match subject {
            Subject::Value(value) => self.holds_for(value),
            Subject::Key(key) => self.holds_for(&key.as_str().into()),
        }
    }

    fn holds_for(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Type(types), _) => types.iter().any(|kind| kind.admits(value)),
            (Self::Const(expected), _) => are_equal(expected, value),
            (Self::Enum(listed), _) => listed.iter().any(|expected| are_equal(expected, value)),
            (Self::Minimum(limit), Value::Number(number)) => numbers::compare(number, limit).is_ge(),
            (Self::Maximum(limit), Value::Number(number)) => numbers::compare(number, limit).is_le(),
            (Self::ExclusiveMinimum(limit), Value::Number(number)) => numbers::compare(number, limit).is_gt(),
            (Self::ExclusiveMaximum(limit), Value::Number(number)) => numbers::compare(number, limit).is_lt(),
            (Self::MultipleOf(divisor), Value::Number(number)) => numbers::is_multiple(number, divisor),
            (Self::AtLeast(limit, unit), _) => unit.count(value).is_none_or(|count| count >= *limit),
            (Self::AtMost(limit, unit), _) => unit.count(value).is_none_or(|count| count <= *limit),
            (Self::UniqueItems(true), Value::Array(items)) => are_unique(items),
            _ => true,
        }
    }

    /// Whether this is a `type` that the subject breaks only by being stringified.
    ///
    /// Where the branches that could apply disagree on a type, recasting leaves `"8"` a string. It may
    /// still have been meant as an integer.
    pub fn excuses(&self, subject: Subject) -> bool {
        let (Self::Type(types), Some(text)) = (self, subject.text()) else { return false };
        types.iter().any(|kind| match kind {
            Type::Boolean => parse_boolean(text).is_some(),
            Type::Integer => text.parse::<i64>().is_ok(),
            Type::Number => parse_number(text).is_some(),
            _ => false,
        })
    }

    /// Whether it is of the sort by which the branches of a union are told apart.
    pub fn is_tag(&self) -> bool {
        matches!(self, Self::Const(_) | Self::Enum(_))
    }

    /// What is wrong with a subject for which it does not hold.
    pub fn complaint(&self) -> String {
        match self {
            Self::Type(types) => {
                let names: Vec<_> = types.iter().map(|kind| format!("\"{}\"", kind.name())).collect();
                let noun = if names.len() == 1 { "type" } else { "types" };
                format!("value is not of {noun} {}", names.join(", "))
            }
            Self::Const(expected) => format!("{expected} was expected"),
            Self::Enum(values) => {
                let shown: Vec<_> = values.iter().take(LISTED).map(Value::to_string).collect();
                let rest = if values.len() > LISTED { " and more" } else { "" };
                format!("expected one of {}{rest}", shown.join(", "))
            }
            Self::Minimum(limit) => format!("value is less than the minimum of {limit}"),
            Self::Maximum(limit) => format!("value is greater than the maximum of {limit}"),
            Self::ExclusiveMinimum(limit) => format!("value is less than or equal to the minimum of {limit}"),
            Self::ExclusiveMaximum(limit) => {
                format!("value is greater than or equal to the maximum of {limit}")
            }
            Self::MultipleOf(divisor) => {
                format!("value is not a multiple of {}", divisor.as_f64().unwrap_or_default())
            }
            Self::AtLeast(limit, unit @ Unit::Character) => {
                format!("value is shorter than {}", unit.of(*limit))
            }
            Self::AtMost(limit, unit @ Unit::Character) => {
                format!("value is longer than {}", unit.of(*limit))
            }
            Self::AtLeast(limit, unit) => format!("value has less than {}", unit.of(*limit)),
            Self::AtMost(limit, unit) => format!("value has more than {}", unit.of(*limit)),
            Self::UniqueItems(_) => "value has non-unique elements".into(),
        }
    }
}

/// A value of the keyword `type`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

impl Type {
    /// In the order in which a message names them.
    const ALL: [Self; 7] =
        [Self::Null, Self::Boolean, Self::Integer, Self::Number, Self::String, Self::Array, Self::Object];

    /// The types that one name, or a list of names, stands for. `None` if it names none.
    fn list(written: &Value) -> Option<Vec<Self>> {
        let names = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
        let is_named = |kind: &Self| names.iter().any(|name| name == kind.name());
        let types: Vec<_> = Self::ALL.into_iter().filter(is_named).collect();
        (!types.is_empty()).then_some(types)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
        }
    }

    fn admits(self, value: &Value) -> bool {
        match self {
            Self::Null => value.is_null(),
            Self::Boolean => value.is_boolean(),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Number => value.is_number(),
            Self::String => value.is_string(),
            Self::Array => value.is_array(),
            Self::Object => value.is_object(),
        }
    }
}

/// What a limit on size counts.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unit {
    Character,
    Item,
    Property,
}

impl Unit {
    /// `None` for a value that is not made of these.
    fn count(self, value: &Value) -> Option<u64> {
        let count = match self {
            Self::Character => value.as_str()?.chars().count(),
            Self::Item => value.as_array()?.len(),
            Self::Property => value.as_object()?.len(),
        };
        Some(count as u64)
    }

    /// As in "1 item" and "2 properties".
    fn of(self, count: u64) -> String {
        let (one, several) = match self {
            Self::Character => ("character", "characters"),
            Self::Item => ("item", "items"),
            Self::Property => ("property", "properties"),
        };
        format!("{count} {}", if count == 1 { one } else { several })
    }
}
