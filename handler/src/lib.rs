//! Runs a CloudFormation resource type in Lambda, for the registry or as a custom resource.
//!
//! `cfn-codegen` turns a provider schema into models, [`include_resource!`] brings them in, and a
//! [`Router`] sends each request to one of five async functions:
//!
//! ```
//! use cfn_handler::{CreateRequest, ProgressEvent, Resource, Result, Router};
//!
//! async fn create<M: Resource>(request: CreateRequest<M>) -> Result<ProgressEvent<M>> {
//!     tracing::info!(region = request.region(), "creating");
//!     Ok(ProgressEvent::success(request.desired().clone()))
//! }
//!
//! fn router<M: Resource>() -> Router<M> {
//!     Router::new().create(create) // also read, update, delete and list
//! }
//! ```
//!
//! [`Router::run`] serves Lambda, and [`Router::handle`] answers one request in a test.
//!
//! # Features
//!
//! All but `hook` and `http` are on by default.
//!
//! - `aws`: an SDK config from the caller's credentials, and `?` on SDK errors.
//! - `custom`: the same functions also serve a `Custom::` resource, with no registration. Implies `aws`.
//! - `delivery`: logs and metrics go to the provider's CloudWatch. Implies `aws`.
//! - `hook`: the module `hook`, which judges resources and templates before CloudFormation acts. Implies `aws`.
//! - `http`: a client for REST services.

#[cfg(feature = "aws")]
mod aws;
mod backoff;
mod clock;
mod credentials;
#[cfg(any(feature = "custom", feature = "hook"))]
mod environment;
mod error;
#[cfg(feature = "hook")]
pub mod hook;
#[cfg(feature = "http")]
pub mod http;
mod number;
mod progress;
mod resource;
mod result_ext;
mod runtime;
#[cfg(any(feature = "aws", feature = "http"))]
mod transport;

pub use backoff::Backoff;
pub use credentials::Credentials;
pub use error::{Error, ErrorCode, Result};
pub use number::{NotFinite, Number};
pub use progress::{NoState, Page, ProgressEvent};
pub use resource::{
    ApiFormat, Build, Context, CreateRequest, CreateSteps, DeleteRequest, ListRequest, ReadRequest, Resource,
    Router, Steps, TagChanges, Tagged, Tags, UpdateRequest, testing,
};
pub use result_ext::ResultExt;
pub use runtime::LogLayer;
pub use serde_json;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// Includes the models that `cfn_codegen::compile` made from the schema file with this stem.
///
/// It declares `ResourceModel`, `Identifier`, `TypeConfiguration`, `ListFilter` and the nested types
/// where it stands, so give each schema a module: `mod shelf { include_resource!("example-storage-shelf"); }`.
#[macro_export]
macro_rules! include_resource {
    ($stem:literal) => {
        ::std::include!(::std::concat!(
            ::std::env!("OUT_DIR", "OUT_DIR is not set: add a build.rs that calls cfn_codegen::compile"),
            "/",
            $stem,
            ".rs"
        ));
    };
}

/// Includes what `cfn_codegen::compile` made from the hook's schema file with this stem.
///
/// It declares `Hook`, `Request`, `TypeConfiguration` and a module for each target where it stands, so give it a
/// module: `mod hook { include_hook!("example-storage-encrypted"); }`.
#[cfg(feature = "hook")]
#[macro_export]
macro_rules! include_hook {
    ($stem:literal) => {
        $crate::include_resource!($stem);
    };
}

/// For generated code only. It changes with `cfn-codegen`, whose version must be the same.
#[doc(hidden)]
pub mod __private {
    pub use serde;
    pub use serde_json::Value;

    pub use crate::__string_enum_traits as string_enum_traits;
    #[cfg(feature = "hook")]
    pub use crate::hook::glue as hook;
    pub use crate::resource::Tables;
    pub use crate::resource::glue::*;
}
