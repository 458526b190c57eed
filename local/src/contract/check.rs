//! What a check is: a named async function on a session, which passes unless it ends early.
//!
//! A check never has to clean up. However it ends, its session deletes what it made.

use std::pin::Pin;

use super::early_end::EarlyEnd;
use super::session::Session;
use crate::Action;

/// An async function, with its future boxed so that all checks fit into one table.
type Body =
    for<'s> fn(&'s mut Session<'_>) -> Pin<Box<dyn Future<Output = Result<(), EarlyEnd>> + Send + 's>>;

/// One row of the table of checks.
pub(super) struct Check {
    pub name: &'static str,
    /// The rule of the contract, as the report words it.
    pub rule: &'static str,
    /// The handlers that it needs besides CREATE, READ and DELETE, without which the suite does not start.
    pub needs: &'static [Action],
    pub body: Body,
}

/// Defines a module's `CHECKS` from lines of `function [needed actions]: "rule",`.
/// A check has the name of its function.
macro_rules! checks {
    ($($function:ident [$($needed:ident),*]: $rule:literal,)*) => {
        pub(super) const CHECKS: &[super::check::Check] = &[$(
            super::check::Check {
                name: stringify!($function),
                rule: $rule,
                needs: &[$(crate::Action::$needed),*],
                body: |session| Box::pin($function(session)),
            },
        )*];
    };
}
pub(super) use checks;
