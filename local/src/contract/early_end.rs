//! The ways in which a check ends before it has passed.
//!
//! They are the error type of every step, so a check leaves with `?`, and its clean-up still follows.

use super::report::Failure;

/// Why a check ends before it has passed.
pub(super) enum EarlyEnd {
    /// It does not apply, for this reason.
    Skipped(String),
    Failed(Box<Failure>),
    /// The whole run was interrupted.
    Interrupted,
}

/// Skips the rest of the check for this reason, unless it applies.
pub(super) fn skip_unless(applies: bool, reason: &str) -> Result<(), EarlyEnd> {
    if applies { Ok(()) } else { Err(EarlyEnd::Skipped(reason.into())) }
}
