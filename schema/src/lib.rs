//! What a CloudFormation provider schema means.
//!
//! A `Provider` (feature `load`) reads a schema file into a graph of [`Shape`]s. The code generator
//! prints that graph and [`Schema::recast`] walks it, so the two cannot disagree. Authors of resource
//! types use this crate through `cfn-codegen`, `cfn-handler` and `cfn-local`.
//!
//! | To | Use | Feature |
//! |---|---|---|
//! | Read and lint a schema file | `Provider` | `load` |
//! | Read a file of shared definitions | `Definitions` | `load` |
//! | Read and lint a hook's schema, or a file of either kind | `HookSchema`, `Extension` | `load` |
//! | Read a template | `Parsed` | `parse` |
//! | Give stringified values their types back | [`Schema::recast`] | |
//! | Check a model against the whole schema | `Validator` | `check` |
//! | Check a part of a model | `Validators` | `validate` |
//! | Compare two models | [`Schema::differences`] | |
//! | Keep secrets out of text and JSON | [`Secrets`] | |

mod acronyms;
mod canonical;
mod compare;
#[cfg(feature = "parse")]
mod document;
mod hook;
#[cfg(any(feature = "check", feature = "load"))]
mod keywords;
#[cfg(feature = "load")]
mod load;
mod mask;
mod partition;
mod path;
#[cfg(any(feature = "check", feature = "load"))]
mod pattern;
mod recast;
mod scalar;
mod schema;
mod secrets;
mod shape;
mod tags;
mod union;
#[cfg(feature = "check")]
mod validate;
mod violation;

pub use acronyms::with_plain_acronyms;
pub use compare::Difference;
#[cfg(feature = "parse")]
pub use document::Parsed;
pub use hook::{CHANGE_SET, Defaults, HookAction, STACK};
#[cfg(feature = "load")]
pub use load::{
    Definitions, Extension, HookSchema, Import, LoadError, Origin, Problem, ProblemKind, Provider, Tagging,
    is_type_name,
};
pub use mask::{MASK, mask_presigned_urls};
pub use partition::Partition;
pub use path::{PropertyPath, child_pointer};
#[cfg(any(feature = "check", feature = "load"))]
pub use pattern::{Pattern, PatternBudget};
pub use recast::OnViolation;
pub use scalar::{scalar_text, stringify};
pub use schema::Schema;
pub use secrets::Secrets;
pub use shape::{Array, Field, Object, Shape, ShapeId};
pub use union::{BranchField, TaggedUnion};
#[cfg(feature = "check")]
pub use validate::Validator;
#[cfg(feature = "validate")]
pub use validate::Validators;
pub use violation::{Violation, ViolationKind};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
