//! The public face of a hook: typed functions in, a Lambda or a test harness out.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use cfn_schema::{CHANGE_SET, STACK};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::functions::{Function, Functions};
use super::protocol::HookProtocol;
use super::values::decode::typed;
use super::{ChangeSet, Configuration, Request, Target, Template, Untyped, Verdict};
use crate::{Result, runtime};

/// The functions of a hook. Generated code has an alias of the same name, which fills in `C`.
///
/// Every function that applies to a target judges it, and a target without any is refused. A function for a
/// resource also judges each resource of its type in a STACK's template and in a CHANGE_SET.
#[derive(Clone)]
#[must_use]
pub struct Hook<C> {
    functions: Functions<C>,
}

impl<C: Configuration> Hook<C> {
    /// A hook with no functions yet.
    pub fn new() -> Self {
        Self {
            functions: Functions { resources: Vec::new(), templates: Vec::new(), change_sets: Vec::new() },
        }
    }

    /// Adds a function for the resource type that `T` was generated from.
    ///
    /// It gets the actions under which the schema names that type, or all of them if it does not name it.
    pub fn resource<T, S, F>(self, function: impl Fn(Request<T, C, S>) -> F + Send + Sync + 'static) -> Self
    where
        T: Target,
        S: Serialize + DeserializeOwned + Send + 'static,
        F: Future<Output = Result<Verdict<S>>> + Send + 'static,
    {
        self.untyped(T::TYPE_NAME, move |request| {
            let Request { context, subject, target: untyped, previous, state, .. } = request;
            let target = typed(untyped.clone());
            function(Request { context, subject, target, previous: previous.map(typed), untyped, state })
        })
    }

    /// Adds a function for each type whose name fits `pattern`. `*` stands for any text and `?` for one character.
    pub fn untyped<S, F>(
        mut self,
        pattern: &str,
        function: impl Fn(Request<Untyped, C, S>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        S: Serialize + DeserializeOwned + Send + 'static,
        F: Future<Output = Result<Verdict<S>>> + Send + 'static,
    {
        self.functions.resources.push(Function::new(pattern, function));
        self
    }

    /// Adds a function for the target STACK as a whole.
    pub fn template<S, F>(
        mut self,
        function: impl Fn(Request<Template, C, S>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        S: Serialize + DeserializeOwned + Send + 'static,
        F: Future<Output = Result<Verdict<S>>> + Send + 'static,
    {
        self.functions.templates.push(Function::new(STACK, function));
        self
    }

    /// Adds a function for the target CHANGE_SET as a whole.
    pub fn change_set<S, F>(
        mut self,
        function: impl Fn(Request<ChangeSet, C, S>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        S: Serialize + DeserializeOwned + Send + 'static,
        F: Future<Output = Result<Verdict<S>>> + Send + 'static,
    {
        self.functions.change_sets.push(Function::new(CHANGE_SET, function));
        self
    }

    /// Answers one request. It never fails, and a panic becomes FAILED.
    ///
    /// This is for tests: there is no deadline, and nothing is sent to CloudWatch.
    pub async fn handle(&self, request: Value) -> Value {
        runtime::handle(&HookProtocol::new(self.functions.clone()), request).await
    }

    /// [`handle`](Self::handle) as a closure, which is what `cfn_local::Handler::function` takes.
    pub fn into_fn(
        self,
    ) -> impl Fn(Value) -> Pin<Box<dyn Future<Output = Value> + Send>> + Send + Sync + 'static {
        let protocol = Arc::new(HookProtocol::new(self.functions));
        move |request| {
            let protocol = protocol.clone();
            Box::pin(async move { runtime::handle(&*protocol, request).await })
        }
    }

    /// Serves the Lambda Runtime API, as [`Router::run`](crate::Router::run) does. It answers the requests of a
    /// registered hook and those of a Lambda hook.
    pub async fn run(self) -> Result<()> {
        runtime::serve(HookProtocol::new(self.functions)).await
    }
}

impl<C: Configuration> Default for Hook<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: Configuration> fmt::Debug for Hook<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hook").field(&C::TYPE_NAME).finish()
    }
}
