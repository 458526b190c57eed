//! CloudFormation's side of the resource type protocol, on a laptop.
//!
//! A [`Handler`] is any Lambda bootstrap, in any language, or an async closure. With its schema it
//! makes a [`ResourceType`], against which an [`Operation`] runs the way it would in a stack. Each
//! [`Call`] of an operation ends in an [`Event`] or a [`Fault`].
//!
//! The [`contract`] suite is a series of such operations. It reads its inputs as a [`Document`] or makes
//! them with [`Instances`], and judges what comes back with a [`Comparison`].
//!
//! [`custom`] speaks the protocol of `Custom::` resources, and [`hook`] that of hooks.

mod action;
mod call;
mod capped;
mod comparison;
mod configuration;
pub mod contract;
pub mod custom;
mod document;
mod error_code;
mod event;
mod handler;
pub mod hook;
mod host;
mod http;
mod instances;
mod invocation;
mod invoke_api;
mod operation;
mod pool;
mod references;
mod resolved;
mod resource_type;
mod settings;
mod sink;

pub use action::Action;
pub use call::Call;
pub use comparison::Comparison;
pub use configuration::{check_type_configuration, sample_type_configuration};
pub use document::{Document, DocumentError};
pub use error_code::ErrorCode;
pub use event::{Event, Status};
pub use handler::Handler;
pub use host::Bootstrap;
pub use instances::{Instances, Style};
pub use invocation::{Fault, Invocation};
pub use invoke_api::{serve_invoke_api, serve_resource_type};
pub use operation::Operation;
pub use references::DynamicReferences;
pub use resource_type::ResourceType;
pub use settings::{Credentials, Settings};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
