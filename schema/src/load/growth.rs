//! Notices when merging unions multiplies a schema's types.
//!
//! A property that several branches declare gets one type for all of them. In a recursive schema each
//! combination of branches can thus become a type, and a few lines can make thousands.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Problem, ProblemKind, Provider};

/// From this many merged types on, the generated code is slow to compile.
const MANY: usize = 1000;

pub(super) fn check(provider: &Provider) -> Option<Problem> {
    // A merged type has the pointer of the subschema whose combinator gave rise to it.
    let mut types_at = BTreeMap::<&str, usize>::new();
    for origin in provider.origins.iter().flatten() {
        *types_at.entry(&origin.pointer).or_default() += 1;
    }
    let merged: usize = types_at.values().map(|count| count - 1).sum();
    if merged < MANY {
        return None;
    }
    let (busiest, _) = types_at.into_iter().min_by_key(|(_, count)| Reverse(*count))?;
    Some(provider.bundle.problem(
        ProblemKind::Advice,
        busiest,
        format!(
            "merging the schema's unions makes {merged} more types, so the models will be slow to compile"
        ),
        "Where branches share a property, give it one schema, or give each branch a property of its own",
    ))
}
