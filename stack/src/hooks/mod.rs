//! What hooks are asked, and what they answer.
//!
//! The planner and the run both find a resource's change with a [`Before`], so a dry run asks what the deployment
//! will. `run/hooks.rs` adds the events and stops the work. `forecast` asks ahead, and changes nothing.

mod before;
mod forecast;
mod question;
mod shapes;

pub(crate) use before::{Before, ResourceChange};
pub(crate) use forecast::{Outlook, judge_change_sets, judge_everything};
pub(crate) use question::{Question, names_of_failed};
pub use shapes::{HookEvent, HookResult, HookStatus};
