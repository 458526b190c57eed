//! Reads a custom resource's request, which comes directly or as the text of an SNS message.
//!
//! It reads as much as it can, since even a faulty request must be answered.

use std::time::Duration;

use cfn_schema::{Schema, Secrets, scalar_text};
use serde_json::{Value, json};

use crate::Error;
use crate::runtime::{self, Payload, malformed};

/// What CloudFormation waits if the template says nothing, and the most that it may say.
const LONGEST_SERVICE_TIMEOUT: u64 = 3600;

/// Properties that are addressed to CloudFormation, and that it passes on all the same.
const SERVICE_PROPERTIES: [&str; 2] = ["ServiceToken", "ServiceTimeout"];

/// The `RequestType`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Create,
    Update,
    Delete,
}

/// One request from CloudFormation.
#[derive(Clone)]
pub(super) struct Request {
    /// `None` if the request is faulty.
    pub kind: Option<Kind>,
    pub ids: Ids,
    /// A secret, since whoever has it can answer.
    pub response_url: String,
    /// Empty for Create.
    pub physical_id: String,
    /// An object with the resource's own properties, as they were sent but for any upgrade.
    pub properties: Value,
    /// The same before an Update. `None` if they cannot be read.
    pub old_properties: Option<Value>,
    pub service_timeout: Duration,
    /// The whole request, to be handed to another invocation.
    pub json: Value,
}

/// What tells one request from every other. The answer repeats it.
#[derive(Clone)]
pub(super) struct Ids {
    pub stack: String,
    pub request: String,
    pub logical_resource: String,
}

/// The message, if the payload is an SNS notification.
pub(in crate::resource) fn sns_message(payload: &Payload) -> Option<Payload> {
    // SNS gives Lambda one message at a time, though in a list.
    let message = payload.as_ref().ok()?["Records"][0]["Sns"]["Message"].as_str()?;
    Some(runtime::parse(message.as_bytes()))
}

impl Request {
    /// What could be read of a request, and the fault that keeps it from being served.
    pub fn read(payload: Payload, schema: &Schema) -> (Self, Option<Error>) {
        let (json, unreadable) = match payload {
            Ok(json) => (json, None),
            Err(unreadable) => (unreadable.remains, Some(unreadable.error)),
        };
        let text = |key: &str| json[key].as_str().unwrap_or_default().to_owned();
        let kind = match json["RequestType"].as_str() {
            Some("Create") => Some(Kind::Create),
            Some("Update") => Some(Kind::Update),
            Some("Delete") => Some(Kind::Delete),
            _ => None,
        };
        let properties = own_properties(&json["ResourceProperties"], schema);
        let has_properties = properties.is_some();
        let request = Self {
            kind,
            ids: Ids {
                stack: text("StackId"),
                request: text("RequestId"),
                logical_resource: text("LogicalResourceId"),
            },
            response_url: text("ResponseURL"),
            physical_id: text("PhysicalResourceId"),
            properties: properties.unwrap_or(json!({})),
            old_properties: own_properties(&json["OldResourceProperties"], schema),
            service_timeout: service_timeout(&json["ResourceProperties"]["ServiceTimeout"]),
            json,
        };
        let fault = request.fault(has_properties, unreadable);
        (request, fault)
    }

    fn fault(&self, has_properties: bool, unreadable: Option<Error>) -> Option<Error> {
        let Some(kind) = self.kind else {
            return Some(malformed("its `RequestType` is not Create, Update or Delete".into()));
        };
        if kind != Kind::Create && self.physical_id.is_empty() {
            return Some(malformed("it has no `PhysicalResourceId`".into()));
        }
        // A rollback sends refused properties back with Delete, which needs only the physical id.
        if has_properties || kind == Kind::Delete {
            return None;
        }
        if self.json["ResourceProperties"].is_null() {
            return unreadable;
        }
        Some(malformed("its `ResourceProperties` are not an object".into()))
    }

    /// The subject of messages about the whole request.
    pub fn name(&self) -> &'static str {
        match self.kind {
            Some(Kind::Create) => "Create",
            Some(Kind::Update) => "Update",
            Some(Kind::Delete) => "Delete",
            None => "The request",
        }
    }

    /// The stack's region.
    pub fn region(&self) -> Option<&str> {
        self.part_of_stack_id(3)
    }

    /// The stack's account.
    pub fn account_id(&self) -> Option<&str> {
        self.part_of_stack_id(4)
    }

    /// The id has the form `arn:PARTITION:cloudformation:REGION:ACCOUNT:stack/NAME/UUID`.
    fn part_of_stack_id(&self, index: usize) -> Option<&str> {
        self.ids.stack.split(':').nth(index).filter(|part| !part.is_empty())
    }

    /// A configuration often repeats the region or the account, and masking those would garble every ARN.
    pub fn leave_public_parts_open(&self, secrets: &mut Secrets) {
        for public in self.region().into_iter().chain(self.account_id()) {
            secrets.leave_open(public);
        }
    }

    /// Has the response URL and the write-only values masked.
    pub fn add_secrets(&self, schema: &Schema, secrets: &mut Secrets) {
        self.leave_public_parts_open(secrets);
        // CDK's framework puts three dots in place of the URL, and those are no secret.
        if self.response_url.contains("://") {
            secrets.add(&self.response_url);
        }
        if let Some((_, signature)) = self.response_url.split_once('?') {
            secrets.add(signature);
        }
        secrets.add_write_only(schema, &self.properties);
        if let Some(old) = &self.old_properties {
            secrets.add_write_only(schema, old);
        }
    }
}

/// The properties without CloudFormation's own, except for one that the schema declares too.
fn own_properties(sent: &Value, schema: &Schema) -> Option<Value> {
    let mut properties = sent.as_object()?.clone();
    let fields = schema[schema.model].fields();
    for name in SERVICE_PROPERTIES {
        if !fields.iter().any(|field| field.name == name) {
            properties.remove(name);
        }
    }
    Some(properties.into())
}

fn service_timeout(property: &Value) -> Duration {
    let seconds = scalar_text(property).and_then(|text| text.parse().ok());
    let seconds = seconds.filter(|seconds| (1..=LONGEST_SERVICE_TIMEOUT).contains(seconds));
    Duration::from_secs(seconds.unwrap_or(LONGEST_SERVICE_TIMEOUT))
}
