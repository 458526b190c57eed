//! Requests for unit tests, with no JSON to write.
//!
//! ```
//! use cfn_handler::testing::RequestBuilder;
//! use cfn_handler::{CreateRequest, Resource};
//!
//! fn in_china<M: Resource>(model: M) -> CreateRequest<M> {
//!     RequestBuilder::new().region("cn-north-1").stack_tag("env", "test").create(model)
//! }
//! ```

use cfn_schema::Secrets;
use serde_json::json;

use super::action::Action;
use super::call::Operation;
use super::callback::Progress;
use super::model::Resource;
use super::request::{
    Context, CreateRequest, DeleteRequest, ListRequest, Previous, ReadRequest, UpdateRequest,
};
use super::steps::Run;
use crate::Credentials;
use crate::runtime::{Caller, Invocation, Origin};

/// Builds the request that a handler function takes. Nothing is validated.
///
/// It starts out in the stack `test` of account `123456789012` in `us-east-1`, with the logical id
/// `Resource` and dummy credentials.
#[must_use]
pub struct RequestBuilder<M: Resource> {
    origin: Origin,
    operation: Operation,
    type_configuration: M::TypeConfiguration,
}

impl<M: Resource> Default for RequestBuilder<M> {
    fn default() -> Self {
        let origin = Origin { account_id: Some("123456789012".into()), ..Origin::default() };
        Self { origin, operation: Operation::default(), type_configuration: Default::default() }
            .region("us-east-1")
            .stack_id("arn:aws:cloudformation:us-east-1:123456789012:stack/test/00000000-0000-4000-8000-000000000000")
            .logical_resource_id("Resource")
            .client_request_token("00000000-0000-4000-8000-000000000001")
            .credentials("DUMMYCALLERKEY", "dummy-caller-secret", "dummy-caller-token")
    }
}

impl<M: Resource> std::fmt::Debug for RequestBuilder<M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RequestBuilder").finish_non_exhaustive()
    }
}

impl<M: Resource> RequestBuilder<M> {
    /// A builder with the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the region.
    pub fn region(mut self, region: impl Into<String>) -> Self {
        self.origin.region = Some(region.into());
        self
    }

    /// Sets the stack's ARN.
    pub fn stack_id(mut self, stack_id: impl Into<String>) -> Self {
        self.operation.stack_id = Some(stack_id.into());
        self
    }

    /// Sets the resource's name in the template.
    pub fn logical_resource_id(mut self, id: impl Into<String>) -> Self {
        self.operation.logical_resource_id = Some(id.into());
        self
    }

    /// Sets the idempotency token.
    pub fn client_request_token(mut self, token: impl Into<String>) -> Self {
        self.operation.token = token.into();
        self
    }

    /// Sets the caller's credentials. Empty ones mean none.
    pub fn credentials(mut self, access_key_id: &str, secret_access_key: &str, session_token: &str) -> Self {
        self.origin.credentials = Credentials::new(access_key_id, secret_access_key, session_token);
        self
    }

    /// Sets the type configuration.
    pub fn type_configuration(mut self, configuration: M::TypeConfiguration) -> Self {
        self.type_configuration = configuration;
        self
    }

    /// Adds a tag to the stack.
    pub fn stack_tag(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.operation.stack_tags.insert(key.into(), value.into());
        self
    }

    /// Adds a tag that the stack had before an UPDATE.
    pub fn previous_stack_tag(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.operation.previous_stack_tags.insert(key.into(), value.into());
        self
    }

    /// Asks LIST for a later page.
    pub fn next_token(mut self, token: impl Into<String>) -> Self {
        self.operation.next_token = Some(token.into());
        self
    }

    /// The first call of a CREATE.
    pub fn create<S>(self, desired: M) -> CreateRequest<M, S> {
        CreateRequest { context: self.context(Action::Create), desired, state: None }
    }

    /// A later call of a CREATE.
    pub fn resume_create<S>(self, desired: M, state: S) -> CreateRequest<M, S> {
        CreateRequest { state: Some(state), ..self.create(desired) }
    }

    /// A READ of a model or an identifier.
    pub fn read(self, model: impl Into<M>) -> ReadRequest<M> {
        let model = model.into();
        ReadRequest { context: self.context(Action::Read), identifier: model.identifier(), model }
    }

    /// The first call of an UPDATE.
    pub fn update<S>(self, previous: M, desired: M) -> UpdateRequest<M, S> {
        UpdateRequest {
            context: self.context(Action::Update),
            identifier: desired.identifier(),
            desired,
            previous: Previous { json: json!(previous), model: previous, is_whole: true },
            state: None,
        }
    }

    /// A later call of an UPDATE.
    pub fn resume_update<S>(self, previous: M, desired: M, state: S) -> UpdateRequest<M, S> {
        UpdateRequest { state: Some(state), ..self.update(previous, desired) }
    }

    /// The first call of a DELETE of a model or an identifier.
    pub fn delete<S>(self, model: impl Into<M>) -> DeleteRequest<M, S> {
        let model = model.into();
        DeleteRequest {
            context: self.context(Action::Delete),
            identifier: model.identifier(),
            model,
            state: None,
        }
    }

    /// A later call of a DELETE.
    pub fn resume_delete<S>(self, model: impl Into<M>, state: S) -> DeleteRequest<M, S> {
        DeleteRequest { state: Some(state), ..self.delete(model) }
    }

    /// A LIST.
    pub fn list(self, filter: M::ListFilter) -> ListRequest<M> {
        ListRequest { context: self.context(Action::List), filter }
    }

    fn context(self, action: Action) -> Context<M> {
        let invocation = Invocation::new(action.name(), Secrets::default(), None);
        let run = Run::new(action, M::__tables().schema(), invocation.clone());
        let caller = Caller::new(self.origin, action.time_allowed(), invocation);
        Context::new(caller, self.operation, self.type_configuration, Progress::first(), run)
    }
}
