//! What every request has: the caller, the operation and the type's configuration.

use std::fmt;
use std::time::Duration;

use super::physical_name::physical_name;
use crate::Credentials;
use crate::resource::call::Operation;
use crate::resource::callback::Progress;
use crate::resource::model::Resource;
use crate::resource::steps::{Run, Steps};
use crate::resource::tags::Tags;
use crate::runtime::Caller;

/// What every request has. Each request type dereferences to it, so `request.region()` works.
///
/// ```
/// use cfn_handler::{Context, CreateRequest, Resource};
///
/// // Takes a request of any action.
/// fn arn<M: Resource>(context: &Context<M>, name: &str) -> String {
///     let account = context.account_id();
///     format!("arn:{}:example:{}:{account}:shelf/{name}", context.partition(), context.region())
/// }
///
/// fn new_arn<M: Resource>(request: &CreateRequest<M>) -> String {
///     arn(request, &request.physical_name(64))
/// }
/// ```
pub struct Context<M: Resource> {
    caller: Caller,
    pub(super) operation: Operation,
    type_configuration: M::TypeConfiguration,
    progress: Progress,
    run: Run,
}

impl<M: Resource> Context<M> {
    pub(in crate::resource) fn new(
        caller: Caller,
        operation: Operation,
        type_configuration: M::TypeConfiguration,
        progress: Progress,
        run: Run,
    ) -> Self {
        Self { caller, operation, type_configuration, progress, run }
    }

    /// The steps of a function that was called with `model`.
    pub(super) fn steps_for(&self, model: &M) -> Steps {
        Steps::new(&self.run, self.caller.budget(), model)
    }

    /// The account's settings for this type; empty if there are none.
    pub fn type_configuration(&self) -> &M::TypeConfiguration {
        &self.type_configuration
    }

    /// Masks a secret that is not in the request, such as a token that the handler has fetched.
    ///
    /// From now on it shows as `****` in logs, messages and panics, also in the later invocations of
    /// this process. A secret of fewer than eight bytes is masked only where it stands as a word.
    pub fn add_secret(&self, secret: &str) {
        self.caller.add_secret(secret);
    }

    /// The idempotency token. It is the same when CloudFormation repeats an operation.
    pub fn client_request_token(&self) -> &str {
        &self.operation.token
    }

    /// The account that uses the type.
    pub fn account_id(&self) -> &str {
        self.caller.account_id()
    }

    /// The region of the stack.
    pub fn region(&self) -> &str {
        self.caller.region()
    }

    /// The region's partition, for ARNs: `aws`, `aws-cn`, `aws-us-gov` and so on.
    pub fn partition(&self) -> &'static str {
        self.caller.partition()
    }

    /// The stack's ARN. Cloud Control and `cfn test` send none.
    pub fn stack_id(&self) -> Option<&str> {
        self.operation.stack_id.as_deref()
    }

    /// The stack's name.
    pub fn stack_name(&self) -> Option<&str> {
        self.operation.stack_name()
    }

    /// The resource's name in the template.
    pub fn logical_resource_id(&self) -> Option<&str> {
        self.operation.logical_resource_id.as_deref()
    }

    /// The stack's own tags.
    pub fn stack_tags(&self) -> &Tags {
        &self.operation.stack_tags
    }

    /// The `aws:cloudformation:` tags. Most services refuse these from a third party.
    pub fn system_tags(&self) -> &Tags {
        &self.operation.system_tags
    }

    /// The execution role's credentials; none if the type was registered without a role.
    ///
    /// For a custom resource, they are those of the function's own role.
    pub fn credentials(&self) -> Option<&Credentials> {
        self.caller.credentials()
    }

    /// Whether CloudFormation says that this operation is part of a rollback.
    pub fn is_rollback(&self) -> bool {
        self.operation.is_rollback
    }

    /// The number of this call within its operation, from 1.
    pub fn attempt(&self) -> u32 {
        self.progress.attempt
    }

    /// The time since the operation's first call.
    pub fn elapsed(&self) -> Duration {
        self.progress.elapsed()
    }

    /// What is left of this call's 60 seconds, or 30 for READ and LIST. In Lambda, the time for the logs and
    /// the answer is taken off, and the function's timeout may leave less.
    pub fn time_left(&self) -> Duration {
        self.caller.budget().time_left()
    }

    /// A name for a resource that the template does not name, such as `kitchen-Pantry-1k3x9mz7qh2w`.
    ///
    /// It has at most `max_length` ASCII letters, digits and hyphens. It is the same when CloudFormation
    /// repeats the operation, and differs for a replacement. A tight limit shortens the stack's name
    /// and the logical id first, and the twelve characters that make it unique last.
    pub fn physical_name(&self, max_length: usize) -> String {
        physical_name(&self.operation, max_length)
    }

    /// A config for any AWS SDK client, with the caller's credentials and the request's region.
    ///
    /// A call has 25 seconds, within which it is tried up to three times. Connections are shared
    /// between requests. `AWS_ENDPOINT_URL` redirects the calls, for tests. It fails with
    /// InvalidCredentials if the type was registered without an execution role. A custom resource
    /// gets the function's own role.
    #[cfg(feature = "aws")]
    pub fn aws_config(&self) -> crate::Result<aws_types::SdkConfig> {
        self.caller.aws_config(M::TYPE_NAME)
    }

    /// A client for the REST service at `base_url`. It fails with InvalidRequest if that is no HTTP URL.
    ///
    /// The client keeps to this call's time, so get a new one in each call. Its connections outlast it.
    #[cfg(feature = "http")]
    pub fn http(&self, base_url: &str) -> crate::Result<crate::http::Client> {
        crate::http::Client::new(self.caller.clone(), base_url)
    }
}

impl<M: Resource> fmt::Debug for Context<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("account_id", &self.account_id())
            .field("region", &self.region())
            .field("stack_id", &self.stack_id())
            .field("logical_resource_id", &self.logical_resource_id())
            .field("attempt", &self.attempt())
            .finish_non_exhaustive()
    }
}
