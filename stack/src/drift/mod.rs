//! Finds where resources differ from what their stack expects. It calls only READ, and changes nothing.

mod detect;
mod shapes;

pub(crate) use detect::detect;
pub use shapes::{DifferenceType, Drift, DriftStatus, PropertyDifference};
