//! Local CloudFormation stacks of your own resource types, without AWS.
//!
//! A [`Store`] is a folder of stacks, and answers questions about them. An [`Engine`] adds the
//! handlers, and so can plan, deploy, check and delete. All that either returns has its secrets
//! masked, and serialises to the shapes of CloudFormation's API.
//!
//! ```no_run
//! use cfn_local::{Bootstrap, Handler, ResourceType, Settings};
//! use cfn_stack::{Deployment, Engine, Store};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let shelf = ResourceType::load("shelf.json", Handler::process(Bootstrap::new("./bootstrap")))?;
//! let engine = Engine::new(Store::new(".cfn"), [shelf], Settings::default());
//! let stack = engine.deploy(&Deployment::new("demo", "template.yml").parameter("Size", "3")).await?;
//! println!("{} is {}", stack.stack_name, stack.stack_status);
//! engine.delete("demo", &[]).await?;
//! # Ok(())
//! # }
//! ```

mod caller;
mod conflicts;
mod deployment;
mod drift;
mod engine;
mod error;
mod exports;
mod hooks;
mod logs;
mod mocks;
mod plan;
mod progress;
mod recursion;
mod report;
mod run;
mod secrets;
mod site;
mod stack_id;
mod stamps;
mod state;
mod status;
mod tags;
mod template;
mod types;

pub use deployment::{Deployment, OnFailure};
pub use drift::{DifferenceType, Drift, DriftStatus, PropertyDifference};
pub use engine::Engine;
pub use error::{Error, Problem};
pub use hooks::{HookEvent, HookResult, HookStatus};
pub use plan::{
    Change, ChangeAction, ChangeDetail, ChangeScope, Plan, PolicyAction, Replacement, RequiresRecreation,
    TemplateDiff,
};
pub use progress::{Invention, Progress};
pub use report::{Output, Parameter, Stack, StackEvent, StackResource, StackSummary, Tag};
pub use state::Store;
pub use status::Status;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
