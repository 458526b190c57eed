//! Notices when merging unions multiplies a schema's types.
//!
//! A property that several branches declare gets one type for all of them. In a recursive schema each
//! combination of branches can thus become a type, and a few lines can make thousands.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::bundle::Bundle;
use super::graph::Origin;
use crate::load::error::{Problem, ProblemKind};

/// From this many merged types on, the generated code is slow to compile.
const MANY: usize = 1000;

/// Advice on the subschema that gives rise to the most types, if the shapes have grown that much.
pub(crate) fn check(bundle: &Bundle, origins: &[Option<Origin>]) -> Option<Problem> {
    // A merged type has the pointer of the subschema whose combinator gave rise to it.
    let mut types_at = BTreeMap::<&str, usize>::new();
    for origin in origins.iter().flatten() {
        *types_at.entry(&origin.pointer).or_default() += 1;
    }
    let merged: usize = types_at.values().map(|count| count - 1).sum();
    if merged < MANY {
        return None;
    }
    // Of several equals, `min_by_key` takes the first, where `max_by_key` would take the last.
    let (busiest, _) = types_at.into_iter().min_by_key(|(_, count)| Reverse(*count))?;
    let message = format!(
        "merging the schema's unions makes {merged} more types, so the models will be slow to compile"
    );
    let remedy =
        "Where branches share a property, give it one schema, or give each branch a property of its own";
    Some(bundle.problem(ProblemKind::Advice, busiest, message, remedy))
}
