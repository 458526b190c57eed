//! The contract suite: all that `cfn test` asserts, and then what CloudFormation really does.
//!
//! It works on real resources if the handler does. It touches only what it made, removes that after each
//! check, and names in its [`Report`] whatever it may have left behind.
//!
//! [`HookSuite`] does the same for a hook.
//!
//! ```no_run
//! use cfn_local::contract::Suite;
//! use cfn_local::{Bootstrap, Handler, ResourceType};
//!
//! # async fn test() -> Result<(), Box<dyn std::error::Error>> {
//! let handler = Handler::process(Bootstrap::new("./bootstrap")); // or Handler::function(router.into_fn())
//! let resource = ResourceType::load("example-storage-shelf.json", handler)?;
//! Suite::new(&resource).inputs("inputs").run().await?.assert_passed();
//! # Ok(())
//! # }
//! ```

mod catalogue;
mod check;
mod creation;
mod custom;
mod early_end;
mod envelope;
mod error;
mod hook;
mod inputs;
mod lifecycle;
mod listing;
mod models;
mod physical_id;
mod production;
mod removal;
mod report;
mod responses;
mod runner;
mod selection;
mod session;
mod suite;

pub use catalogue::checks_and_rules;
pub use error::SetupError;
pub use hook::HookSuite;
pub use inputs::sample_inputs;
pub use report::{CheckResult, Failure, Report, Verdict, Warning};
pub use suite::Suite;
