//! Reads schema files, in two layers.
//!
//! `document` turns any JSON document that holds schemas into shapes, and knows nothing of resources.
//! `resource` tells it where a provider schema keeps its schemas, and adds what only a resource type has:
//! property lists, handlers, tagging and the registry's rules. `hook` reads a hook's schema as one without a model.
//!
//! No input makes the loader panic or reach the network. A fault is a [`Problem`] with its place and remedy.

mod document;
mod error;
mod extension;
mod hook;
mod resource;

pub use document::{Import, Origin};
pub use error::{LoadError, Problem, ProblemKind};
pub use extension::Extension;
pub use hook::HookSchema;
pub use resource::{Definitions, Provider, Tagging, is_type_name};
