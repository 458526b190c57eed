//! The public descriptions of stacks, resources and events, in the shapes of CloudFormation's API.
//!
//! They hold no secret. Times are RFC 3339, in UTC.

use serde::Serialize;

use crate::hooks::HookEvent;
use crate::status::Status;

/// An item of `Stacks`, from `DescribeStacks`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Stack {
    /// The ARN.
    pub stack_id: String,
    /// The name.
    pub stack_name: String,
    /// The template's description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Every parameter, with defaults filled in.
    pub parameters: Vec<Parameter>,
    /// When it was created.
    pub creation_time: String,
    /// When its last update began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_updated_time: Option<String>,
    /// When it was deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_time: Option<String>,
    /// The status.
    pub stack_status: Status,
    /// Why it has that status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack_status_reason: Option<String>,
    /// The outputs.
    pub outputs: Vec<Output>,
    /// The stack's tags.
    pub tags: Vec<Tag>,
    /// Whether it [mocks all others](crate::Deployment::mock_others).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mocks_others: bool,
    /// The stack in which it is nested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<String>,
    /// The outermost stack, if it is nested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_id: Option<String>,
}

/// A parameter of a [`Stack`].
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Parameter {
    /// The name.
    pub parameter_key: String,
    /// The value, or `****`.
    pub parameter_value: String,
}

/// An output of a [`Stack`].
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Output {
    /// The name.
    pub output_key: String,
    /// The value.
    pub output_value: String,
    /// The template's description of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The name under `Export`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub export_name: Option<String>,
}

/// A tag of a [`Stack`].
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Tag {
    /// The key.
    pub key: String,
    /// The value.
    pub value: String,
}

/// An item of `StackSummaries`, from `ListStacks`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct StackSummary {
    /// The ARN.
    pub stack_id: String,
    /// The name.
    pub stack_name: String,
    /// The template's description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template_description: Option<String>,
    /// When it was created.
    pub creation_time: String,
    /// When its last update began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_updated_time: Option<String>,
    /// When it was deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_time: Option<String>,
    /// The status.
    pub stack_status: Status,
    /// Why it has that status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack_status_reason: Option<String>,
    /// The stack in which it is nested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<String>,
    /// The outermost stack, if it is nested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_id: Option<String>,
}

/// An item of `StackEvents`, from `DescribeStackEvents`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct StackEvent {
    /// The stack's ARN.
    pub stack_id: String,
    /// Unique to this event.
    pub event_id: String,
    /// The stack's name.
    pub stack_name: String,
    /// The resource, or the stack's name in an event of the stack itself.
    pub logical_resource_id: String,
    /// The primary identifier; empty until it is known.
    pub physical_resource_id: String,
    /// The type's name.
    pub resource_type: String,
    /// When it happened.
    pub timestamp: String,
    /// The new status.
    pub resource_status: Status,
    /// Why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_status_reason: Option<String>,
    /// Only in an event about a hook. Its keys stand beside the others.
    #[serde(flatten)]
    pub hook: Option<HookEvent>,
}

/// `StackResourceDetail`, from `DescribeStackResource`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct StackResource {
    /// The stack's name.
    pub stack_name: String,
    /// The stack's ARN.
    pub stack_id: String,
    /// The name in the template.
    pub logical_resource_id: String,
    /// The primary identifier, if the resource ever had one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub physical_resource_id: Option<String>,
    /// The type's name.
    pub resource_type: String,
    /// When the status was set.
    pub last_updated_timestamp: String,
    /// The status.
    pub resource_status: Status,
    /// Why it has that status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_status_reason: Option<String>,
}

impl StackResource {
    /// The resource as an item of `StackResourceSummaries`, which does not name the stack.
    pub fn summary(&self) -> impl Serialize + use<> {
        let mut summary = serde_json::json!(self);
        if let Some(fields) = summary.as_object_mut() {
            fields.retain(|key, _| !key.starts_with("Stack"));
        }
        summary
    }
}
