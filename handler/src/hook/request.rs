//! What a hook's function gets.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Action, Configuration, Target, Untyped};
use crate::runtime::Caller;
use crate::{Error, ErrorCode, NoState, Result};

/// What all functions share that one request calls.
pub(super) struct Context<C> {
    pub caller: Caller,
    /// Whether the request has credentials that are not in the clear.
    pub has_sealed_credentials: bool,
    pub configuration: C,
    pub stack_id: Option<String>,
    pub change_set_id: Option<String>,
    pub token: String,
    pub attempt: u32,
}

/// One thing that is judged: a resource, a template or a change set.
#[derive(Clone)]
pub(super) struct Subject {
    /// A type's name, `STACK` or `CHANGE_SET`.
    pub target_name: String,
    pub logical_id: String,
    pub action: Action,
    /// Where a template declares it.
    pub line: Option<usize>,
}

/// As in `Data (AWS::EC2::Volume, line 12)`.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        write!(f, "{} ({}{line})", self.logical_id, self.target_name)
    }
}

/// One target to judge. Generated code has an alias of the same name, which fills in `C`.
///
/// `T` is a generated [`Target`], [`Untyped`], a [`Template`](super::Template) or a
/// [`ChangeSet`](super::ChangeSet). `C` is the hook's configuration, and `S` the function's state between calls.
pub struct Request<T, C, S = NoState> {
    pub(super) context: Arc<Context<C>>,
    pub(super) subject: Subject,
    pub(super) target: T,
    pub(super) previous: Option<T>,
    /// Only for a typed target.
    pub(super) untyped: Untyped,
    pub(super) state: Option<S>,
}

impl<T, C, S> Request<T, C, S> {
    /// What is to be. For a deletion, what is about to go.
    pub fn target(&self) -> &T {
        &self.target
    }

    /// What is there before an update.
    pub fn previous(&self) -> Option<&T> {
        self.previous.as_ref()
    }

    /// What happens to this target. In a template or a change set, each resource has an action of its own.
    pub fn action(&self) -> Action {
        self.subject.action
    }

    /// The resource's type, or `STACK` or `CHANGE_SET`.
    pub fn target_name(&self) -> &str {
        &self.subject.target_name
    }

    /// The resource's name in its template, the stack's name, or the change set's ARN. Cloud Control makes one up.
    pub fn logical_id(&self) -> &str {
        &self.subject.logical_id
    }

    /// The account's settings for this hook, with the schema's defaults.
    pub fn configuration(&self) -> &C {
        &self.context.configuration
    }

    /// What the last call has left with [`Verdict::again`](super::Verdict::again); `None` in the first.
    pub fn state(&self) -> Option<&S> {
        self.state.as_ref()
    }

    /// The number of this call, from 1.
    pub fn attempt(&self) -> u32 {
        self.context.attempt
    }

    /// It is the same when CloudFormation repeats a call.
    pub fn client_request_token(&self) -> &str {
        &self.context.token
    }

    /// The account of the target.
    pub fn account_id(&self) -> &str {
        self.context.caller.account_id()
    }

    /// The region in which the hook runs.
    pub fn region(&self) -> &str {
        self.context.caller.region()
    }

    /// The region's partition, for ARNs: `aws`, `aws-cn`, `aws-us-gov` and so on.
    pub fn partition(&self) -> &'static str {
        self.context.caller.partition()
    }

    /// The stack's ARN. Cloud Control sends none.
    pub fn stack_id(&self) -> Option<&str> {
        self.context.stack_id.as_deref()
    }

    /// The change set's ARN, if the operation has one.
    pub fn change_set_id(&self) -> Option<&str> {
        self.context.change_set_id.as_deref()
    }

    /// What is left of the call's 30 seconds, which all resources of a template share.
    pub fn time_left(&self) -> Duration {
        self.context.caller.budget().time_left()
    }

    /// Masks a secret that is not in the request, as [`Context::add_secret`](crate::Context::add_secret) does.
    pub fn add_secret(&self, secret: &str) {
        self.context.caller.add_secret(secret);
    }

    /// A client for the REST service at `base_url`, as [`Context::http`](crate::Context::http) gives one.
    #[cfg(feature = "http")]
    pub fn http(&self, base_url: &str) -> Result<crate::http::Client> {
        crate::http::Client::new(self.context.caller.clone(), base_url)
    }

    /// The same request with another state.
    pub(super) fn with_state<N>(self, state: Option<N>) -> Request<T, C, N> {
        let Self { context, subject, target, previous, untyped, .. } = self;
        Request { context, subject, target, previous, untyped, state }
    }
}

impl<T: Target, C, S> Request<T, C, S> {
    /// The target's properties without their types. They include those that its schema does not have.
    pub fn untyped(&self) -> &Untyped {
        &self.untyped
    }
}

impl<T, C: Configuration, S> Request<T, C, S> {
    /// A config for any AWS SDK client, as [`Context::aws_config`](crate::Context::aws_config) gives one.
    ///
    /// A registered hook gets its execution role, and a Lambda hook the function's own. It fails with
    /// InvalidCredentials if there are none, or if CloudFormation has encrypted them.
    pub fn aws_config(&self) -> Result<aws_types::SdkConfig> {
        if self.context.has_sealed_credentials {
            let message = format!(
                "The request's credentials are encrypted, and cfn-handler cannot decrypt them. Deploy {} as a \
                 Lambda hook, which has the function's own role",
                C::TYPE_NAME
            );
            return Err(Error::new(ErrorCode::InvalidCredentials, message));
        }
        self.context.caller.aws_config(C::TYPE_NAME)
    }
}

impl<T, C, S> fmt::Debug for Request<T, C, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("action", &self.action())
            .field("target_name", &self.target_name())
            .field("logical_id", &self.logical_id())
            .field("stack_id", &self.stack_id())
            .finish_non_exhaustive()
    }
}
