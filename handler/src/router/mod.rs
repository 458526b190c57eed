//! Sends each request to its function, and answers whatever happens.

mod input;
mod output;

use std::fmt;
use std::marker::PhantomData;
use std::mem::discriminant;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::time::Instant;
use tracing::Instrument;

use crate::callback::{self, is_first_call};
use crate::logs::{self, Journal};
use crate::request::Previous;
use crate::resource::{Tables, decode, identifier_of};
use crate::wire::{self, Action, Response};
use crate::{
    CreateRequest, DeleteRequest, Error, ErrorCode, ListRequest, NoState, Page, ProgressEvent, ReadRequest,
};
use crate::{Resource, Result, UpdateRequest};
use input::Input;
use output::Output;

/// serde_json reads no deeper than this either.
const MAX_DEPTH: usize = 128;

type Route = Arc<dyn Fn(Input) -> Result<BoxFuture<'static, Result<Response>>> + Send + Sync>;

/// The five functions of a resource type. An action without one fails with a message that names it.
///
/// A function may be a closure that captures a client. It sees a request only after recasting, and
/// for new input only after validation.
#[must_use]
pub struct Router<M> {
    routes: Routes,
    model: PhantomData<fn(M)>,
}

/// A router without its model type, so that little code is compiled for each.
#[derive(Clone)]
pub(crate) struct Routes {
    tables: &'static Tables,
    by_action: [Option<Route>; 5],
    log_changed_values: bool,
}

impl<M: Resource> Router<M> {
    /// A router with no functions yet.
    pub fn new() -> Self {
        let routes =
            Routes { tables: M::__tables(), by_action: Default::default(), log_changed_values: false };
        Self { routes, model: PhantomData }
    }

    fn route<F>(mut self, action: Action, route: impl Fn(Input) -> Result<F> + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Response>> + Send + 'static,
    {
        self.routes.by_action[action as usize] = Some(Arc::new(move |input| Ok(route(input)?.boxed())));
        self
    }

    /// Sets the function for CREATE. Its SUCCESS must have the primary identifier.
    ///
    /// CloudFormation may repeat the request, with the same token, and that must not make a second resource.
    pub fn create<S, F>(self, function: impl Fn(CreateRequest<M, S>) -> F + Send + Sync + 'static) -> Self
    where
        S: Serialize + DeserializeOwned + Send + 'static,
        F: Future<Output = Result<ProgressEvent<M, S>>> + Send + 'static,
    {
        self.route(Action::Create, move |mut input| {
            let desired = decode(input.desired()?)?;
            let (state, progress) = callback::open(&input.wire.callback_context)?;
            let (output, step) = (Output::new(&input, progress, None), state.as_ref().map(discriminant));
            let work = function(CreateRequest { context: input.into_context(progress)?, desired, state });
            Ok(async move { output.model(work.await?, step) })
        })
    }

    /// Sets the function for READ, which must fail with NotFound if the resource is gone.
    pub fn read<F>(self, function: impl Fn(ReadRequest<M>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<ProgressEvent<M>>> + Send + 'static,
    {
        self.route(Action::Read, move |mut input| {
            let (json, progress) = (input.existing()?, callback::Progress::first());
            let output = Output::new(&input, progress, None);
            let identifier = decode_identifier::<M>(&json)?;
            let work = function(ReadRequest {
                context: input.into_context(progress)?,
                model: decode(json)?,
                identifier,
            });
            Ok(async move { output.model::<M, NoState>(work.await?, None) })
        })
    }

    /// Sets the function for UPDATE. It must keep the identifier, and never create the resource.
    pub fn update<S, F>(self, function: impl Fn(UpdateRequest<M, S>) -> F + Send + Sync + 'static) -> Self
    where
        S: Serialize + DeserializeOwned + Send + 'static,
        F: Future<Output = Result<ProgressEvent<M, S>>> + Send + 'static,
    {
        self.route(Action::Update, move |mut input| {
            let change = input.change()?;
            let (state, progress) = callback::open(&input.wire.callback_context)?;
            let identifier = decode_identifier::<M>(&change.desired)?;
            let step = state.as_ref().map(discriminant);
            let output = Output::new(&input, progress, input.schema().identifier_model(&change.desired));
            let desired = decode(change.desired)?;
            let previous = Previous {
                model: decode(change.previous)?,
                json: change.previous_as_sent,
                is_whole: change.is_previous_whole,
            };
            let work = function(UpdateRequest {
                context: input.into_context(progress)?,
                desired,
                previous,
                identifier,
                state,
            });
            Ok(async move { output.model(work.await?, step) })
        })
    }

    /// Sets the function for DELETE, which must fail with NotFound if the resource is already gone.
    pub fn delete<S, F>(self, function: impl Fn(DeleteRequest<M, S>) -> F + Send + Sync + 'static) -> Self
    where
        S: Serialize + DeserializeOwned + Send + 'static,
        F: Future<Output = Result<ProgressEvent<(), S>>> + Send + 'static,
    {
        self.route(Action::Delete, move |mut input| {
            let json = input.existing()?;
            let (state, progress) = callback::open(&input.wire.callback_context)?;
            let identifier = decode_identifier::<M>(&json)?;
            let step = state.as_ref().map(discriminant);
            let (output, model) = (Output::new(&input, progress, None), decode(json.clone())?);
            let work =
                function(DeleteRequest { context: input.into_context(progress)?, model, identifier, state });
            Ok(async move { output.deletion(work.await?, step, json) })
        })
    }

    /// Sets the function for LIST.
    pub fn list<F>(self, function: impl Fn(ListRequest<M>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<ProgressEvent<Page<M>>>> + Send + 'static,
    {
        self.route(Action::List, move |mut input| {
            let (filter, progress) = (decode(input.filter())?, callback::Progress::first());
            let output = Output::new(&input, progress, None);
            let work = function(ListRequest { context: input.into_context(progress)?, filter });
            Ok(async move { output.page(work.await?) })
        })
    }

    /// Whether the log of what an UPDATE changes shows values, and not only paths.
    ///
    /// It is off by default, since any property may hold a secret that CloudFormation has resolved.
    /// Write-only values are masked either way.
    pub fn log_changed_values(mut self, enabled: bool) -> Self {
        self.routes.log_changed_values = enabled;
        self
    }

    /// Answers one request with a progress event. It never fails, and a panic becomes FAILED.
    ///
    /// This is for tests: there is no deadline, and nothing is sent to CloudWatch.
    pub async fn handle(&self, request: Value) -> Value {
        let request = if is_deeper(&request, MAX_DEPTH) { Err(too_deep(request)) } else { Ok(request) };
        serde_json::from_str(self.routes.answer(self.routes.open(request), None).await.json.get())
            .unwrap_or_default()
    }

    /// [`handle`](Self::handle) as a closure, which is what `cfn_local::Handler::function` takes.
    pub fn into_fn(
        self,
    ) -> impl Fn(Value) -> std::pin::Pin<Box<dyn Future<Output = Value> + Send>> + Send + Sync + 'static {
        let router = Arc::new(self);
        move |request| {
            let router = router.clone();
            Box::pin(async move { router.handle(request).await })
        }
    }

    /// Serves the Lambda Runtime API. It fails if that API is missing or breaks, and returns quietly if
    /// it shuts down between two requests, as SAM's emulator does.
    ///
    /// Unless a `tracing` subscriber is set already, it sets one with [`LogLayer`](crate::LogLayer).
    /// It also replaces the panic hook with one that masks secrets.
    pub async fn run(self) -> Result<()> {
        crate::lambda::serve(self.routes).await
    }
}

impl<M: Resource> Default for Router<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> Clone for Router<M> {
    fn clone(&self) -> Self {
        Self { routes: self.routes.clone(), model: PhantomData }
    }
}

impl<M: Resource> fmt::Debug for Router<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Router").field(&M::TYPE_NAME).finish()
    }
}

/// A request whose envelope has been read, and whose log has begun.
pub(crate) struct Opened {
    pub wire: wire::Request,
    pub journal: Arc<Journal>,
    action: Result<Action>,
}

pub(crate) struct Answer {
    pub json: Box<RawValue>,
    #[cfg_attr(not(feature = "delivery"), expect(dead_code, reason = "only metrics need it"))]
    pub error_code: Option<ErrorCode>,
}

impl Routes {
    #[cfg(feature = "delivery")]
    pub fn type_name(&self) -> &'static str {
        &self.tables.schema().type_name
    }

    /// Compiles the validator while the process would otherwise wait for its first request.
    pub fn prepare(&self) {
        let tables = self.tables;
        tokio::spawn(async move {
            // About as many turns as it takes to connect and ask for that request.
            for _ in 0..4 {
                tokio::task::yield_now().await;
            }
            tables.validator().is_ok()
        });
    }

    pub fn open(&self, request: Result<Value>) -> Opened {
        let (wire, action) =
            request.map_or_else(|error| (wire::Request::default(), Err(error)), wire::Request::read);
        Opened { journal: Arc::new(Journal::new(wire.secrets(self.tables.schema()))), wire, action }
    }

    pub async fn answer(&self, opened: Opened, cutoff: Option<Instant>) -> Answer {
        let Opened { wire, journal, action } = opened;
        let (schema, name) = (self.tables.schema(), wire.action.map_or("The request", Action::name));
        // If a later call of CREATE fails, the rollback needs the identifier of what was made.
        let is_half_made = wire.action == Some(Action::Create) && !is_first_call(&wire.callback_context);
        let half_made =
            is_half_made.then(|| schema.identifier_model(&wire.request_data.resource_properties)).flatten();
        let span = logs::span(&journal);
        let work =
            AssertUnwindSafe(async { self.dispatch(action?, wire, cutoff, &journal)?.await }).catch_unwind();
        let work =
            work.map(|caught| caught.unwrap_or_else(|panic| Err(journal.explain_panic(name, &*panic))));
        let outcome = async {
            let Some(cutoff) = cutoff else { return work.await };
            let seconds = cutoff.saturating_duration_since(Instant::now()).as_secs_f32();
            tokio::time::timeout_at(cutoff, work).await.unwrap_or_else(|_| {
                let advice = "A handler must answer IN_PROGRESS instead of waiting, and give its calls timeouts";
                Err(Error::internal(format!("{name} timed out: it was still running after {seconds:.1} s, near Lambda's deadline. {advice}")))
            })
        };
        let outcome = outcome.instrument(span.clone()).await;
        span.in_scope(|| output::finish(name, outcome, half_made, schema, &journal))
    }

    fn dispatch(
        &self,
        action: Action,
        wire: wire::Request,
        cutoff: Option<Instant>,
        journal: &Arc<Journal>,
    ) -> Result<BoxFuture<'static, Result<Response>>> {
        let type_name = &self.tables.schema().type_name;
        let Some(route) = &self.by_action[action as usize] else {
            return Err(Error::internal(format!("{type_name} has no handler for {action}")));
        };
        let logical_id = wire.request_data.logical_resource_id.as_deref();
        tracing::info!(
            logical_id,
            "{action} {type_name}{}",
            if is_first_call(&wire.callback_context) { "" } else { ", called back" }
        );
        route(Input {
            action,
            wire,
            tables: self.tables,
            cutoff,
            journal: journal.clone(),
            log_changed_values: self.log_changed_values,
        })
    }
}

/// `None` means that the request has no whole primary identifier, and never that it is unreadable.
fn decode_identifier<M: Resource>(model: &Value) -> Result<Option<M::Identifier>> {
    let schema = M::__tables().schema();
    if !schema.missing_identifier(model).is_empty() {
        return Ok(None);
    }
    let unreadable =
        || Error::invalid_request(format!("The identifier of the {} cannot be read", M::TYPE_NAME));
    identifier_of::<M>(model).map(Some).ok_or_else(unreadable)
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(entries) => levels == 0 || entries.values().any(|item| is_deeper(item, levels - 1)),
        _ => false,
    }
}

/// Takes the value apart level by level, since dropping it whole could overflow the stack.
fn too_deep(value: Value) -> Error {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(entries) => pending.extend(entries.into_values()),
            _ => {}
        }
    }
    wire::malformed(format!("it is nested deeper than the limit of {MAX_DEPTH} levels"))
}
