//! One request to a hook and its answer, made fit to show.

use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use cfn_schema::{MASK, Secrets};
use serde_json::Value;

use super::{Answer, Hook};
use crate::{Fault, Invocation, invoke_api};

const CREDENTIALS: [&str; 2] = ["/requestData/callerCredentials", "/requestData/providerCredentials"];
const PROPERTIES: [&str; 2] =
    ["/requestData/targetModel/resourceProperties", "/requestData/targetModel/previousResourceProperties"];
/// These are hidden whole.
const HIDDEN: [&str; 3] = ["/hookModel", "/requestContext/callbackContext", "/requestData/payload"];

/// One call of a hook.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// The request, with credentials, configuration, context and write-only values masked.
    pub request: Value,
    /// The answer, likewise masked.
    pub outcome: Result<Answer, Fault>,
    /// What the hook logged, likewise masked.
    pub log: String,
    /// How long it took.
    pub elapsed: Duration,
}

impl Call {
    /// `secrets` are masked besides those that the request shows.
    pub(super) fn new(hook: &Hook, mut request: Value, invocation: Invocation, mut secrets: Secrets) -> Self {
        add_secrets_of(hook, &request, &mut secrets);
        if let Some(model) = request.pointer_mut("/requestData/targetModel") {
            *model = secrets.mask_value(model);
        }
        for pointer in CREDENTIALS.into_iter().chain(HIDDEN) {
            if let Some(value) = request.pointer_mut(pointer).filter(|value| !value.is_null()) {
                *value = MASK.into();
            }
        }

        let Invocation { response, log, elapsed } = invocation;
        let outcome = match response {
            Ok(body) => Answer::parse(&body, &secrets),
            Err(Fault::Function(body)) => Err(Fault::Function(secrets.mask(body))),
            Err(fault) => Err(fault),
        };
        Self { request, outcome, log: secrets.mask(log), elapsed }
    }
}

fn add_secrets_of(hook: &Hook, request: &Value, secrets: &mut Secrets) {
    let at = |pointer| request.pointer(pointer).unwrap_or(&Value::Null);
    if let Some(account) = request["awsAccountId"].as_str() {
        secrets.leave_open(account);
    }
    for credentials in CREDENTIALS.map(at) {
        // They are JSON within a string.
        let parsed = credentials.as_str().and_then(|text| serde_json::from_str(text).ok());
        secrets.add_all(parsed.as_ref().unwrap_or(credentials));
    }
    secrets.add_configuration(hook.schema().provider().schema(), &request["hookModel"]);
    if let Some(schema) = at("/requestData/targetName").as_str().and_then(|name| hook.schema_of_target(name))
    {
        for properties in PROPERTIES.map(at) {
            secrets.add_write_only(schema, properties);
        }
    }
}

/// Like [`serve_resource_type`](crate::serve_resource_type), for a hook.
pub async fn serve(
    listener: TcpListener,
    hook: Hook,
    observe: impl Fn(&Call) + Send + Sync + 'static,
) -> std::io::Result<Infallible> {
    let shared = Arc::new((hook, observe));
    let invoke = move |payload: Bytes| {
        let shared = shared.clone();
        async move {
            let (hook, observe) = &*shared;
            let request = serde_json::from_slice(&payload).unwrap_or_default();
            let invocation = hook.handler().invoke(payload.into()).await;
            let response = invocation.response.clone();
            observe(&Call::new(hook, request, invocation, Secrets::default()));
            response
        }
    };
    invoke_api::serve(listener, invoke).await
}
