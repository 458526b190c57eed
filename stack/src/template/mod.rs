//! Templates: read once, parsed into expressions, and evaluated.
//!
//! | Stage | Module | Gives |
//! |---|---|---|
//! | Read | `loader` | A file's value, within the limits of size |
//! | Parse | `parse` | A [`Template`] of expressions, and the flaws in its form |
//! | Bind | `scope` | A [`Scope`]: parameters and conditions decided, resources in order |
//! | Evaluate | `evaluate` | A [`Partial`] for each expression, with holes for what is not known yet |
//!
//! The planner, the run and the finder of secrets all work on the same expressions. Nothing outside `parse`
//! knows how an intrinsic function is spelled.
//!
//! No stage stops at a fault. It notes a [`Flaw`] and goes on, so that a user sees all of them at once.

mod evaluate;
mod expression;
mod flaw;
mod loader;
mod order;
mod parameters;
mod parse;
mod parsed;
mod partial;
mod scope;
mod size;
mod sources;

pub(crate) use evaluate::{Evaluations, Evaluator, Exposed};
pub(crate) use expression::Reference;
pub(crate) use flaw::Flaw;
pub(crate) use loader::{Loader, with_room_to_recurse};
pub(crate) use parameters::{Arguments, known_arguments, no_echo_parameters};
pub(crate) use parse::{from_definition, from_value};
pub(crate) use parsed::{Declaration, STACK_TYPE, Template};
pub(crate) use partial::{Filled, Partial, Text};
pub(crate) use scope::{Nesting, PartialTags, Schedule, Scope, Turn};
pub(crate) use size::weight;
pub(crate) use sources::Sources;
