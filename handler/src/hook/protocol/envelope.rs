//! Reads a hook's request.
//!
//! AWS's sources spell several keys in more than one letter case, and send `null`, `""` or nothing for a value that
//! does not apply. As much is read as can be, so that even a faulty request's secrets are masked.

use cfn_schema::{CHANGE_SET, STACK, Schema, Secrets, scalar_text};
use serde_json::Value;

use crate::environment::Environment;
use crate::hook::Action;
use crate::hook::request::Subject;
use crate::runtime::malformed;
use crate::{Credentials, Error, Result};

/// The key that names the action.
pub(super) const POINT: &str = "actionInvocationPoint";
/// The one key of a Lambda hook's `hookModel`.
const LAMBDA_FUNCTION: &str = "LambdaFunction";

/// The value under a key in any letter case, or `null`.
pub(in crate::hook) fn entry<'v>(object: &'v Value, key: &str) -> &'v Value {
    let in_any_case = || object.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
    object.get(key).or_else(|| in_any_case().map(|(_, value)| value)).unwrap_or(&Value::Null)
}

/// Whether an object has this key in any letter case, even with `null` under it.
pub(in crate::hook) fn has_key(object: &Value, key: &str) -> bool {
    object.as_object().is_some_and(|entries| entries.keys().any(|name| name.eq_ignore_ascii_case(key)))
}

fn text(object: &Value, key: &str) -> Option<String> {
    scalar_text(entry(object, key)).filter(|text| !text.is_empty()).map(String::from)
}

/// What a request is about. It goes by `targetName`, since the sources disagree on `targetType`.
///
/// If the request [lacks its action](Envelope::lacks_action), this has CREATE until the target has been read.
pub(super) fn subject(request: &Value) -> Result<Subject> {
    let data = entry(request, "requestData");
    let target_name = text(data, "targetName").ok_or_else(|| lacks("targetName"))?;
    let point = text(request, POINT).unwrap_or(Action::Create.invocation_point().into());
    let Some(action) = Action::ALL.into_iter().find(|action| action.invocation_point() == point) else {
        let known = Action::ALL.map(Action::invocation_point).join(", ");
        return Err(malformed(format!("its `{POINT}` is none of {known}")));
    };
    let logical_id = text(data, "targetLogicalId").unwrap_or_else(|| "The target".into());
    Ok(Subject { target_name, logical_id, action, line: None })
}

/// The action that the form of a target stands for. AWS's guide shows requests of a Lambda hook that name none.
pub(super) fn action_by_form(target_name: &str, model: &Value) -> Result<Action> {
    let has = |keys: [&str; 2]| keys.map(|key| !is_empty(entry(model, key)));
    let sides = match target_name {
        CHANGE_SET => return Ok(Action::Create),
        STACK => has(["template", "previousTemplate"]),
        _ => has(["resourceProperties", "previousResourceProperties"]),
    };
    match sides {
        [true, false] => Ok(Action::Create),
        [true, true] => Ok(Action::Update),
        [false, true] => Ok(Action::Delete),
        [false, false] => Err(lacks(POINT)),
    }
}

/// Whether a target, or a part of it, holds nothing, however that is spelled.
pub(super) fn is_empty(model: &Value) -> bool {
    match model {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Object(entries) => entries.values().all(is_empty),
        _ => false,
    }
}

pub(super) fn lacks(key: &str) -> Error {
    malformed(format!("it has no `{key}`, which a hook needs"))
}

/// All of a request but its subject.
pub(super) struct Envelope {
    pub token: String,
    pub lacks_action: bool,
    pub account_id: Option<String>,
    pub stack_id: Option<String>,
    pub change_set_id: Option<String>,
    pub attempt: u32,
    pub callback_context: Value,
    pub target_model: Value,
    pub payload_url: Option<String>,
    pub log_group: Option<String>,
    pub provider_credentials: Option<Credentials>,
    /// Whether the caller's credentials were sent, but not as JSON.
    pub has_sealed_credentials: bool,
    /// Only for a Lambda hook, which finds its credentials and its configuration there.
    pub environment: Option<Environment>,
    caller_credentials: Option<Credentials>,
    hook_model: Value,
}

impl Envelope {
    pub fn read(mut request: Value, schema: &Schema) -> Self {
        let data = entry(&request, "requestData");
        let context = entry(&request, "requestContext");
        let caller = in_the_clear(entry(data, "callerCredentials"));
        let provider = in_the_clear(entry(data, "providerCredentials"));
        let mut envelope = Self {
            token: text(&request, "clientRequestToken").unwrap_or_default(),
            lacks_action: text(&request, POINT).is_none(),
            account_id: text(&request, "awsAccountId"),
            stack_id: text(&request, "stackId"),
            change_set_id: text(&request, "changeSetId"),
            attempt: text(context, "invocation").and_then(|number| number.parse().ok()).unwrap_or(1),
            callback_context: entry(context, "callbackContext").clone(),
            target_model: Value::Null,
            payload_url: text(data, "payload"),
            log_group: text(data, "providerLogGroupName"),
            provider_credentials: provider.as_ref().and_then(credentials),
            has_sealed_credentials: caller.is_none(),
            environment: None,
            caller_credentials: caller.as_ref().and_then(credentials),
            hook_model: entry(&request, "hookModel").clone(),
        };
        if envelope.is_lambda_hook(text(&request, "hookTypeName").as_deref(), schema) {
            envelope.environment = Some(Environment::read());
        }
        envelope.target_model =
            request.pointer_mut("/requestData/targetModel").map(Value::take).unwrap_or_default();
        envelope
    }

    /// A registered hook must never act as the function that hosts it, so any sign of a registration counts.
    fn is_lambda_hook(&self, hook_name: Option<&str>, schema: &Schema) -> bool {
        let has_credentials = self.has_sealed_credentials
            || self.caller_credentials.is_some()
            || self.provider_credentials.is_some();
        let declares_the_key =
            schema.configuration.is_some_and(|shape| schema[shape].field(LAMBDA_FUNCTION).is_some());
        let is_own_setting = declares_the_key && hook_name == Some(&schema.type_name);
        self.hook_model[LAMBDA_FUNCTION].is_string() && !has_credentials && !is_own_setting
    }

    /// Those for the functions' own calls.
    pub fn credentials(&self) -> Option<Credentials> {
        self.environment
            .as_ref()
            .map_or(&self.caller_credentials, |environment| &environment.credentials)
            .clone()
    }

    /// The configuration as it was given.
    pub fn configuration(&self, schema: &Schema) -> Result<Value> {
        match &self.environment {
            Some(environment) => environment.type_configuration(schema),
            None if self.hook_model == "" => Ok(Value::Null),
            None => Ok(self.hook_model.clone()),
        }
    }

    /// The credentials, the configuration and the payload's URL. The target's own come once it has been read.
    pub fn secrets(&self, schema: &Schema) -> Secrets {
        let mut secrets = Secrets::default();
        // A configuration often repeats the region or the account, and masking those would garble every ARN.
        for public in std::env::var("AWS_REGION").iter().chain(&self.account_id) {
            secrets.leave_open(public);
        }
        for credentials in self.caller_credentials.iter().chain(&self.provider_credentials) {
            credentials.add_to(&mut secrets);
        }
        if let Some(url) = &self.payload_url {
            secrets.add(url);
        }
        match &self.environment {
            Some(environment) => environment.add_secrets(schema, &mut secrets),
            None => secrets.add_configuration(schema, &self.hook_model),
        }
        secrets
    }
}

/// Credentials come as JSON within a string. `None` for any other text, which is how encrypted ones come.
fn in_the_clear(sent: &Value) -> Option<Value> {
    match sent.as_str() {
        Some("") => Some(Value::Null),
        Some(text) => serde_json::from_str(text).ok(),
        None => Some(sent.clone()),
    }
}

fn credentials(object: &Value) -> Option<Credentials> {
    let part = |key| entry(object, key).as_str().unwrap_or_default();
    Credentials::new(part("accessKeyId"), part("secretAccessKey"), part("sessionToken"))
}
