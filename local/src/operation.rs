//! One CREATE, READ, UPDATE, DELETE or LIST, sent the way CloudFormation sends it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use cfn_schema::{MASK, OnViolation, Provider, Schema, Secrets, stringify};
use serde_json::{Value, json};

use crate::sink::PROVIDER_KEY;
use crate::{Call, Credentials, Event, Fault, Handler, Settings, Status};

const DEFAULT_TIMEOUT_MINUTES: u64 = 120;

/// What a request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// `CREATE`.
    Create,
    /// `READ`.
    Read,
    /// `UPDATE`.
    Update,
    /// `DELETE`.
    Delete,
    /// `LIST`.
    List,
}

impl Action {
    /// The key under `handlers` in a schema.
    pub fn handler_name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Read => "read",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::List => "list",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.handler_name().to_uppercase())
    }
}

impl FromStr for Action {
    type Err = String;

    /// Takes the name in any letter case.
    fn from_str(name: &str) -> Result<Self, String> {
        let all = [Self::Create, Self::Read, Self::Update, Self::Delete, Self::List];
        let found = all.into_iter().find(|action| action.handler_name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| "the actions are CREATE, READ, UPDATE, DELETE and LIST".into())
    }
}

/// A schema and the handler that implements it.
#[derive(Debug)]
pub struct ResourceType {
    provider: Provider,
    handler: Handler,
    type_configuration: Option<Hidden>,
}

/// A type configuration, which `Debug` must not show.
struct Hidden(Value);

impl fmt::Debug for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl ResourceType {
    /// Pairs a schema with its handler.
    pub fn new(provider: Provider, handler: Handler) -> Self {
        Self { provider, handler, type_configuration: None }
    }

    /// Gives this type a configuration that no other gets. One in the [`Settings`] comes before it.
    #[must_use]
    pub fn with_type_configuration(mut self, configuration: Value) -> Self {
        self.type_configuration = Some(Hidden(configuration));
        self
    }

    /// The type configuration that requests to this type carry.
    pub(crate) fn type_configuration<'a>(&'a self, settings: &'a Settings) -> Option<&'a Value> {
        let own = self.type_configuration.as_ref().map(|hidden| &hidden.0);
        settings.type_configuration.as_ref().or(own)
    }

    /// Reads a schema file and pairs it with its handler.
    pub fn load(
        schema: impl AsRef<std::path::Path>,
        handler: Handler,
    ) -> Result<Self, cfn_schema::LoadError> {
        Ok(Self::new(Provider::load(schema)?, handler))
    }

    /// The schema file.
    pub fn provider(&self) -> &Provider {
        &self.provider
    }

    /// The schema's shapes and property lists.
    pub fn schema(&self) -> &Schema {
        self.provider.schema()
    }

    /// The handler.
    pub fn handler(&self) -> &Handler {
        &self.handler
    }

    /// The secrets that every request to this type carries: the credentials and the type configuration.
    pub fn secrets(&self, settings: &Settings) -> Secrets {
        let request = Operation::new(Action::List, Value::Null).request(self, settings);
        crate::call::secrets_of(self.schema(), &request)
    }
}

/// An operation on one resource, from its first call to its last.
#[derive(Clone)]
pub struct Operation {
    action: Action,
    properties: Value,
    previous: Option<Value>,
    token: String,
    stack_id: Option<String>,
    logical_id: String,
    stack_tags: BTreeMap<String, String>,
    previous_stack_tags: BTreeMap<String, String>,
    next_token: Option<String>,
    callback_context: Option<Value>,
    rollback: bool,
    stringified: bool,
    /// The time that the service would have counted so far, however short we made the waits.
    spent: Duration,
    /// Those that the caller knows, and those of the calls so far.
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
        (self.stack_id, self.logical_id) = (Some(stack_id.into()), logical_id.into());
        self
    }

    /// Sets the stack's tags, and those that it had before an UPDATE.
    #[must_use]
    pub fn stack_tags(mut self, tags: BTreeMap<String, String>, previous: BTreeMap<String, String>) -> Self {
        (self.stack_tags, self.previous_stack_tags) = (tags, previous);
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
        let invocation = resource.handler.invoke(request.to_string().into_bytes()).await;
        let mut call = Call::new(resource.schema(), request, invocation, &mut self.secrets);
        if let Some(event) = call.outcome.as_ref().ok().filter(|event| event.status() == Status::InProgress)
            && let Err(fault) = self.go_on_from(event, call.elapsed, resource)
        {
            call.outcome = Err(fault);
        }
        call
    }

    /// Prepares the call after an IN_PROGRESS, unless there must be none.
    fn go_on_from(&mut self, event: &Event, elapsed: Duration, resource: &ResourceType) -> Result<(), Fault> {
        if matches!(self.action, Action::Read | Action::List) {
            return Err(Fault::Malformed(format!("{} cannot be IN_PROGRESS", self.action)));
        }
        if let Some(model) = event.model() {
            // The next call would update another resource than the one that was asked for.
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
        // No callback is instant in the service. Counting a second makes every loop end.
        let delay = event.callback_delay().max(Duration::from_secs(1));
        self.spent = self.spent.saturating_add(elapsed).saturating_add(delay);
        let declared =
            &resource.provider.document()["handlers"][self.action.handler_name()]["timeoutInMinutes"];
        let minutes = declared.as_u64().unwrap_or(DEFAULT_TIMEOUT_MINUTES);
        if self.spent.as_secs() / 60 >= minutes {
            return Err(Fault::NeverFinished(minutes));
        }
        Ok(())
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
            match call.outcome? {
                event if event.status() == Status::InProgress => settings.pause(event.callback_delay()).await,
                event => return Ok(event),
            }
        }
    }

    fn request(&mut self, resource: &ResourceType, settings: &Settings) -> Value {
        let stack_id = &*self.stack_id.get_or_insert_with(|| settings.new_stack_id("local"));
        let system_tags = json!({
            "aws:cloudformation:logical-id": self.logical_id,
            "aws:cloudformation:stack-id": stack_id,
            "aws:cloudformation:stack-name": stack_id.split('/').nth(1).unwrap_or(stack_id),
        });
        let mut models = json!([self.properties, self.previous]);
        if self.stringified {
            stringify(&mut models);
        }
        let type_name = &resource.schema().type_name;
        let (is_update, has_log_group) = (self.action == Action::Update, resource.handler.has_log_sink());
        json!({
            "action": self.action.to_string(),
            "awsAccountId": settings.account_id,
            "bearerToken": self.token,
            "callbackContext": self.callback_context,
            "nextToken": self.next_token,
            "region": settings.region,
            "resourceType": type_name,
            "resourceTypeVersion": "00000001",
            "rollback": self.rollback,
            "stackId": stack_id,
            "requestData": {
                "callerCredentials": settings.credentials,
                "logicalResourceId": self.logical_id,
                "previousResourceProperties": models[1],
                "previousStackTags": is_update.then_some(&self.previous_stack_tags),
                "previousSystemTags": is_update.then_some(&system_tags),
                "providerCredentials": has_log_group.then(|| Credentials::dummy(PROVIDER_KEY)),
                "providerLogGroupName": has_log_group.then(|| type_name.to_lowercase().replace("::", "-") + "-logs"),
                "resourceProperties": models[0],
                "stackTags": self.stack_tags,
                "systemTags": system_tags,
                "typeConfiguration": resource.type_configuration(settings),
            },
        })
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
    let physical_id = |model| {
        let mut identifier = schema.identifier_model(model)?;
        schema.recast(schema.model, &mut identifier, OnViolation::Keep);
        schema.physical_id(&identifier)
    };
    physical_id(one).zip(physical_id(other)).is_some_and(|(one, other)| one != other)
}
