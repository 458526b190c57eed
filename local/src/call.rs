//! One request and its answer, made fit to show.
//!
//! A call finds the secrets in its request and in the returned models, and masks them, together with those
//! of earlier calls, in the request, the log and the answer's message.

use std::sync::Arc;
use std::time::Duration;

use cfn_schema::{MASK, Schema, Secrets};
use serde_json::Value;

use crate::{Event, Fault, Invocation};

// Where a request holds what. Each list has the places in CloudFormation's envelope, and then those in the
// older `TestEntrypoint` payload.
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
/// Values that are never masked, even if a secret has the same text.
const PUBLIC_VALUES: [&str; 4] = ["/region", "/awsAccountId", "/request/region", "/request/awsAccountId"];

/// One call of an operation.
///
/// ```
/// use cfn_local::Call;
///
/// fn print(call: &Call) {
///     print!("{}", call.log);
///     match &call.outcome {
///         Ok(event) => println!("{event}, after {:?}", call.elapsed),
///         Err(fault) => println!("no answer: {fault}"),
///     }
/// }
/// ```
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
    /// `secrets` holds those of earlier calls, since a handler may repeat them. It gains those of this call.
    pub(crate) fn new(
        schema: &Schema,
        request: Value,
        invocation: Invocation,
        secrets: &mut Arc<Secrets>,
    ) -> Self {
        let Invocation { response, log, elapsed } = invocation;
        let outcome = response.and_then(|body| Event::parse(&body));

        learn_secrets(Arc::make_mut(secrets), schema, &request, outcome.as_ref().ok(), &log);

        let outcome = match outcome {
            Ok(event) => Ok(event.with_secrets(secrets.clone())),
            Err(Fault::Function(body)) => Err(Fault::Function(secrets.mask(body))),
            Err(fault) => Err(fault),
        };
        Self { request: masked_request(request, schema, secrets), outcome, log: secrets.mask(log), elapsed }
    }
}

/// Adds the secrets of one call to `known`.
fn learn_secrets(known: &mut Secrets, schema: &Schema, request: &Value, event: Option<&Event>, log: &str) {
    let of_request = secrets_of(schema, request);
    known.include(&of_request);
    if let Some(event) = event {
        for model in event.all_models() {
            known.add_write_only(schema, model);
        }
    }

    // The handler masks only the secrets of its request. If one of them is part of a longer secret that only
    // we know, the rest of the longer one is still in the text, and must be looked for by itself.
    let message = event.and_then(Event::message).unwrap_or_default();
    if log.contains(MASK) || message.contains(MASK) {
        known.add_remainders(&of_request);
    }
}

/// The credentials, the type configuration and the write-only values in a request.
pub(crate) fn secrets_of(schema: &Schema, request: &Value) -> Secrets {
    let values_at =
        |pointers: &'static [&str]| pointers.iter().filter_map(|pointer| request.pointer(pointer));

    let mut secrets = Secrets::default();
    for public in values_at(&PUBLIC_VALUES).filter_map(Value::as_str) {
        secrets.leave_open(public);
    }
    for credentials in values_at(&CREDENTIALS) {
        secrets.add_all(credentials);
    }
    for configuration in values_at(&CONFIGURATIONS) {
        secrets.add_configuration(schema, configuration);
    }
    for model in values_at(&MODELS) {
        secrets.add_write_only(schema, model);
    }
    secrets
}

fn masked_request(mut request: Value, schema: &Schema, secrets: &Secrets) -> Value {
    for pointer in MODELS {
        if let Some(model) = request.pointer_mut(pointer) {
            *model = secrets.mask_model(schema, model);
        }
    }

    // These are hidden whole. So is the context, since no schema says which parts of it are secret.
    for pointer in CREDENTIALS.into_iter().chain(CONFIGURATIONS).chain(["/callbackContext"]) {
        if let Some(value) = request.pointer_mut(pointer)
            && !value.is_null()
        {
            *value = MASK.into();
        }
    }
    request
}
