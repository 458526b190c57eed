//! The traits of generated types other than the model itself.
//!
//! Their functions are not inherent methods, since an author's own `impl` of a generated type may use the same names.

use crate::Result;

/// A generated struct that is made by naming its properties.
///
/// The builder has a setter for each property, and `build` compiles once all the required ones are set:
/// `Slot::builder().label("top").width(80).build()`.
pub trait Build {
    /// The builder, with no property set.
    type Builder;

    /// Begins a value.
    fn builder() -> Self::Builder;
}

/// A generated struct for a union whose branches are told apart by the text of one property, its tag.
pub trait Tagged {
    /// An enum with a variant for each value of the tag. A variant borrows the properties of its branch.
    type Branch<'v>
    where
        Self: 'v;

    /// The branch that applies, to `match` on.
    ///
    /// It is InvalidRequest if the tag is absent or unlisted, or if the value does not fit its branch. New input
    /// has been validated, but previous properties and what a service has sent have not.
    fn branch(&self) -> Result<Self::Branch<'_>>;
}
