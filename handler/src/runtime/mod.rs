//! The shell around a handler: the Lambda loop, the guard, logs and metrics.
//!
//! It knows no request format and no model. A [`Protocol`] supplies those, and gets these guarantees:
//!
//! - Every request is answered, even if it is not JSON, or its work panics, waits past the deadline or blocks
//!   its thread.
//! - The request's secrets are masked in every line of [`LogLayer`], and in the message of every failure.
//! - Logs and metrics are delivered before Lambda gets the answer. Trouble with them never changes it.

mod answer;
mod budget;
mod caller;
#[cfg(feature = "delivery")]
mod delivery;
mod guard;
mod in_time;
mod invocation;
mod lambda;
mod logs;
mod payload;
mod protocol;
#[cfg(test)]
mod tests;
mod watchdog;

pub(crate) use answer::handle;
pub(crate) use budget::Budget;
#[cfg(any(feature = "custom", feature = "delivery"))]
pub(crate) use caller::region_or_default;
pub(crate) use caller::{Caller, Origin};
#[cfg(feature = "delivery")]
pub(crate) use delivery::{CloudWatch, LogDestination, MetricLabels};
pub(crate) use invocation::{Failure, Invocation};
pub(crate) use lambda::serve;
pub use logs::LogLayer;
pub(crate) use logs::Tenant;
#[cfg(feature = "custom")]
pub(crate) use payload::parse;
pub(crate) use payload::{Payload, malformed};
#[cfg(feature = "custom")]
pub(crate) use protocol::LambdaError;
pub(crate) use protocol::{Opened, Protocol, Response};
#[cfg(feature = "custom")]
pub(crate) use watchdog::halt_if_taken_over;
