//! One CREATE, READ, UPDATE, DELETE or LIST, driven from its first call to its last.
//!
//! After IN_PROGRESS the next call carries the model and the context that the handler returned, as in
//! CloudFormation. Every operation ends: at the latest when the handler's `timeoutInMinutes` would have passed.

mod request;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use cfn_schema::{OnViolation, Schema, Secrets};
use serde_json::Value;

use crate::{Action, Call, Event, Fault, ResourceType, Settings, Status};

/// The least that a callback counts towards `timeoutInMinutes`, so that a handler which asks for no delay
/// reaches that limit too.
const SHORTEST_CALLBACK: Duration = Duration::from_secs(1);

/// An operation on one resource, from its first call to its last.
///
/// ```
/// use cfn_local::{Action, Fault, Operation, ResourceType, Settings, Status};
/// use serde_json::json;
///
/// async fn creates(shelf: &ResourceType) -> Result<bool, Fault> {
///     let create = Operation::new(Action::Create, json!({ "Name": "books", "Capacity": 8 }));
///     let last_event = create.run(shelf, &Settings::default(), |call| print!("{}", call.log)).await?;
///     Ok(last_event.status() == Status::Success)
/// }
/// ```
#[derive(Clone)]
pub struct Operation {
    action: Action,
    /// The model of the next call: the caller's at first, and then what IN_PROGRESS last returned.
    properties: Value,
    previous: Option<Value>,
    /// The idempotency token, which is the same in every call.
    token: String,
    /// Made up for the first call if the caller has named no stack.
    stack_id: Option<String>,
    logical_id: String,
    stack_tags: BTreeMap<String, String>,
    previous_stack_tags: BTreeMap<String, String>,
    next_token: Option<String>,
    callback_context: Option<Value>,
    rollback: bool,
    /// Whether numbers and booleans are sent as strings, as they are in a stack.
    stringified: bool,
    /// Whether the request is cut down to what `cfn test` sends.
    is_like_cfn_test: bool,
    /// The time that the service would have counted so far, however short we made the waits.
    spent: Duration,
    /// The secrets that the caller named, and those of the calls so far.
    secrets: Arc<Secrets>,
}

impl Operation {
    /// An operation with a new token, in a made-up stack.
    pub fn new(action: Action, properties: Value) -> Self {
        Self {
            action,
            properties,
            previous: None,
            token: uuid::Uuid::new_v4().to_string(),
            stack_id: None,
            logical_id: "Resource".into(),
            stack_tags: BTreeMap::new(),
            previous_stack_tags: BTreeMap::new(),
            next_token: None,
            callback_context: None,
            rollback: false,
            stringified: true,
            is_like_cfn_test: false,
            spent: Duration::ZERO,
            secrets: Arc::default(),
        }
    }

    /// Sets the properties before an UPDATE.
    #[must_use]
    pub fn previous(mut self, properties: Value) -> Self {
        self.previous = Some(properties);
        self
    }

    /// Sets the idempotency token, in order to repeat an earlier operation.
    #[must_use]
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = token.into();
        self
    }

    /// Names the stack, by its ARN, and the resource in it.
    #[must_use]
    pub fn in_stack(mut self, stack_id: impl Into<String>, logical_id: impl Into<String>) -> Self {
        self.stack_id = Some(stack_id.into());
        self.logical_id = logical_id.into();
        self
    }

    /// Sets the stack's tags, and those that it had before an UPDATE.
    #[must_use]
    pub fn stack_tags(mut self, tags: BTreeMap<String, String>, previous: BTreeMap<String, String>) -> Self {
        self.stack_tags = tags;
        self.previous_stack_tags = previous;
        self
    }

    /// Asks LIST for a later page.
    #[must_use]
    pub fn next_token(mut self, token: Option<String>) -> Self {
        self.next_token = token;
        self
    }

    /// Takes up an operation that had answered IN_PROGRESS with this context.
    #[must_use]
    pub fn callback_context(mut self, context: Option<Value>) -> Self {
        self.callback_context = context;
        self
    }

    /// Marks the operation as part of a rollback.
    #[must_use]
    pub fn rollback(mut self, rollback: bool) -> Self {
        self.rollback = rollback;
        self
    }

    /// Sends numbers and booleans as they are, like `cfn test`, instead of as strings.
    #[must_use]
    pub fn native_scalars(mut self, native: bool) -> Self {
        self.stringified = !native;
        self
    }

    /// Sends what `cfn test` sends: typed scalars, and nothing of a stack or a log group.
    pub(crate) fn like_cfn_test(mut self) -> Self {
        self.is_like_cfn_test = true;
        self.native_scalars(true)
    }

    /// Masks these secrets too, in one pass with those of the requests.
    #[must_use]
    pub fn masking(mut self, secrets: &Secrets) -> Self {
        Arc::make_mut(&mut self.secrets).include(secrets);
        self
    }

    /// What the operation asks for.
    pub fn action(&self) -> Action {
        self.action
    }

    pub(crate) fn properties(&self) -> &Value {
        &self.properties
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Makes the next call. After IN_PROGRESS, the operation is ready for the one after.
    pub async fn call(&mut self, resource: &ResourceType, settings: &Settings) -> Call {
        let request = self.request(resource, settings);
        let invocation = resource.handler().invoke(request.to_string().into_bytes()).await;
        let mut call = Call::new(resource.schema(), request, invocation, &mut self.secrets);

        if let Ok(event) = &call.outcome
            && event.status() == Status::InProgress
            && let Err(fault) = self.prepare_callback(event, call.elapsed, resource)
        {
            call.outcome = Err(fault);
        }
        call
    }

    /// Follows IN_PROGRESS to the end, and returns the last event. `observe` sees each call.
    pub async fn run(
        mut self,
        resource: &ResourceType,
        settings: &Settings,
        mut observe: impl FnMut(&Call),
    ) -> Result<Event, Fault> {
        loop {
            let call = self.call(resource, settings).await;
            observe(&call);

            let event = call.outcome?;
            if event.status() != Status::InProgress {
                return Ok(event);
            }
            settings.pause(event.callback_delay()).await;
        }
    }

    /// Prepares the call that follows an IN_PROGRESS event, or says why none may follow.
    fn prepare_callback(
        &mut self,
        event: &Event,
        elapsed: Duration,
        resource: &ResourceType,
    ) -> Result<(), Fault> {
        if self.action.only_reads() {
            return Err(Fault::Malformed(format!("{} cannot be IN_PROGRESS", self.action)));
        }

        if let Some(model) = event.model() {
            // With this model, the next call would update another resource than the one that was asked for.
            if self.action == Action::Update
                && is_another_resource(resource.schema(), &self.properties, model)
            {
                return Err(Fault::Malformed(
                    "UPDATE changed the primary identifier with IN_PROGRESS".into(),
                ));
            }
            self.properties = model.clone();
        }
        self.callback_context = event.callback_context().cloned();

        let delay = event.callback_delay().max(SHORTEST_CALLBACK);
        self.spent = self.spent.saturating_add(elapsed).saturating_add(delay);
        self.check_time_limit(resource)
    }

    fn check_time_limit(&self, resource: &ResourceType) -> Result<(), Fault> {
        let minutes = resource.provider().timeout_minutes(self.action.handler_name());
        if self.spent.as_secs() / 60 >= minutes {
            return Err(Fault::NeverFinished(minutes));
        }
        Ok(())
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation")
            .field("action", &self.action)
            .field("logical_id", &self.logical_id)
            .finish_non_exhaustive()
    }
}

/// Whether both models have a primary identifier, and not the same one.
fn is_another_resource(schema: &Schema, one: &Value, other: &Value) -> bool {
    match (typed_physical_id(schema, one), typed_physical_id(schema, other)) {
        (Some(one), Some(other)) => one != other,
        _ => false,
    }
}

/// The physical id after recasting, so that `"08"` and `8` name the same resource if the schema says integer.
fn typed_physical_id(schema: &Schema, model: &Value) -> Option<String> {
    let mut identifier = schema.identifier_model(model)?;
    schema.recast(schema.model, &mut identifier, OnViolation::Keep);
    schema.physical_id(&identifier)
}
