//! Where a value breaks its schema. The value itself is never quoted: it may be a password.

use std::fmt;

/// One place at which a value does not fit the schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// A JSON pointer into the value.
    pub pointer: String,
    /// What is wrong there.
    pub message: String,
    /// The sort of fault.
    pub kind: ViolationKind,
}

/// The sort of a [`Violation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ViolationKind {
    /// The schema has no such property.
    Undeclared,
    /// A required property is absent.
    Missing,
    /// The value is of the wrong type or breaks a constraint.
    Invalid,
}

impl Violation {
    /// How many violations [`Violation::list`] spells out.
    const LISTED: usize = 20;

    pub(crate) fn undeclared(pointer: String) -> Self {
        Self { pointer, message: "the schema has no such property".into(), kind: ViolationKind::Undeclared }
    }

    pub(crate) fn missing(pointer: String) -> Self {
        Self { pointer, message: "this property is required".into(), kind: ViolationKind::Missing }
    }

    pub(crate) fn invalid(pointer: String, message: String) -> Self {
        Self { pointer, message, kind: ViolationKind::Invalid }
    }

    /// The first twenty violations on one line, and the number of the rest.
    pub fn list(violations: &[Self]) -> String {
        let mut parts: Vec<_> = violations.iter().take(Self::LISTED).map(Self::to_string).collect();
        if violations.len() > Self::LISTED {
            parts.push(format!("and {} more", violations.len() - Self::LISTED));
        }
        parts.join("; ")
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.pointer.is_empty() { "the properties" } else { &self.pointer };
        write!(f, "{place}: {}", self.message)
    }
}
