//! What a subschema admits once its references and combinators are folded away: its view.
//!
//! A view may admit more than its subschema, since the validator has the last word. Its parts are shared
//! between views, and each remembers its `origin`: the term after which its type is named.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::terms::TermId;

/// JSON kinds, as the bits of a set.
pub(super) mod kind {
    pub const NULL: u8 = 1;
    pub const BOOLEAN: u8 = 2;
    pub const INTEGER: u8 = 4;
    /// A number that is no integer.
    pub const FRACTION: u8 = 8;
    pub const NUMBER: u8 = INTEGER | FRACTION;
    pub const STRING: u8 = 16;
    pub const ARRAY: u8 = 32;
    pub const OBJECT: u8 = 64;
}

/// The kinds of value that a term admits, and the structure of each. The default admits anything.
#[derive(Clone, Default)]
pub(super) struct View {
    /// The term that a union of several kinds is named after.
    pub origin: TermId,
    /// `None` if the subschema says nothing about the type.
    pub kinds: Option<u8>,
    /// The kinds were guessed from other keywords, and give way to a written `type`.
    pub is_inferred: bool,
    pub listed: Option<Rc<Listed>>,
    pub array: Option<Rc<ArrayView>>,
    pub object: Option<Rc<ObjectView>>,
    /// Why structure that the schema describes was given up.
    pub untyped: Option<&'static str>,
}

impl View {
    /// Whether it names any of these kinds. A view that says nothing about the type names none.
    pub fn has_kind(&self, kind: u8) -> bool {
        self.kinds.is_some_and(|kinds| kinds & kind != 0)
    }
}

/// The strings of an `enum` or `const`.
pub(super) struct Listed {
    pub origin: TermId,
    pub values: BTreeSet<String>,
}

/// The structure of the arrays that a view admits.
#[derive(Clone, Default)]
pub(super) struct ArrayView {
    pub origin: TermId,
    /// What every item fits; `None` if an item may be anything.
    pub items: Option<TermId>,
    /// The first items of a tuple.
    pub prefix: Vec<TermId>,
    pub unordered: bool,
    pub attribute_list: bool,
}

/// The structure of the objects that a view admits.
#[derive(Clone, Default)]
pub(super) struct ObjectView {
    pub origin: TermId,
    pub properties: BTreeMap<String, TermId>,
    /// Properties that only some branches of a union describe.
    pub partial: BTreeSet<String>,
    pub required: BTreeSet<String>,
    pub others: Others,
    /// Exactly one of the properties is present.
    pub is_choice: bool,
    /// The branches, if this is their union.
    pub branches: Vec<Rc<ObjectView>>,
}

impl ObjectView {
    /// Whether it gives no key a type.
    pub fn is_bare(&self) -> bool {
        self.properties.is_empty() && self.others.term().is_none()
    }

    /// Whether it admits any object.
    pub fn is_free_form(&self) -> bool {
        self.is_bare() && self.others == Others::Open
    }
}

/// What an object admits under the keys that it does not declare.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Others {
    /// Anything.
    #[default]
    Open,
    /// Nothing.
    Closed,
    /// What this term admits.
    Typed(TermId),
}

impl Others {
    pub fn term(self) -> Option<TermId> {
        match self {
            Self::Typed(term) => Some(term),
            Self::Open | Self::Closed => None,
        }
    }
}
