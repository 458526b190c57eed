//! The error of a suite that cannot start. What goes wrong after the start is a verdict in the report.

/// Why the suite could not start.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(super) String);
