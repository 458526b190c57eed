//! The envelope in which CloudFormation sends one call of an operation, and the secrets in it.
//!
//! In a stack every key is there, and one that does not apply is `null`. A log group is named only to a
//! handler whose log calls stay on this machine.

use std::sync::Arc;

use cfn_schema::{Secrets, stringify};
use serde_json::{Value, json};

use super::Operation;
use crate::call::secrets_of;
use crate::sink::{PROVIDER_KEY, log_group_name};
use crate::{Action, Credentials, ResourceType, Settings};

/// The keys that `cfn test` never sends, at the top of a request or in its `requestData`.
const UNKNOWN_TO_CFN_TEST: [&str; 9] = [
    "previousStackTags",
    "previousSystemTags",
    "providerCredentials",
    "providerLogGroupName",
    "resourceTypeVersion",
    "rollback",
    "stackId",
    "stackTags",
    "systemTags",
];

impl Operation {
    /// The request for the next call. The first one also settles the stack's id, if the caller gave none.
    ///
    /// What the type configuration's dynamic references stand for joins the operation's secrets.
    pub(super) fn request(&mut self, resource: &ResourceType, settings: &Settings) -> Value {
        let stack_id = self.stack_id.get_or_insert_with(|| settings.new_stack_id("local")).clone();
        let mut request = json!({
            "action": self.action.to_string(),
            "awsAccountId": settings.account_id,
            "bearerToken": self.token,
            "callbackContext": self.callback_context,
            "nextToken": self.next_token,
            "region": settings.region,
            "resourceType": resource.schema().type_name,
            "resourceTypeVersion": "00000001",
            "rollback": self.rollback,
            "stackId": stack_id,
        });
        request["requestData"] = self.request_data(resource, settings, &stack_id);
        if let Some(configuration) = resource.resolved_configuration(settings) {
            request["requestData"]["typeConfiguration"] = configuration.value;
            Arc::make_mut(&mut self.secrets).include(&configuration.secrets);
        }
        if self.is_like_cfn_test {
            self.cut_down_for_cfn_test(&mut request);
        }
        request
    }

    fn cut_down_for_cfn_test(&self, request: &mut Value) {
        let is_sent = |key: &str| {
            !UNKNOWN_TO_CFN_TEST.contains(&key) && (key != "nextToken" || self.next_token.is_some())
        };
        for pointer in ["", "/requestData"] {
            if let Some(Value::Object(entries)) = request.pointer_mut(pointer) {
                entries.retain(|key, _| is_sent(key));
            }
        }
        request["requestData"]["logicalResourceId"] = self.token.as_str().into();
    }

    fn request_data(&self, resource: &ResourceType, settings: &Settings, stack_id: &str) -> Value {
        let mut data = json!({
            "callerCredentials": settings.credentials,
            "logicalResourceId": self.logical_id,
            "previousResourceProperties": self.previous,
            "previousStackTags": null,
            "previousSystemTags": null,
            "providerCredentials": null,
            "providerLogGroupName": null,
            "resourceProperties": self.properties,
            "stackTags": self.stack_tags,
            "systemTags": self.system_tags(stack_id),
            "typeConfiguration": null,
        });

        if self.stringified {
            stringify(&mut data["resourceProperties"]);
            stringify(&mut data["previousResourceProperties"]);
        }
        if self.action == Action::Update {
            data["previousStackTags"] = json!(self.previous_stack_tags);
            data["previousSystemTags"] = self.system_tags(stack_id);
        }
        if resource.handler().has_log_sink() {
            data["providerCredentials"] = json!(Credentials::dummy(PROVIDER_KEY));
            data["providerLogGroupName"] = log_group_name(&resource.schema().type_name).into();
        }
        data
    }

    fn system_tags(&self, stack_id: &str) -> Value {
        // A stack's ARN ends in `stack/NAME/UUID`.
        let stack_name = stack_id.split('/').nth(1).unwrap_or(stack_id);
        json!({
            "aws:cloudformation:logical-id": self.logical_id,
            "aws:cloudformation:stack-id": stack_id,
            "aws:cloudformation:stack-name": stack_name,
        })
    }
}

impl ResourceType {
    /// The secrets that every request to this type carries: the credentials and the type configuration.
    pub fn secrets(&self, settings: &Settings) -> Secrets {
        // A LIST without properties carries what all requests do, and nothing else.
        let mut operation = Operation::new(Action::List, Value::Null);
        let request = operation.request(self, settings);
        let mut secrets = secrets_of(self.schema(), &request);
        secrets.include(operation.secrets());
        secrets
    }
}
