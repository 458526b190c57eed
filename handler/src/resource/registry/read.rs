//! Reads a [`Request`] from JSON, in the registry's layout or in that of other plugins' `TestEntrypoint`.
//!
//! It reads as much as it can, so that even a faulty request's secrets are masked and its failure reaches
//! the log group.

use serde_json::Value;

use super::envelope::{Request, RequestData};
use super::fields::Fields;
use crate::Result;
use crate::resource::action::Action;
use crate::runtime::malformed;

/// What could be read of a request, with the action to take or else the first fault in it.
pub(super) fn request(json: Value) -> (Request, Result<Action>) {
    let mut fault = None;
    if !json.is_object() {
        fault = Some("it is not a JSON object".to_owned());
    }
    let is_legacy = json.get("request").is_some() && json.get("requestData").is_none();
    let mut top = Fields::new(json, &mut fault);
    let mut request = if is_legacy { legacy(&mut top) } else { current(&mut top) };
    request.callback_context = top.take("callbackContext");

    let named = action_named(top.text("action"));
    request.action = named.as_ref().ok().copied();
    let action = match fault {
        Some(fault) => Err(fault),
        None => named,
    };
    (request, action.map_err(malformed))
}

fn action_named(name: Option<String>) -> Result<Action, String> {
    let Some(name) = name else {
        return Err("it has no `action`".into());
    };
    let found = Action::ALL.into_iter().find(|action| action.name() == name);
    found.ok_or_else(|| {
        // Quoted first and cut afterwards, since a precision does not cut `Debug` output.
        let quoted = format!("{name:?}");
        format!("the action {quoted:.40} is not CREATE, READ, UPDATE, DELETE or LIST")
    })
}

/// The layout that the registry and `cfn test` send.
fn current(top: &mut Fields) -> Request {
    let mut data = top.nested("requestData");
    let request_data = RequestData {
        caller_credentials: data.credentials("callerCredentials"),
        logical_resource_id: data.text("logicalResourceId"),
        previous_resource_properties: data.take("previousResourceProperties"),
        previous_stack_tags: data.tags("previousStackTags"),
        previous_system_tags: data.tags("previousSystemTags"),
        provider_credentials: data.credentials("providerCredentials"),
        provider_log_group_name: data.text("providerLogGroupName"),
        resource_properties: data.take("resourceProperties"),
        stack_tags: data.tags("stackTags"),
        system_tags: data.tags("systemTags"),
        type_configuration: data.take("typeConfiguration"),
    };
    Request { bearer_token: top.text("bearerToken"), request_data, ..common(top) }
}

/// The payload of the `TestEntrypoint` that other plugins' templates have.
fn legacy(top: &mut Fields) -> Request {
    let caller_credentials = top.credentials("credentials");
    let region = top.text("region");
    let configuration = top.take("typeConfiguration");
    let mut inner = top.nested("request");
    let request_data = RequestData {
        caller_credentials,
        logical_resource_id: inner.text("logicalResourceIdentifier"),
        previous_resource_properties: inner.take("previousResourceState"),
        previous_stack_tags: inner.tags("previousResourceTags"),
        previous_system_tags: inner.tags("previousSystemTags"),
        resource_properties: inner.take("desiredResourceState"),
        stack_tags: inner.tags("desiredResourceTags"),
        system_tags: inner.tags("systemTags"),
        type_configuration: if configuration.is_null() {
            inner.take("typeConfiguration")
        } else {
            configuration
        },
        ..RequestData::default()
    };
    let common = common(&mut inner);
    Request {
        bearer_token: inner.text("clientRequestToken"),
        region: common.region.or(region),
        request_data,
        ..common
    }
}

/// The keys that have the same name in both layouts.
fn common(fields: &mut Fields) -> Request {
    Request {
        aws_account_id: fields.text("awsAccountId"),
        max_results: fields.hint("maxResults"),
        next_token: fields.text("nextToken"),
        region: fields.text("region"),
        rollback: fields.hint("rollback"),
        snapshot_requested: fields.hint("snapshotRequested"),
        stack_id: fields.text("stackId"),
        ..Request::default()
    }
}
