//! Why a function or a reference has no value.

use std::fmt::Display;

use crate::template::flaw::Flaw;

/// Why there is no value. Either way a hole takes its place.
pub(super) enum Gap {
    /// It depends on something that is not known yet.
    Unknown,
    /// The template is at fault.
    Flaw(Flaw),
}

/// Fails with a flaw at `pointer`.
pub(super) fn refuse<T>(pointer: &str, message: impl Display) -> Result<T, Gap> {
    Err(Gap::Flaw(Flaw::new(pointer, format!("Template error: {message}"))))
}
