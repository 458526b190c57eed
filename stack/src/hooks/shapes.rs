//! The public descriptions of a hook's work, with the names of CloudFormation's API. They hold no secret.

use std::fmt;

use cfn_local::hook::FailureMode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How far a hook has come. It prints and serialises as the service spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum HookStatus {
    /// It has been called.
    #[serde(rename = "HOOK_IN_PROGRESS")]
    InProgress,
    /// It has answered SUCCESS.
    #[serde(rename = "HOOK_COMPLETE_SUCCEEDED")]
    CompleteSucceeded,
    /// It has answered FAILED.
    #[serde(rename = "HOOK_COMPLETE_FAILED")]
    CompleteFailed,
    /// It has given no answer.
    #[serde(rename = "HOOK_FAILED")]
    Failed,
}

impl HookStatus {
    /// Whether the hook has ended without a pass.
    pub fn is_failed(self) -> bool {
        matches!(self, Self::CompleteFailed | Self::Failed)
    }
}

impl fmt::Display for HookStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What an event has besides, if it is about a hook.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct HookEvent {
    /// The hook's name.
    pub hook_type: String,
    /// How far it has come.
    pub hook_status: HookStatus,
    /// With its message, once it has answered.
    pub hook_status_reason: String,
    /// Always `PRE_PROVISION`.
    pub hook_invocation_point: String,
    /// Whether its failure stops the stack.
    pub hook_failure_mode: FailureMode,
    /// The same for the two events of one invocation.
    pub hook_invocation_id: String,
}

/// What one hook has said of one target.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct HookResult {
    /// The hook and its verdict.
    #[serde(flatten)]
    pub verdict: HookEvent,
    /// The name of the stack that the target is, or is in.
    pub stack_name: String,
    /// A resource's type, `STACK` or `CHANGE_SET`.
    pub target_name: String,
    /// Only for a resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logical_resource_id: Option<String>,
    /// `CREATE`, `UPDATE` or `DELETE`.
    pub action: String,
    /// As the hook has written them.
    pub annotations: Vec<Value>,
}

impl HookResult {
    /// Whether the hook has failed in the mode FAIL.
    pub fn stops_the_stack(&self) -> bool {
        self.verdict.hook_status.is_failed() && self.verdict.hook_failure_mode == FailureMode::Fail
    }

    /// The stack, and the resource in it if the target is one.
    pub fn place(&self) -> String {
        match &self.logical_resource_id {
            Some(id) => format!("{}/{id}", self.stack_name),
            None => self.stack_name.clone(),
        }
    }
}

/// The hook, its target and its reason.
impl fmt::Display for HookResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let HookEvent { hook_type, hook_status_reason, .. } = &self.verdict;
        write!(f, "{hook_type} on {} ({}): {hook_status_reason}", self.place(), self.target_name)
    }
}
