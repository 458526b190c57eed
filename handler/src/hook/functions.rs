//! A hook's functions, kept without the types of their targets and of their states.

use std::any::TypeId;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::tables::covers;
use super::{ChangeSet, Finding, Request, Template, Untyped, Verdict};
use crate::{Error, ErrorCode, NoState, Result, ResultExt};

/// A call of a function, whose state is JSON text.
pub(super) type Call = BoxFuture<'static, Result<Verdict<String>>>;

/// One of the author's functions.
pub(super) struct Function<T, C> {
    /// The targets that it takes.
    pub pattern: String,
    pub start: Arc<dyn Fn(Request<T, C, String>) -> Call + Send + Sync>,
}

impl<T, C> Clone for Function<T, C> {
    fn clone(&self) -> Self {
        Self { pattern: self.pattern.clone(), start: self.start.clone() }
    }
}

impl<T: Send + 'static, C: Send + Sync + 'static> Function<T, C> {
    /// Nothing of `function` runs before its call is polled.
    pub fn new<S, F>(pattern: &str, function: impl Fn(Request<T, C, S>) -> F + Send + Sync + 'static) -> Self
    where
        S: Serialize + DeserializeOwned + Send + 'static,
        F: Future<Output = Result<Verdict<S>>> + Send + 'static,
    {
        let function = Arc::new(function);
        let start = move |request: Request<T, C, String>| {
            let function = function.clone();
            let call = async move {
                let state = decode_state(request.state.as_deref())?;
                match function(request.with_state(state)).await {
                    Ok(verdict) => encode_state(verdict),
                    Err(error) => Finding::behind(&error).map(|finding| finding.clone().into()).ok_or(error),
                }
            };
            call.boxed()
        };
        Self { pattern: pattern.into(), start: Arc::new(start) }
    }
}

fn decode_state<S: DeserializeOwned + 'static>(text: Option<&str>) -> Result<Option<S>> {
    // A function without a state judges afresh, whatever an earlier release has left for it.
    let Some(text) = text.filter(|_| TypeId::of::<S>() != TypeId::of::<NoState>()) else { return Ok(None) };
    // serde's message may quote the state, so it is a source, which goes to the log alone.
    serde_json::from_str(text).map(Some).map_err(|error| {
        let name = std::any::type_name::<S>();
        Error::internal(format!("The callback state is not a {name}. Start the operation again"))
            .with_source(error)
    })
}

fn encode_state<S: Serialize>(Verdict { findings, state, delay }: Verdict<S>) -> Result<Verdict<String>> {
    let state = state.as_ref().map(serde_json::to_string).transpose();
    let state = state.or_fail(ErrorCode::InternalFailure, "The callback state cannot be serialised")?;
    Ok(Verdict { findings, state, delay })
}

/// All functions of a hook, each kind in the order in which they were added.
#[derive(Clone)]
pub(super) struct Functions<C> {
    pub resources: Vec<Function<Untyped, C>>,
    pub templates: Vec<Function<Template, C>>,
    pub change_sets: Vec<Function<ChangeSet, C>>,
}

impl<C> Functions<C> {
    pub fn for_type(&self, type_name: &str) -> Vec<&Function<Untyped, C>> {
        self.resources.iter().filter(|function| covers(&function.pattern, type_name)).collect()
    }
}
