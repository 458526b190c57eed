//! CloudFormation's side of the resource type protocol, on a laptop.
//!
//! A [`Handler`] is any Lambda bootstrap, in any language, or an async closure. With its schema it
//! makes a [`ResourceType`], against which an [`Operation`] runs the way it would in a stack. The
//! [`contract`] suite is a series of such operations.

mod call;
mod capped;
mod comparison;
pub mod contract;
mod document;
mod error_code;
mod event;
mod handler;
mod host;
mod http;
mod instances;
mod invocation;
mod invoke_api;
mod operation;
mod settings;
mod sink;

pub use call::Call;
pub use comparison::Comparison;
pub use document::{Document, DocumentError};
pub use error_code::ErrorCode;
pub use event::{Event, Status};
pub use handler::Handler;
pub use host::Bootstrap;
pub use instances::{Instances, Style};
pub use invocation::{Fault, Invocation};
pub use invoke_api::{serve_invoke_api, serve_resource_type};
pub use operation::{Action, Operation, ResourceType};
pub use settings::{Credentials, Settings};
