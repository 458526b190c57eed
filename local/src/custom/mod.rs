//! CloudFormation's side of the protocol of `Custom::` resources.
//!
//! A [`Request`] is sent to a [`Function`], which uploads its answer to a URL in the request. The
//! [`Exchange`] ends in an [`Answer`], or in a [`NoAnswer`] that says why CloudFormation would have none.
//!
//! ```no_run
//! use cfn_local::custom::{Function, Request};
//! use cfn_local::{Bootstrap, Handler, Settings};
//! use serde_json::json;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! let function = Function::new(Handler::process(Bootstrap::new("./bootstrap")));
//! let create = Request::create("Custom::Shelf", json!({ "Name": "books" }));
//! match create.send(&function, &Settings::default()).await.outcome {
//!     Ok(answer) => println!("{answer}"),
//!     Err(no_answer) => println!("{no_answer}"),
//! }
//! # }
//! ```

mod answer;
mod bucket;
mod certificate;
mod exchange;
mod function;
mod lambda_api;
mod no_answer;
mod request;

pub use answer::Answer;
pub(crate) use answer::{MAX_BYTES, MAX_ID_BYTES};
pub use exchange::Exchange;
pub use function::Function;
pub(crate) use lambda_api::NOT_SERVED;
pub use no_answer::NoAnswer;
pub use request::{Request, invented_id};
