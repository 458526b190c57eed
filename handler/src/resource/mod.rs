//! Resource types: the router, its requests, and the contract that the five functions are held to.
//!
//! A `Call` goes in and an `Outcome` comes out, and neither knows a wire format. Only `registry` does: it
//! turns the registry's envelope into a `Call`, and an `Outcome` into a ProgressEvent.

mod action;
mod call;
mod callback;
mod changes;
pub mod glue;
mod input;
mod model;
mod outcome;
mod output;
mod registry;
mod request;
mod router;
mod routes;
mod tags;
pub mod testing;

pub use model::{Resource, Tables};
pub use request::{Context, CreateRequest, DeleteRequest, ListRequest, ReadRequest, UpdateRequest};
pub use router::Router;
pub use tags::{TagChanges, Tags};
