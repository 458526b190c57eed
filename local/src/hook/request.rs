//! Asks a hook about one target, and follows its callbacks to the end.

use std::fmt;
use std::time::Duration;

use cfn_schema::{CHANGE_SET, HookAction, Secrets, stringify};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::activation::operation_of;
use super::payload::{Delivery, Payload};
use super::{Answer, Call, Hook};
use crate::sink::{PROVIDER_KEY, log_group_name};
use crate::{Credentials, Fault, Settings, Status};

/// CloudFormation gives a call up after this.
const TIME_ALLOWED: Duration = Duration::from_secs(30);
/// AWS states no limit for a registered hook. This one only keeps a faulty hook from running for ever.
const MAX_CALLS: u32 = 1000;
const MAX_CALLS_OF_LAMBDA_HOOK: u32 = 3;

/// The ways in which senders differ.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub delivery: Delivery,
    /// Whether the target's numbers and booleans are strings.
    pub has_strings: bool,
    /// Whether the configuration's are.
    pub has_string_settings: bool,
    /// Whether the request has only what `cfn test` sends.
    pub is_like_cfn_test: bool,
}

/// One target for a hook to judge. It is sent as a stack sends it: properties as strings, and a template or a
/// change set through a presigned URL.
#[derive(Clone)]
pub struct Request {
    action: HookAction,
    target_name: String,
    model: Value,
    /// The stack's id, and the target's name in it.
    place: Option<(String, String)>,
    secrets: Secrets,
    pub(crate) style: Style,
}

impl Request {
    /// `target_name` is a resource type, `STACK` or `CHANGE_SET`. `model` is what the inputs of `cfn test` have
    /// for it: `resourceProperties` and `previousResourceProperties`, `template` and `previousTemplate`, or
    /// `template` and `changedResources`.
    pub fn new(action: HookAction, target_name: impl Into<String>, model: Value) -> Self {
        let target_name = target_name.into();
        let is_resource = operation_of(&target_name) == "RESOURCE";
        let style = Style {
            delivery: if is_resource { Delivery::Inline } else { Delivery::Served },
            has_strings: true,
            has_string_settings: false,
            is_like_cfn_test: false,
        };
        Self { action, target_name, model, place: None, secrets: Secrets::default(), style }
    }

    /// Sets the stack's id, and the resource's logical id or else the name of the stack or the change set.
    #[must_use]
    pub fn in_stack(mut self, stack_id: impl Into<String>, logical_id: impl Into<String>) -> Self {
        self.place = Some((stack_id.into(), logical_id.into()));
        self
    }

    /// Masks these too, in all that the hook says.
    #[must_use]
    pub fn masking(mut self, secrets: &Secrets) -> Self {
        self.secrets.include(secrets);
        self
    }

    /// Calls the hook until it answers SUCCESS or FAILED, whatever its filters say. `observe` sees each call.
    pub async fn run(
        &self,
        hook: &Hook,
        settings: &Settings,
        mut observe: impl FnMut(&Call),
    ) -> Result<Answer, Fault> {
        let mut request = self.envelope(hook, settings);
        let model = self.model_as_sent();
        let mut secrets = hook.secrets(settings);
        secrets.include(&self.secrets);

        let mut _payload = None;
        if self.style.delivery == Delivery::Inline {
            request["requestData"]["targetModel"] = model;
        } else {
            let started = Payload::start(&model, self.style.delivery).await;
            let payload =
                started.map_err(|error| Fault::Start(format!("its payload cannot be served: {error}")))?;
            request["requestData"]["targetModel"] = json!({});
            request["requestData"]["payload"] = payload.url.as_str().into();
            _payload = Some(payload);
        }

        let most_calls = if hook.is_lambda_hook() { MAX_CALLS_OF_LAMBDA_HOOK } else { MAX_CALLS };
        for number in 1..=most_calls {
            if !self.style.is_like_cfn_test {
                request["requestContext"]["invocation"] = number.into();
            }
            let cutoff = Instant::now() + TIME_ALLOWED;
            let invocation = hook.handler().invoke_until(request.to_string().into(), Some(cutoff)).await;
            let call = Call::new(hook, request.clone(), invocation, secrets.clone());
            observe(&call);

            let answer = call.outcome?;
            if answer.status() != Status::InProgress {
                return Ok(answer);
            }
            settings.pause(answer.callback_delay()).await;
            request["requestContext"]["callbackContext"] = answer.callback_context;
        }
        Err(Fault::TooManyCalls(most_calls))
    }

    /// A template stays as it is written. A change set has its properties as JSON within strings.
    fn model_as_sent(&self) -> Value {
        let mut model = self.model.clone();
        if !self.style.has_strings {
            return model;
        }
        if operation_of(&self.target_name) == "RESOURCE" {
            stringify(&mut model);
        }
        let changes = model.get_mut("changedResources").and_then(Value::as_array_mut);
        for change in changes.into_iter().flatten() {
            for key in ["beforeContext", "afterContext"] {
                let Some(context) = change.get_mut(key).filter(|context| !context.is_null()) else {
                    continue;
                };
                let parsed = context.as_str().map_or(Ok(context.clone()), serde_json::from_str);
                if let Ok(mut parsed) = parsed {
                    stringify(&mut parsed);
                    *context = parsed.to_string().into();
                }
            }
        }
        model
    }

    /// The first request, without its target.
    fn envelope(&self, hook: &Hook, settings: &Settings) -> Value {
        let token = uuid::Uuid::new_v4().to_string();
        let is_resource = operation_of(&self.target_name) == "RESOURCE";
        let (stack_id, logical_id) = match &self.place {
            Some(place) => place.clone(),
            None if self.style.is_like_cfn_test => (token.clone(), token.clone()),
            None => (settings.new_stack_id("local"), if is_resource { "Resource" } else { "local" }.into()),
        };
        let mut configuration = hook.configuration(settings).value;
        if self.style.has_string_settings {
            stringify(&mut configuration);
        }

        let type_name = hook.schema().type_name();
        let mut request = json!({
            "actionInvocationPoint": self.action.invocation_point(),
            "awsAccountId": settings.account_id,
            "clientRequestToken": token,
            "hookModel": configuration,
            "hookTypeName": type_name,
            "hookTypeVersion": "00000001",
            "requestContext": { "callbackContext": null },
            "requestData": {
                "targetLogicalId": logical_id,
                "targetName": self.target_name,
                "targetType": if self.style.is_like_cfn_test { "RESOURCE" } else { &self.target_name },
            },
            "stackId": stack_id,
        });
        if !self.style.is_like_cfn_test {
            request["changeSetId"] = json!((self.target_name == CHANGE_SET).then_some(logical_id));
        }

        if hook.is_lambda_hook() {
            let Settings { region, account_id, .. } = settings;
            let partition = cfn_schema::Partition::of(region).name;
            let function = format!("arn:{partition}:lambda:{region}:{account_id}:function:hook");
            request["hookModel"] = json!({ "LambdaFunction": function });
            return request;
        }
        let data = &mut request["requestData"];
        data["callerCredentials"] = json!(settings.credentials).to_string().into();
        if hook.handler().has_log_sink() && !self.style.is_like_cfn_test {
            data["providerCredentials"] = json!(Credentials::dummy(PROVIDER_KEY)).to_string().into();
            data["providerLogGroupName"] = log_group_name(type_name).into();
        }
        request
    }
}

/// Leaves out the target, which may hold secrets.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("action", &self.action)
            .field("target_name", &self.target_name)
            .finish_non_exhaustive()
    }
}
