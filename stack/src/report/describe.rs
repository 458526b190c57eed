//! Turns stored state into its public description. This is where its secrets are masked.

use cfn_schema::MASK;

use super::shapes::{Output, Parameter, Stack, StackEvent, StackResource, StackSummary, Tag};
use crate::hooks::HookEvent;
use crate::secrets::Secrets;
use crate::stack_id::name_of;
use crate::state::{Definition, EventState, OutputState, StackState, Tree};
use crate::status::Status;
use crate::template::{STACK_TYPE, no_echo_parameters};

impl StackSummary {
    pub(crate) fn new(tree: &Tree, stack: &StackState) -> Self {
        let time_of_last = |status| stack.last_event(&[status]).map(|event| event.time.clone());
        let description = stack.definition.template["Description"].as_str();
        Self {
            stack_id: stack.id.clone(),
            stack_name: name_of(&stack.id).into(),
            template_description: description.map(|text| tree.secrets.mask(text)),
            creation_time: stack.created.clone(),
            last_updated_time: time_of_last(Status::UpdateInProgress),
            deletion_time: time_of_last(Status::DeleteComplete),
            stack_status: stack.status,
            stack_status_reason: stack.reason.as_ref().map(|reason| tree.secrets.mask_no_echo(reason)),
            parent_id: stack.parent.clone(),
            root_id: stack.parent.is_some().then(|| tree.root.clone()),
        }
    }
}

impl Stack {
    pub(crate) fn new(tree: &Tree, stack: &StackState) -> Self {
        let secrets = &tree.secrets;
        let summary = StackSummary::new(tree, stack);
        let outputs = stack.outputs.iter().map(|output| describe_output(secrets, output));
        let tags = stack
            .definition
            .tags
            .iter()
            .map(|(key, value)| Tag { key: secrets.mask(key), value: secrets.mask(value) });
        Self {
            stack_id: summary.stack_id,
            stack_name: summary.stack_name,
            description: summary.template_description,
            parameters: describe_parameters(secrets, &stack.definition),
            creation_time: summary.creation_time,
            last_updated_time: summary.last_updated_time,
            deletion_time: summary.deletion_time,
            stack_status: summary.stack_status,
            stack_status_reason: summary.stack_status_reason,
            outputs: outputs.collect(),
            tags: tags.collect(),
            mocks_others: stack.definition.mocks.others,
            parent_id: summary.parent_id,
            root_id: summary.root_id,
        }
    }
}

fn describe_parameters(secrets: &Secrets, definition: &Definition) -> Vec<Parameter> {
    let no_echo: Vec<_> = no_echo_parameters(&definition.template).collect();
    let describe = |(name, value): (&String, &String)| Parameter {
        parameter_key: name.clone(),
        parameter_value: if no_echo.contains(&name) { MASK.into() } else { secrets.mask(value) },
    };
    definition.parameters.iter().map(describe).collect()
}

fn describe_output(secrets: &Secrets, output: &OutputState) -> Output {
    Output {
        output_key: output.key.clone(),
        output_value: secrets.mask(&output.value),
        description: output.description.as_ref().map(|text| secrets.mask(text)),
        export_name: output.export.as_ref().map(|name| secrets.mask(name)),
    }
}

impl StackEvent {
    pub(crate) fn new(secrets: &Secrets, stack_id: &str, event: &EventState) -> Self {
        let physical_id = event.physical_id.as_deref().unwrap_or_default();
        // A stack's id is made by us, and users need it whole to ask about the stack.
        let physical_resource_id = if event.type_name == STACK_TYPE {
            physical_id.into()
        } else {
            secrets.mask_no_echo(physical_id)
        };
        Self {
            stack_id: stack_id.into(),
            event_id: event.id.clone(),
            stack_name: name_of(stack_id).into(),
            logical_resource_id: event.logical_id.as_deref().unwrap_or(name_of(stack_id)).into(),
            physical_resource_id,
            resource_type: event.type_name.clone(),
            timestamp: event.time.clone(),
            resource_status: event.status,
            resource_status_reason: event.reason.as_ref().map(|reason| secrets.mask_no_echo(reason)),
            hook: event.hook.as_deref().map(|hook| HookEvent {
                hook_status_reason: secrets.mask_no_echo(&hook.hook_status_reason),
                ..hook.clone()
            }),
        }
    }
}

impl StackResource {
    /// A resource is described by the latest event that gave it a status.
    pub(crate) fn new(secrets: &Secrets, stack_id: &str, latest: &EventState) -> Self {
        let event = StackEvent::new(secrets, stack_id, latest);
        Self {
            stack_name: event.stack_name,
            stack_id: event.stack_id,
            logical_resource_id: event.logical_resource_id,
            physical_resource_id: Some(event.physical_resource_id).filter(|id| !id.is_empty()),
            resource_type: event.resource_type,
            last_updated_timestamp: event.timestamp,
            resource_status: event.resource_status,
            resource_status_reason: event.resource_status_reason,
        }
    }
}
