//! Where a value breaks its schema. The value itself is never quoted: it may be a password.

use std::fmt;

/// One place at which a value does not fit the schema.
///
/// It displays as its pointer and its message.
///
/// ```
/// use cfn_schema::{OnViolation, Provider};
/// use serde_json::json;
///
/// let document = json!({
///     "typeName": "Example::Network::Listener",
///     "properties": { "Port": { "type": "integer" } },
///     "primaryIdentifier": ["/properties/Port"],
/// });
/// let provider = Provider::from_value(document, "example-network-listener.json")?;
/// let schema = provider.schema();
///
/// let violations = schema.recast(schema.model, &mut json!({ "Port": "http" }), OnViolation::Keep);
/// assert_eq!(violations[0].to_string(), "/Port: expected an integer that fits in 64 bits");
/// # Ok::<(), cfn_schema::LoadError>(())
/// ```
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
            let is_cut_short = violations.iter().any(|violation| violation.message == Violations::OVERFLOW);
            let at_least = if is_cut_short { "at least " } else { "" };
            parts.push(format!("and {at_least}{} more", violations.len() - Self::LISTED));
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

/// Collects violations up to a limit.
///
/// Without one, a long key above many faulty values would be copied into the pointer of each.
#[derive(Default)]
pub(crate) struct Violations {
    listed: Vec<Violation>,
    /// The length of the listed pointers and messages.
    bytes: usize,
    /// The kinds of those that came after the limit.
    unlisted: Vec<ViolationKind>,
}

impl Violations {
    /// How many violations are listed at most.
    pub const MAX_COUNT: usize = 1000;
    /// How much text, in pointers and messages, ends the list.
    const MAX_BYTES: usize = 256 * 1024;
    /// The message that stands for all violations past the limit.
    pub const OVERFLOW: &str = "further faults are not listed";

    /// Adds a violation of this kind. Past the limit it is not even put into words.
    pub fn add(&mut self, kind: ViolationKind, violation: impl FnOnce() -> Violation) {
        if self.listed.len() < Self::MAX_COUNT && self.bytes < Self::MAX_BYTES {
            let violation = violation();
            self.bytes += violation.pointer.len() + violation.message.len();
            self.listed.push(violation);
        } else if !self.unlisted.contains(&kind) {
            self.unlisted.push(kind);
        }
    }

    #[cfg(feature = "check")]
    pub fn listed(&self) -> &[Violation] {
        &self.listed
    }

    #[cfg(feature = "check")]
    pub fn has_overflowed(&self) -> bool {
        !self.unlisted.is_empty()
    }

    /// Those that were listed, and then one at the root for each kind of which some were not.
    pub fn into_list(mut self) -> Vec<Violation> {
        for kind in self.unlisted {
            self.listed.push(Violation { pointer: String::new(), message: Self::OVERFLOW.into(), kind });
        }
        self.listed
    }
}
