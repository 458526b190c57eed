//! Moves typed values out of a JSON object.
//!
//! serde would copy the properties, stop at the first fault and quote the faulty value. Here nothing large
//! is copied, reading goes on past a fault, and a fault names the key alone.

use std::str::FromStr;

use cfn_schema::scalar_text;
use serde_json::Value;

use crate::Credentials;
use crate::resource::tags::Tags;

/// An object that is being emptied. A key that is missing, `null` or of the wrong type gives `None`.
pub(super) struct Fields<'f> {
    object: Value,
    /// The first key of the wrong type, here or in any other object of the same request.
    fault: &'f mut Option<String>,
}

impl<'f> Fields<'f> {
    /// Anything but an object counts as an empty one.
    pub fn new(object: Value, fault: &'f mut Option<String>) -> Self {
        Self { object, fault }
    }

    /// The value as it is, or `null`.
    pub fn take(&mut self, key: &str) -> Value {
        self.object.get_mut(key).map(Value::take).unwrap_or_default()
    }

    /// A string, or the text of a number or boolean.
    pub fn text(&mut self, key: &str) -> Option<String> {
        self.read(key, "a string", |value| scalar_text(&value).map(String::from))
    }

    /// A value that only advises the handler, so that one which cannot be read is no fault.
    pub fn hint<T: FromStr>(&mut self, key: &str) -> Option<T> {
        scalar_text(&self.take(key))?.parse().ok()
    }

    /// A map of tags, in which `null` stands for an empty value.
    pub fn tags(&mut self, key: &str) -> Option<Tags> {
        self.read(key, "a map of strings", |tags| {
            let entry = |(key, value): (&String, &Value)| match value {
                Value::Null => Some((key.clone(), String::new())),
                _ => Some((key.clone(), scalar_text(value)?.into())),
            };
            tags.as_object()?.iter().map(entry).collect()
        })
    }

    /// Credentials. An object that lacks them is no fault: that is one way of sending none.
    pub fn credentials(&mut self, key: &str) -> Option<Credentials> {
        let object = self.object(key, "an object of credentials")?;
        let part = |key| object[key].as_str().unwrap_or_default();
        Credentials::new(part("accessKeyId"), part("secretAccessKey"), part("sessionToken"))
    }

    /// The fields of an inner object, which has none if it is missing.
    pub fn nested(&mut self, key: &str) -> Fields<'_> {
        let object = self.object(key, "an object").unwrap_or_default();
        Fields { object, fault: self.fault }
    }

    fn object(&mut self, key: &str, expected: &str) -> Option<Value> {
        self.read(key, expected, |value| value.is_object().then_some(value))
    }

    /// Takes a value and converts it. If `convert` refuses it, the fault is that it is not `expected`.
    fn read<T>(&mut self, key: &str, expected: &str, convert: impl FnOnce(Value) -> Option<T>) -> Option<T> {
        let value = self.take(key);
        if value.is_null() {
            return None;
        }
        let converted = convert(value);
        if converted.is_none() && self.fault.is_none() {
            *self.fault = Some(format!("`{key}` is not {expected}"));
        }
        converted
    }
}
