//! Hooks, which judge a resource or a template before CloudFormation acts on it.
//!
//! `cfn-codegen` turns a hook's schema and those of its targets into types, [`include_hook!`](crate::include_hook)
//! brings them in, and a [`Hook`] sends each target to its function:
//!
//! ```
//! use cfn_handler::Result;
//! use cfn_handler::hook::{Configuration, Hook, Request, Untyped, Verdict};
//!
//! async fn has_tags<C>(request: Request<Untyped, C>) -> Result<Verdict> {
//!     let tags = request.target().at("/Tags");
//!     if tags.items()?.is_empty() {
//!         return Ok(tags.finding("there is no tag").remedy("Add one with the key team").into());
//!     }
//!     Ok(Verdict::pass())
//! }
//!
//! fn hook<C: Configuration>() -> Hook<C> {
//!     Hook::new().untyped("AWS::SQS::*", has_tags)
//! }
//! ```
//!
//! Nothing passes unless every function that applies to it has said so.

mod action;
mod change_set;
mod functions;
#[doc(hidden)]
pub mod glue;
mod judge;
mod protocol;
mod request;
mod router;
mod tables;
mod template;
mod values;
mod verdict;

pub use action::Action;
pub use change_set::{Change, ChangeSet};
pub use request::Request;
pub use router::Hook;
pub use tables::Configuration;
pub use template::{Template, TemplateResource};
pub use values::{Cause, Property, Target, Unresolved, Untyped};
pub use verdict::{Finding, Severity, Verdict};
