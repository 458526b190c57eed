//! What the examiner finds: a verdict, and for a refusal the tree of faults behind it.
//!
//! Faults hold no text, only borrowed keys and shared lists of inner faults. So those of a branch that
//! is never described cost next to nothing.

use std::rc::Rc;

use super::assertions::Assertion;

/// What a subschema says of a value.
#[derive(Clone)]
pub(super) enum Verdict<'a> {
    Fits,
    /// Nothing is known to be wrong, but something could not be decided. It refuses nothing.
    Unsure,
    Fails(Rc<Faults<'a>>),
}

/// All that one subschema finds wrong with one value; never nothing.
pub(super) struct Faults<'a> {
    pub list: Vec<Fault<'a>>,
    /// Whether a `const` or `enum` is not met, here or further in. That marks a union's branch as one
    /// that was not meant.
    pub has_other_tag: bool,
}

/// One thing that is wrong with a value.
pub(super) enum Fault<'a> {
    /// An assertion that does not hold.
    Broken(&'a Assertion),
    /// A pattern that does not match, as it was written.
    Mismatch(&'a str),
    /// The name of a required property that is absent.
    Missing(&'a str),
    /// A key that the object does not admit.
    Undeclared(&'a str),
    /// A fault that needs nothing but its message.
    Plain(&'static str),
    /// The faults of an inner subschema.
    Within(Place<'a>, Rc<Faults<'a>>),
    /// The faults of each branch of a union.
    NoAlternative(Vec<Rc<Faults<'a>>>),
}

/// What an inner subschema applies to.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    /// The value of the outer subschema, as under `$ref` or `allOf`.
    SameValue,
    /// The value under this key.
    Property(&'a str),
    /// The item at this index.
    Item(usize),
    /// This key itself, under `propertyNames`.
    Key(&'a str),
}

impl Fault<'_> {
    /// Whether this is, or holds, a `const` or `enum` that a value does not meet.
    pub fn is_other_tag(&self) -> bool {
        match self {
            Self::Broken(assertion) => assertion.is_tag(),
            Self::Within(Place::Key(_), _) => false,
            Self::Within(_, inner) => inner.has_other_tag,
            _ => false,
        }
    }
}

/// A verdict in the making.
#[derive(Default)]
pub(super) struct Findings<'a> {
    pub faults: Vec<Fault<'a>>,
    pub is_unsure: bool,
}

impl<'a> Findings<'a> {
    /// Takes in the verdict of an inner subschema.
    pub fn add(&mut self, place: Place<'a>, verdict: Verdict<'a>) {
        match verdict {
            Verdict::Fits => {}
            Verdict::Unsure => self.is_unsure = true,
            Verdict::Fails(inner) => self.faults.push(Fault::Within(place, inner)),
        }
    }

    /// Any fault outweighs a doubt.
    pub fn into_verdict(self) -> Verdict<'a> {
        if self.faults.is_empty() {
            return if self.is_unsure { Verdict::Unsure } else { Verdict::Fits };
        }
        let has_other_tag = self.faults.iter().any(Fault::is_other_tag);
        Verdict::Fails(Rc::new(Faults { list: self.faults, has_other_tag }))
    }
}
