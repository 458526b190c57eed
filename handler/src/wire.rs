//! The request and the progress event as they travel. `docs/schemas/` is derived from these types.

use std::collections::BTreeMap;

use cfn_schema::{Schema, Secrets, scalar_text};
use serde::Serialize;
use serde_json::Value;

use crate::{Credentials, Error, ErrorCode, Result, Tags};

/// What a request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "UPPERCASE"))]
pub(crate) enum Action {
    Create,
    Read,
    Update,
    Delete,
    List,
}

impl Action {
    const ALL: [Self; 5] = [Self::Create, Self::Read, Self::Update, Self::Delete, Self::List];

    pub fn name(self) -> &'static str {
        ["CREATE", "READ", "UPDATE", "DELETE", "LIST"][self as usize]
    }
}

impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// A request from CloudFormation. Any optional key may be missing or null, and unknown keys are ignored.
#[derive(Default)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "camelCase"))]
pub(crate) struct Request {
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
pub(crate) struct RequestData {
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

/// Moves values out of an object, which serde would copy. Errors name the key and never the value.
struct Fields<'f> {
    object: Value,
    fault: &'f mut Option<String>,
}

impl Fields<'_> {
    fn take(&mut self, key: &str) -> Value {
        self.object.get_mut(key).map(Value::take).unwrap_or_default()
    }

    fn read<T>(&mut self, key: &str, expected: &str, convert: impl FnOnce(Value) -> Option<T>) -> Option<T> {
        let value = Some(self.take(key)).filter(|value| !value.is_null())?;
        convert(value).or_else(|| {
            self.fault.get_or_insert_with(|| format!("`{key}` is not {expected}"));
            None
        })
    }

    fn text(&mut self, key: &str) -> Option<String> {
        self.read(key, "a string", |value| scalar_text(&value).map(String::from))
    }

    /// A hint that cannot be read is no reason to fail.
    fn hint<T: std::str::FromStr>(&mut self, key: &str) -> Option<T> {
        scalar_text(&self.take(key))?.parse().ok()
    }

    fn tags(&mut self, key: &str) -> Option<Tags> {
        self.read(key, "a map of strings", |value| {
            let entry = |(key, value): (&String, &Value)| match value {
                Value::Null => Some((key.clone(), String::new())),
                _ => Some((key.clone(), scalar_text(value)?.into())),
            };
            value.as_object()?.iter().map(entry).collect::<Option<BTreeMap<_, _>>>()
        })
    }

    fn credentials(&mut self, key: &str) -> Option<Credentials> {
        self.read(key, "an object of credentials", |value| {
            value.is_object().then(|| Credentials::from_json(&value))
        })?
    }

    fn nested(&mut self, key: &str) -> Fields<'_> {
        let object =
            self.read(key, "an object", |value| value.is_object().then_some(value)).unwrap_or_default();
        Fields { object, fault: self.fault }
    }
}

impl Request {
    /// Reads as much as it can, so that even a faulty request's failure reaches the log group.
    pub fn read(json: Value) -> (Self, Result<Action>) {
        let mut fault = (!json.is_object()).then(|| "it is not a JSON object".to_owned());
        let is_legacy = json.get("request").is_some() && json.get("requestData").is_none();
        let mut top = Fields { object: json, fault: &mut fault };
        let mut request = if is_legacy { Self::legacy(&mut top) } else { Self::current(&mut top) };
        request.callback_context = top.take("callbackContext");
        let name = top.text("action");
        request.action = Action::ALL.into_iter().find(|action| Some(action.name()) == name.as_deref());
        let action = match (fault, request.action, name) {
            (Some(fault), ..) => Err(fault),
            (None, Some(action), _) => Ok(action),
            (None, None, None) => Err("it has no `action`".into()),
            (None, None, Some(name)) => Err(format!(
                "the action {:.40} is not CREATE, READ, UPDATE, DELETE or LIST",
                format!("{name:?}")
            )),
        };
        (request, action.map_err(malformed))
    }

    fn current(top: &mut Fields) -> Self {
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
        Self { bearer_token: top.text("bearerToken"), request_data, ..Self::common(top) }
    }

    /// The payload of the `TestEntrypoint` that other plugins' templates have.
    fn legacy(top: &mut Fields) -> Self {
        let (caller_credentials, region, configuration) =
            (top.credentials("credentials"), top.text("region"), top.take("typeConfiguration"));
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
        let common = Self::common(&mut inner);
        Self {
            bearer_token: inner.text("clientRequestToken"),
            region: common.region.or(region),
            request_data,
            ..common
        }
    }

    fn common(fields: &mut Fields) -> Self {
        Self {
            aws_account_id: fields.text("awsAccountId"),
            max_results: fields.hint("maxResults"),
            next_token: fields.text("nextToken"),
            region: fields.text("region"),
            rollback: fields.hint("rollback"),
            snapshot_requested: fields.hint("snapshotRequested"),
            stack_id: fields.text("stackId"),
            ..Self::default()
        }
    }

    pub fn secrets(&self, schema: &Schema) -> Secrets {
        let data = &self.request_data;
        let mut secrets = Secrets::default();
        for open in self.region.iter().chain(&self.aws_account_id) {
            secrets.leave_open(open);
        }
        for credentials in data.caller_credentials.iter().chain(&data.provider_credentials) {
            let parts = [credentials.access_key_id(), credentials.secret_access_key()];
            parts.into_iter().chain(credentials.session_token()).for_each(|part| secrets.add(part));
        }
        secrets.add_configuration(schema, &data.type_configuration);
        secrets.add_write_only(schema, &data.resource_properties);
        secrets.add_write_only(schema, &data.previous_resource_properties);
        secrets
    }

    /// The request's region, or else the function's.
    pub fn region(&self) -> String {
        self.region.clone().or_else(|| std::env::var("AWS_REGION").ok()).unwrap_or_else(|| "us-east-1".into())
    }
}

pub(crate) fn malformed(reason: String) -> Error {
    Error::invalid_request(format!("The request is not one of CloudFormation's: {reason}"))
}

/// Where an operation stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Status {
    Success,
    Failed,
    InProgress,
}

/// A handler's answer. A key that does not apply is left out, never null.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "ProgressEvent"))]
#[cfg_attr(test, schemars(transform = tests::rules_by_status))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Response {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "ErrorCode"))]
    pub error_code: Option<ErrorCode>,
    /// Shown in the stack's events.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub message: Option<String>,
    /// With IN_PROGRESS, the next call's properties. Otherwise the resource, without write-only values.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "serde_json::Map<String, Value>"))]
    pub resource_model: Option<Value>,
    /// One page of LIST.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Vec<serde_json::Map<String, Value>>"))]
    pub resource_models: Option<Vec<Value>>,
    /// Asks for the next page of LIST. Left out on the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "String", length(min = 1)))]
    pub next_token: Option<String>,
    /// Comes back with the next call.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "serde_json::Map<String, Value>"))]
    pub callback_context: Option<Value>,
    /// The least time until the next call.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "u64"))]
    pub callback_delay_seconds: Option<u64>,
}

impl Response {
    pub fn new(status: Status) -> Self {
        let (
            error_code,
            message,
            resource_model,
            resource_models,
            next_token,
            callback_context,
            callback_delay_seconds,
        ) = Default::default();
        Self {
            status,
            error_code,
            message,
            resource_model,
            resource_models,
            next_token,
            callback_context,
            callback_delay_seconds,
        }
    }
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;
    use serde_json::json;

    use super::*;

    pub fn rules_by_status(schema: &mut schemars::Schema) {
        let rule = |status: &str, required: &[&str], properties: Value| json!({ "if": { "properties": { "status": { "const": status } } }, "then": { "required": required, "properties": properties } });
        let no_delay = json!({ "const": 0 });
        let rules = json!([
            rule("SUCCESS", &[], json!({ "errorCode": false, "callbackDelaySeconds": no_delay })),
            rule(
                "FAILED",
                &["errorCode", "message"],
                json!({ "message": { "minLength": 1 }, "callbackDelaySeconds": no_delay })
            ),
            rule(
                "IN_PROGRESS",
                &["resourceModel"],
                json!({ "errorCode": false, "nextToken": false, "resourceModels": false })
            ),
        ]);
        schema.insert("allOf".into(), rules);
    }

    #[test]
    fn the_published_schemas_are_current() {
        let settings = SchemaSettings::draft07;
        let request = settings().into_generator().into_root_schema_for::<Request>();
        let event = settings().for_serialize().into_generator().into_root_schema_for::<Response>();
        let files = [("docs/schemas/request.json", &request), ("docs/schemas/progress-event.json", &event)];
        for (file, schema) in files {
            let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
            let derived = serde_json::to_string_pretty(schema).unwrap() + "\n";
            if std::env::var_os("OVERWRITE").is_some() {
                std::fs::write(&path, &derived).unwrap();
            }
            assert_eq!(
                std::fs::read_to_string(&path).unwrap(),
                derived,
                "{file} is stale: run with OVERWRITE=1"
            );
        }
    }
}
