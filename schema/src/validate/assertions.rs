//! Judges and explains the keywords that look at one value and hold no subschema.
//!
//! Each is compiled by jsonschema as a schema of its own, so the explanation agrees with its refusal.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};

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

    fn json(self) -> Cow<'a, Value> {
        match self {
            Self::Value(value) => Cow::Borrowed(value),
            Self::Key(key) => Cow::Owned(key.as_str().into()),
        }
    }
}

/// One keyword with its value, such as `"maxLength": 8`.
pub(super) struct Assertion<'a> {
    keyword: &'static str,
    expected: &'a Value,
    compiled: jsonschema::Validator,
}

impl Assertion<'_> {
    pub fn holds(&self, subject: Subject) -> bool {
        self.compiled.is_valid(&subject.json())
    }

    /// Whether this is a `type` that the subject breaks only by being stringified.
    ///
    /// Where the branches that could apply disagree on a type, recasting leaves `"8"` a string. It may
    /// still have been meant as an integer.
    pub fn excuses(&self, subject: Subject) -> bool {
        if self.keyword != "type" {
            return false;
        }
        let Some(text) = subject.text() else { return false };
        let types = self.expected.as_array().map_or(std::slice::from_ref(self.expected), Vec::as_slice);
        types.iter().any(|name| match name.as_str() {
            Some("boolean") => parse_boolean(text).is_some(),
            Some("integer") => text.parse::<i64>().is_ok(),
            Some("number") => parse_number(text).is_some(),
            _ => false,
        })
    }

    /// Whether it is of the sort by which the branches of a union are told apart.
    pub fn is_tag(&self) -> bool {
        matches!(self.keyword, "const" | "enum")
    }

    /// What is wrong with a subject for which it does not hold, without quoting that subject.
    pub fn complaint(&self, subject: Subject) -> String {
        if let ("enum", Some(values)) = (self.keyword, self.expected.as_array()) {
            let shown: Vec<_> = values.iter().take(LISTED).map(Value::to_string).collect();
            let rest = if values.len() > LISTED { " and more" } else { "" };
            return format!("expected one of {}{rest}", shown.join(", "));
        }
        let value = subject.json();
        let error = self.compiled.validate(&value).err();
        error.map(|error| error.masked().to_string()).unwrap_or_default()
    }
}

/// The assertions that have been compiled so far.
#[derive(Default)]
pub(super) struct Assertions<'a>(HashMap<(&'static str, &'a Value), Option<Rc<Assertion<'a>>>>);

impl<'a> Assertions<'a> {
    /// The compiled assertion. It is `None` only in theory, since the constraints that hold it compiled.
    pub fn get(&mut self, keyword: &'static str, expected: &'a Value) -> Option<Rc<Assertion<'a>>> {
        let compile = || {
            let compiled = jsonschema::draft7::new(&json!({ keyword: expected })).ok()?;
            Some(Rc::new(Assertion { keyword, expected, compiled }))
        };
        self.0.entry((keyword, expected)).or_insert_with(compile).clone()
    }
}
