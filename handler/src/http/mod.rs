//! A client for REST services, from [`Context::http`](crate::Context::http).
//!
//! ```
//! use cfn_handler::serde_json::Value;
//! use cfn_handler::{Context, ErrorCode, Resource, Result, ResultExt};
//!
//! async fn fetch<M: Resource>(request: &Context<M>, token: &str, id: &str) -> Result<Value> {
//!     let api = request.http("https://api.example.com/v1")?.bearer(token);
//!     api.get("shelves").segment(id).fetch().await.map_status(404, ErrorCode::NotFound)
//! }
//! ```
//!
//! No request leaves the scheme, host and port of the client's URL, so neither do its credentials.

mod client;
mod exchange;
mod headers;
mod refusal;
mod request;
mod response;

pub use client::Client;
pub use request::Request;
pub use response::Response;
