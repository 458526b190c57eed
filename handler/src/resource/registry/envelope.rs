//! The registry's request, key by key, and the [`Call`] that it stands for.
//!
//! `docs/schemas/request.json` is derived from these types, so their doc comments are published.

use serde_json::Value;

use crate::Credentials;
use crate::resource::action::Action;
use crate::resource::call::{Call, Operation};
use crate::resource::tags::Tags;
use crate::runtime::Origin;

/// A request from CloudFormation. Any optional key may be missing or null, and unknown keys are ignored.
#[derive(Default)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "camelCase"))]
pub(super) struct Request {
    #[cfg_attr(test, schemars(with = "Action"))]
    pub action: Option<Action>,
    /// The account that uses the type.
    pub aws_account_id: Option<String>,
    /// The idempotency token, the same in every call of one operation.
    pub bearer_token: Option<String>,
    /// What the last IN_PROGRESS returned. Missing, null or {} on the first call.
    #[cfg_attr(test, schemars(with = "Option<serde_json::Map<String, Value>>"))]
    pub callback_context: Value,
    /// A hint at the size of a LIST page.
    pub max_results: Option<u32>,
    /// Which page of LIST is wanted.
    pub next_token: Option<String>,
    pub region: Option<String>,
    pub request_data: RequestData,
    /// Whether the operation is part of a rollback.
    pub rollback: Option<bool>,
    /// Whether a snapshot is wanted before deletion.
    pub snapshot_requested: Option<bool>,
    /// The stack's ARN.
    pub stack_id: Option<String>,
}

#[derive(Default)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "camelCase"))]
pub(super) struct RequestData {
    /// The execution role's credentials, for the handler's own calls.
    pub caller_credentials: Option<Credentials>,
    pub logical_resource_id: Option<String>,
    /// The properties before an UPDATE.
    #[cfg_attr(test, schemars(with = "Option<serde_json::Map<String, Value>>"))]
    pub previous_resource_properties: Value,
    pub previous_stack_tags: Option<Tags>,
    pub previous_system_tags: Option<Tags>,
    /// The log role's credentials, for logs and metrics only.
    pub provider_credentials: Option<Credentials>,
    pub provider_log_group_name: Option<String>,
    /// The desired properties, in which numbers and booleans may be strings.
    #[cfg_attr(test, schemars(with = "Option<serde_json::Map<String, Value>>"))]
    pub resource_properties: Value,
    pub stack_tags: Option<Tags>,
    pub system_tags: Option<Tags>,
    /// The account's settings for the type.
    #[cfg_attr(test, schemars(with = "Option<serde_json::Map<String, Value>>"))]
    pub type_configuration: Value,
}

impl Request {
    /// Moves what a handler may see into a call. The provider's credentials are not part of that.
    pub fn into_call(self, action: Action) -> Call {
        let data = self.request_data;
        Call {
            action,
            origin: Origin {
                account_id: self.aws_account_id,
                region: self.region,
                credentials: data.caller_credentials,
            },
            operation: Operation {
                token: self.bearer_token.unwrap_or_default(),
                stack_id: self.stack_id,
                logical_resource_id: data.logical_resource_id,
                stack_tags: data.stack_tags.unwrap_or_default(),
                system_tags: data.system_tags.unwrap_or_default(),
                previous_stack_tags: data.previous_stack_tags.unwrap_or_default(),
                previous_system_tags: data.previous_system_tags.unwrap_or_default(),
                is_rollback: self.rollback.unwrap_or(false),
                is_snapshot_requested: self.snapshot_requested.unwrap_or(false),
                next_token: self.next_token,
                max_results: self.max_results,
            },
            properties: data.resource_properties,
            previous_properties: data.previous_resource_properties,
            type_configuration: data.type_configuration,
            callback_context: self.callback_context,
        }
    }
}
