//! Runs a bootstrap behind the Lambda Runtime API, with no container.
//!
//! [`Bootstrap`] says how to start a handler. `process` runs one, `runtime_api` hands it requests, `output`
//! collects what it prints, and `group` makes sure that it ends.

mod bootstrap;
#[cfg(unix)]
mod group;
mod output;
mod process;
mod runtime_api;

pub use bootstrap::Bootstrap;
pub(crate) use bootstrap::DEFAULT_TIMEOUT;
pub(crate) use process::Process;
pub(crate) use runtime_api::{FUNCTION_ARN, FUNCTION_NAME};
