//! A Create, Update or Delete of a custom resource, and the envelope in which CloudFormation sends it.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use cfn_schema::{Secrets, scalar_text, stringify};
use serde_json::{Value, json};

use super::NoAnswer;
use crate::Settings;
use crate::host::FUNCTION_ARN;

/// The values that `ServiceTimeout` may have. The highest is the default.
const TIMEOUT_SECONDS: RangeInclusive<u64> = 1..=3600;

/// One request to the function behind a custom resource.
///
/// As in a stack, numbers and booleans are sent as strings, and the properties include `ServiceToken`. One is
/// added if they have none. `ServiceTimeout` among them limits the wait for the answer.
#[derive(Clone)]
pub struct Request {
    request_type: &'static str,
    resource_type: String,
    physical_id: Option<String>,
    properties: Value,
    old_properties: Option<Value>,
    /// Made up when the request is sent, if the caller has named no stack.
    stack_id: Option<String>,
    logical_id: String,
    request_id: String,
    pub(super) secrets: Secrets,
}

impl Request {
    /// A Create, in a made-up stack. `resource_type` is a name such as `Custom::Shelf`.
    pub fn create(resource_type: &str, properties: Value) -> Self {
        Self {
            request_type: "Create",
            resource_type: resource_type.into(),
            physical_id: None,
            properties: as_sent(properties),
            old_properties: None,
            stack_id: None,
            logical_id: "Resource".into(),
            request_id: uuid::Uuid::new_v4().to_string(),
            secrets: Secrets::default(),
        }
    }

    /// An Update from the `old` properties to the `new` ones.
    pub fn update(resource_type: &str, physical_id: &str, old: Value, new: Value) -> Self {
        Self {
            request_type: "Update",
            physical_id: Some(physical_id.into()),
            old_properties: Some(as_sent(old)),
            ..Self::create(resource_type, new)
        }
    }

    /// A Delete, which carries the properties that the resource was last given.
    pub fn delete(resource_type: &str, physical_id: &str, properties: Value) -> Self {
        Self {
            request_type: "Delete",
            physical_id: Some(physical_id.into()),
            ..Self::create(resource_type, properties)
        }
    }

    /// Names the stack, by its ARN, and the resource in it.
    #[must_use]
    pub fn in_stack(mut self, stack_id: impl Into<String>, logical_id: impl Into<String>) -> Self {
        self.stack_id = Some(stack_id.into());
        self.logical_id = logical_id.into();
        self
    }

    /// Sets `RequestId`, in order to repeat an earlier request.
    #[must_use]
    pub fn request_id(mut self, id: impl Into<String>) -> Self {
        self.request_id = id.into();
        self
    }

    /// Masks these secrets too, in one pass with those of the request.
    #[must_use]
    pub fn masking(mut self, secrets: &Secrets) -> Self {
        self.secrets.include(secrets);
        self
    }

    /// What the function is sent, but for `ResponseURL`.
    pub(super) fn envelope(&self, settings: &Settings) -> Value {
        let mut envelope = json!({
            "LogicalResourceId": self.logical_id,
            "RequestId": self.request_id,
            "RequestType": self.request_type,
            "ResourceProperties": self.properties,
            "ResourceType": self.resource_type,
            "ServiceToken": self.properties["ServiceToken"],
            "StackId": self.stack_id.clone().unwrap_or_else(|| settings.new_stack_id("local")),
        });
        if let Some(physical_id) = &self.physical_id {
            envelope["PhysicalResourceId"] = physical_id.as_str().into();
        }
        if let Some(old_properties) = &self.old_properties {
            envelope["OldResourceProperties"] = old_properties.clone();
        }
        envelope
    }

    /// How long CloudFormation waits for the answer.
    pub(super) fn service_timeout(&self) -> Result<Duration, NoAnswer> {
        let seconds = match &self.properties["ServiceTimeout"] {
            Value::Null => Some(*TIMEOUT_SECONDS.end()),
            given => scalar_text(given).and_then(|text| text.parse().ok()),
        };
        match seconds {
            Some(seconds) if TIMEOUT_SECONDS.contains(&seconds) => Ok(Duration::from_secs(seconds)),
            _ => Err(NoAnswer::NotSent("ServiceTimeout must be a whole number from 1 to 3600".into())),
        }
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("request_type", &self.request_type)
            .field("logical_id", &self.logical_id)
            .finish_non_exhaustive()
    }
}

fn as_sent(mut properties: Value) -> Value {
    if properties.is_null() {
        properties = json!({});
    }
    if let Some(entries) = properties.as_object_mut() {
        entries.entry("ServiceToken").or_insert(FUNCTION_ARN.into());
    }
    stringify(&mut properties);
    properties
}

/// A physical id such as CloudFormation makes up when it deletes a resource whose Create has not answered.
///
/// ```
/// let stack_id = cfn_local::Settings::default().new_stack_id("shop");
/// assert!(cfn_local::custom::invented_id(&stack_id, "Books").starts_with("shop-Books-"));
/// ```
pub fn invented_id(stack_id: &str, logical_id: &str) -> String {
    // A stack's ARN ends in `stack/NAME/UUID`.
    let stack_name = stack_id.split('/').nth(1).unwrap_or(stack_id);
    let suffix: String = (0..12).map(|_| fastrand::alphanumeric().to_ascii_uppercase()).collect();
    format!("{stack_name}-{logical_id}-{suffix}")
}
