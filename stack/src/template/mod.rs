//! Templates: read once, parsed into expressions, and evaluated.
//!
//! | Stage | Module | Gives |
//! |---|---|---|
//! | Read | `loader` | A file's value, within the limits of size |
//! | Parse | `parse` | A [`Template`] of expressions, and the flaws in its form |
//! | Expand | `expand` | The same again, if loops or names depend on parameters |
//! | Bind | `scope` | A [`Scope`]: parameters and conditions decided, resources in order |
//! | Evaluate | `evaluate` | A [`Partial`] for each expression, with holes for what is not known yet |
//!
//! The planner, the run and the finder of secrets all work on the same expressions. Only `parse` and `expand`
//! recognise intrinsic functions in JSON. What a template takes from elsewhere comes through `outside`.
//!
//! Once a file is read, no stage stops at a fault. Each notes a [`Flaw`] and goes on, so that a user sees all
//! of them at once.

mod evaluate;
mod expand;
mod expression;
mod filled;
mod flaw;
mod loader;
mod order;
mod outside;
mod parameters;
mod parse;
mod parsed;
mod partial;
mod scope;
mod size;
mod sources;

pub(crate) use evaluate::{Evaluations, Evaluator, Expected, Exposed};
pub(crate) use expression::Reference;
pub(crate) use filled::Filled;
pub(crate) use flaw::Flaw;
pub(crate) use loader::Loader;
pub(crate) use outside::{Inventor, Outside, Subject};
pub(crate) use parameters::{Arguments, known_arguments, no_echo_parameters};
pub(crate) use parse::{from_definition, from_value};
pub(crate) use parsed::{CUSTOM_PREFIX, Declaration, STACK_TYPE, Template, UNNAMED_CUSTOM_TYPE};
pub(crate) use partial::{Partial, Text};
pub(crate) use scope::{Nesting, Outputs, PartialTags, Schedule, Scope, Turn};
pub(crate) use size::weight;
pub(crate) use sources::Sources;
