//! What a hook's generated code calls, through `__private`.
//!
//! It is no public API: it changes together with `cfn-codegen`.

pub use super::tables::Tables;
pub use super::values::decode::{Decode, is_list, is_object, take, take_rest, take_secret};
pub use super::values::{Property, Untyped};
