//! The kinds of instance that can be asked for.
//!
//! A style is a preference. Where a value in that style would be invalid, the search takes a plainer one.

/// What kind of instance to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Only what is required.
    Minimal,
    /// Every property that can be set at once, and every array filled.
    Full,
    /// Any selection.
    Random,
    /// Empty strings, arrays and objects, text that looks like a number, integers past 2^53, non-ASCII.
    Edge,
}
