//! The branches of a merged union, where the text of one property says which applies.

use std::collections::BTreeMap;

use crate::ShapeId;

/// How the properties of an [`Object`](crate::Object) fall into the branches from which it was merged.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TaggedUnion {
    /// The name of the property that tells the branches apart.
    pub tag: String,
    /// For each value of the tag, the other properties that its branch names, sorted by name.
    pub branches: BTreeMap<String, Vec<BranchField>>,
}

/// A property as one branch has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BranchField {
    /// The name of one of the object's fields.
    pub name: String,
    /// Whether it is present in every valid request and response of this branch.
    pub always: bool,
    /// If that field is a [`Kinds`](crate::Shape::Kinds), the one member that this branch admits.
    pub member: Option<ShapeId>,
}
