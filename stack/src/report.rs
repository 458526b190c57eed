//! Stacks, resources and events as CloudFormation's API returns them, with secrets masked.
//!
//! Times are RFC 3339, in UTC.

use cfn_schema::MASK;
use serde::Serialize;

use crate::Status;
use crate::secrets::Secrets;
use crate::state::{EventState, StackState, Tree, name_of};
use crate::template::is_no_echo;
use crate::types::STACK_TYPE;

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

impl StackSummary {
    pub(crate) fn new(tree: &Tree, stack: &StackState) -> Self {
        let last = |status| {
            let found =
                stack.events.iter().rfind(|event| event.logical_id.is_none() && event.status == status);
            found.map(|event| event.time.clone())
        };
        Self {
            stack_id: stack.id.clone(),
            stack_name: name_of(&stack.id).into(),
            template_description: stack.definition.template["Description"]
                .as_str()
                .map(|text| tree.secrets.mask(text)),
            creation_time: stack.created.clone(),
            last_updated_time: last(Status::UpdateInProgress),
            deletion_time: last(Status::DeleteComplete),
            stack_status: stack.status,
            stack_status_reason: stack.reason.as_ref().map(|reason| tree.secrets.mask_no_echo(reason)),
            parent_id: stack.parent.clone(),
            root_id: stack.parent.as_ref().map(|_| tree.root.clone()),
        }
    }
}

impl Stack {
    pub(crate) fn new(tree: &Tree, stack: &StackState) -> Self {
        let (summary, definition) = (StackSummary::new(tree, stack), &stack.definition);
        let mask = |text: &String| tree.secrets.mask(text);
        let parameters = definition.parameters.iter().map(|(key, value)| Parameter {
            parameter_key: key.clone(),
            parameter_value: if is_no_echo(&definition.template["Parameters"][key]) {
                MASK.into()
            } else {
                mask(value)
            },
        });
        let outputs = stack.outputs.iter().map(|output| Output {
            output_key: output.key.clone(),
            output_value: mask(&output.value),
            description: output.description.as_ref().map(mask),
            export_name: output.export.as_ref().map(mask),
        });
        Self {
            stack_id: summary.stack_id,
            stack_name: summary.stack_name,
            description: summary.template_description,
            parameters: parameters.collect(),
            creation_time: summary.creation_time,
            last_updated_time: summary.last_updated_time,
            deletion_time: summary.deletion_time,
            stack_status: summary.stack_status,
            stack_status_reason: summary.stack_status_reason,
            outputs: outputs.collect(),
            tags: definition
                .tags
                .iter()
                .map(|(key, value)| Tag { key: mask(key), value: mask(value) })
                .collect(),
            parent_id: summary.parent_id,
            root_id: summary.root_id,
        }
    }
}

impl StackEvent {
    pub(crate) fn new(secrets: &Secrets, stack_id: &str, event: &EventState) -> Self {
        let physical_id = event.physical_id.as_deref().unwrap_or_default();
        Self {
            stack_id: stack_id.into(),
            event_id: event.id.clone(),
            stack_name: name_of(stack_id).into(),
            logical_resource_id: event.logical_id.as_deref().unwrap_or(name_of(stack_id)).into(),
            physical_resource_id: match event.type_name.as_str() {
                STACK_TYPE => physical_id.into(),
                _ => secrets.mask_no_echo(physical_id),
            },
            resource_type: event.type_name.clone(),
            timestamp: event.time.clone(),
            resource_status: event.status,
            resource_status_reason: event.reason.as_ref().map(|reason| secrets.mask_no_echo(reason)),
        }
    }

    pub(crate) fn into_resource(self) -> StackResource {
        StackResource {
            stack_name: self.stack_name,
            stack_id: self.stack_id,
            logical_resource_id: self.logical_resource_id,
            physical_resource_id: Some(self.physical_resource_id).filter(|id| !id.is_empty()),
            resource_type: self.resource_type,
            last_updated_timestamp: self.timestamp,
            resource_status: self.resource_status,
            resource_status_reason: self.resource_status_reason,
        }
    }
}
