//! Gives an expression its value.
//!
//! An evaluation always ends with a value. Where an input is not known yet, the value has a hole. Where the
//! template is at fault, it has a hole too, and a flaw is noted. What the functions produce is bounded.

mod bindings;
mod evaluator;
mod expected;
mod functions;
mod gap;
mod logic;
mod network;
mod other_stacks;

pub(super) use bindings::Bindings;
pub(crate) use bindings::Exposed;
pub(crate) use evaluator::{Evaluations, Evaluator};
pub(crate) use expected::Expected;
