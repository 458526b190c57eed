//! What a command would do, found without changing anything and without calling a handler.
//!
//! The `planner` goes once through a template and its nested ones. That pass is both the check, which
//! refuses a deployment with all its problems at once, and the prediction of each change. It leaves a
//! [`Draft`], from which the deployment runs and the public [`Plan`] is made.

mod custom_diff;
mod deletion;
mod draft;
mod hooks;
mod inputs;
mod nested;
mod planner;
mod prediction;
mod problems;
mod references;
mod resource;
mod secret_places;
mod shapes;
mod template_diff;
mod tree_size;

pub(crate) use deletion::check_deletion;
pub(crate) use draft::Draft;
pub(crate) use planner::check_deployment;
pub(crate) use problems::tidy;
pub(crate) use resource::obstacle_to_import;
pub use shapes::{
    Change, ChangeAction, ChangeDetail, ChangeScope, Plan, PolicyAction, Replacement, RequiresRecreation,
    TemplateDiff,
};
