//! Resource types: the router, its requests, and the contract that the five functions are held to.
//!
//! A `Call` goes in and an `Outcome` comes out, and neither knows a wire format. Two protocols do. `registry`
//! makes one call for each request. `custom` makes as many as a `Custom::` resource's request needs.

mod action;
mod api_format;
mod call;
mod callback;
mod changes;
#[cfg(feature = "custom")]
mod custom;
#[cfg(feature = "custom")]
mod either;
mod generated;
pub mod glue;
mod input;
mod model;
mod model_text;
mod outcome;
mod output;
mod registry;
mod request;
mod router;
mod routes;
mod steps;
mod tags;
pub mod testing;
mod upgrade;
mod wait;

pub use api_format::ApiFormat;
pub use generated::{Build, Tagged};
pub use model::{Resource, Tables};
pub use request::{Context, CreateRequest, DeleteRequest, ListRequest, ReadRequest, UpdateRequest};
pub use router::Router;
pub use steps::{CreateSteps, Steps};
pub use tags::{TagChanges, Tags};
