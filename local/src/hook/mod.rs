//! CloudFormation's side of the hook protocol, for a hook in any language.
//!
//! ```
//! use cfn_local::hook::{Hook, HookAction, Request};
//! use cfn_local::{Handler, Settings, Status};
//! use serde_json::json;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let document = json!({ "typeName": "Example::Queue::Guard", "typeConfiguration": {} });
//! # let schema = cfn_schema::HookSchema::from_value(document, "example-queue-guard.json")?;
//! let hook = Hook::new(schema, Handler::function(async |_| json!({ "hookStatus": "SUCCESS" })));
//! let model = json!({ "resourceProperties": { "DelaySeconds": 5 } });
//! let request = Request::new(HookAction::Create, "AWS::SQS::Queue", model);
//! let answer = request.run(&hook, &Settings::default(), |_| ()).await?;
//! assert_eq!(answer.status(), Status::Success);
//! # Ok(())
//! # }
//! ```

mod activation;
mod answer;
mod call;
mod payload;
mod request;
mod subject;

pub use activation::FailureMode;
pub use answer::Answer;
pub use call::{Call, serve};
pub use cfn_schema::HookAction;
pub(crate) use payload::Delivery;
pub use request::Request;
pub(crate) use request::Style;
pub use subject::Hook;
pub(crate) use subject::covers;
