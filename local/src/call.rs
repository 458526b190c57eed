//! One request and its answer, made fit to show.

use std::sync::Arc;
use std::time::Duration;

use cfn_schema::{MASK, Schema, Secrets};
use serde_json::Value;

use crate::{Event, Fault, Invocation};

// Each list has the places in CloudFormation's request, and then those in the older test payload.
const CREDENTIALS: [&str; 3] =
    ["/requestData/callerCredentials", "/requestData/providerCredentials", "/credentials"];
const CONFIGURATIONS: [&str; 3] =
    ["/requestData/typeConfiguration", "/typeConfiguration", "/request/typeConfiguration"];
const MODELS: [&str; 4] = [
    "/requestData/resourceProperties",
    "/requestData/previousResourceProperties",
    "/request/desiredResourceState",
    "/request/previousResourceState",
];
const SAID_OPENLY: [&str; 4] = ["/region", "/awsAccountId", "/request/region", "/request/awsAccountId"];

/// One call of an operation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// The request, with credentials, configuration, context and write-only values masked.
    pub request: Value,
    /// The answer, with secrets masked in its message. [`Event::masked`] masks the rest of it.
    pub outcome: Result<Event, Fault>,
    /// What the handler logged, likewise masked.
    pub log: String,
    /// How long the handler took.
    pub elapsed: Duration,
}

impl Call {
    /// `secrets` has those of earlier calls, which a handler may repeat, and gains those of this one.
    pub(crate) fn new(
        schema: &Schema,
        request: Value,
        invocation: Invocation,
        secrets: &mut Arc<Secrets>,
    ) -> Self {
        let Invocation { response, log, elapsed } = invocation;
        let outcome = response.and_then(|body| Event::parse(&body));

        let of_request = secrets_of(schema, &request);
        let known = Arc::make_mut(secrets);
        known.include(&of_request);
        let event = outcome.as_ref().ok();
        for model in event.into_iter().flat_map(|event| event.model().into_iter().chain(event.models())) {
            known.add_write_only(schema, model);
        }
        // The handler may have masked a secret of its request inside a longer one that only we know.
        if log.contains(MASK) || event.and_then(Event::message).is_some_and(|message| message.contains(MASK))
        {
            known.add_remainders(&of_request);
        }

        let outcome = match outcome {
            Ok(event) => Ok(event.knowing(secrets.clone())),
            Err(Fault::Function(body)) => Err(Fault::Function(secrets.mask(body))),
            Err(fault) => Err(fault),
        };
        Self { request: masked(request, schema, secrets), outcome, log: secrets.mask(log), elapsed }
    }
}

pub(crate) fn secrets_of(schema: &Schema, request: &Value) -> Secrets {
    let at = |pointers: &'static [&str]| pointers.iter().filter_map(|pointer| request.pointer(pointer));
    let mut secrets = Secrets::default();
    for open in at(&SAID_OPENLY).filter_map(Value::as_str) {
        secrets.leave_open(open);
    }
    for credentials in at(&CREDENTIALS) {
        secrets.add_all(credentials);
    }
    for configuration in at(&CONFIGURATIONS) {
        secrets.add_configuration(schema, configuration);
    }
    for model in at(&MODELS) {
        secrets.add_write_only(schema, model);
    }
    secrets
}

fn masked(mut request: Value, schema: &Schema, secrets: &Secrets) -> Value {
    for pointer in MODELS {
        if let Some(model) = request.pointer_mut(pointer) {
            *model = secrets.mask_model(schema, model);
        }
    }
    // Nothing says what a handler keeps in its context.
    for pointer in CREDENTIALS.into_iter().chain(CONFIGURATIONS).chain(["/callbackContext"]) {
        if let Some(value) = request.pointer_mut(pointer).filter(|value| !value.is_null()) {
            *value = MASK.into();
        }
    }
    request
}
