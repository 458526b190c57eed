//! Completes a deployment's inputs with what the stack has from earlier ones.
//!
//! A parameter keeps its value, and the stack its tags, until a deployment sets them again.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::deployment::Deployment;
use crate::state::{Definition, StackState};
use crate::status::Status;
use crate::tags::Tags;
use crate::template::Template;

/// What a root stack is deployed with.
pub(crate) struct Inputs {
    pub template: Arc<Template>,
    /// Without defaults, which are the template's to change.
    pub parameters: BTreeMap<String, String>,
    pub tags: Tags,
}

impl Inputs {
    pub(super) fn new(
        template: Arc<Template>,
        deployment: &Deployment,
        existing: Option<&StackState>,
    ) -> Self {
        let mut parameters = BTreeMap::new();
        let mut tags = Tags::new();
        if let Some(earlier) = existing.map(definition_in_force) {
            parameters = earlier.given_parameters();
            parameters.retain(|name, _| template.value["Parameters"].get(name).is_some());
            tags.clone_from(&earlier.tags);
        }
        parameters.extend(deployment.parameters.clone());
        Self { template, parameters, tags: deployment.tags.clone().unwrap_or(tags) }
    }
}

/// An unfinished rollback is completed before the deployment starts, so what it returns to counts.
fn definition_in_force(stack: &StackState) -> &Definition {
    match (stack.status, &stack.deployed) {
        (Status::UpdateRollbackInProgress | Status::UpdateRollbackFailed, Some(deployed)) => deployed,
        _ => &stack.definition,
    }
}
