//! The steps that only CREATE has: those that say which resource is ours.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use serde_json::json;

use super::Steps;
use crate::resource::model::Resource;
use crate::{Error, ErrorCode, Result};

/// The [`Steps`] of a CREATE, to which it dereferences.
///
/// A rollback deletes the resource that an answer has named. So no answer of the steps has the identifier
/// before [`identify`](Self::identify) or [`create_named`](Self::create_named) has given it, even if it is
/// among the user's properties. From then on every answer has it, also after a panic or a timeout.
///
/// ```
/// use cfn_handler::{CreateRequest, ProgressEvent, Resource, Result};
/// # async fn make<M: Resource>(_token: &str) -> Result<M::Identifier> { unimplemented!() }
///
/// async fn create<M: Resource>(request: CreateRequest<M>) -> Result<ProgressEvent<M>> {
///     let mut steps = request.steps();
///     let identifier = steps.once("create", || make::<M>(request.client_request_token())).await?;
///     steps.identify(identifier);
///     Ok(ProgressEvent::success(request.into_desired()))
/// }
/// ```
pub struct CreateSteps<M> {
    steps: Steps,
    model: PhantomData<fn(M)>,
}

impl<M: Resource> CreateSteps<M> {
    pub(in crate::resource) fn new(steps: Steps) -> Self {
        Self { steps, model: PhantomData }
    }

    /// Says that this resource is ours. The model of SUCCESS gets the identifier too, if it lacks it.
    pub fn identify(&mut self, identifier: M::Identifier) {
        self.claim(identifier);
        let mut state = self.run.state();
        state.is_made = !state.passed.is_empty();
    }

    fn claim(&self, identifier: M::Identifier) {
        let model: M = identifier.into();
        self.steps.run.identify(&json!(model));
    }

    /// Makes a resource whose identifier is known beforehand, so that CloudFormation can repeat any call.
    ///
    /// If `exists` gives true, this fails with AlreadyExists. Otherwise the name counts as ours, and the
    /// call ends so that CloudFormation saves that. The next one runs `create`, and drops its result. Its
    /// AlreadyExists is taken to mean that it has run before, if `exists` now finds the resource.
    pub async fn create_named<T, E, C>(
        &mut self,
        name: &str,
        identifier: M::Identifier,
        mut exists: impl FnMut() -> E,
        mut create: impl FnMut() -> C,
    ) -> Result<()>
    where
        E: Future<Output = Result<bool>>,
        C: Future<Output = Result<T>>,
    {
        if self.kept_text(name)?.is_some() {
            self.identify(identifier);
            return Ok(());
        }

        let is_claimed = self.run.state().record.claimed.contains(name);
        if !is_claimed {
            if self.attempt(name, exists).await? {
                return Err(Error::already_exists(format!(
                    "The {} {identifier} already exists",
                    M::TYPE_NAME
                )));
            }
            self.claim(identifier);
            self.run.state().record.claimed.insert(name.into());
            return Err(self.run.pause(0, format!("The step `{name}` has found the name free")));
        }

        self.claim(identifier.clone());
        self.attempt(name, || create_or_find(create(), exists())).await?;
        self.keep(name, &())?;
        self.identify(identifier);
        Ok(())
    }
}

/// `lookup` is awaited only after AlreadyExists.
async fn create_or_find<T>(
    creation: impl Future<Output = Result<T>>,
    lookup: impl Future<Output = Result<bool>>,
) -> Result<()> {
    let refusal = match creation.await {
        Err(error) if error.code() == ErrorCode::AlreadyExists => error,
        other => return other.map(drop),
    };
    if lookup.await? {
        return Ok(());
    }
    // Either the lookup lags behind, or the name is held by something that it cannot see. Time will tell.
    Err(refusal
        .with_code(ErrorCode::ResourceConflict)
        .within("The name is taken, but the resource is not found"))
}

impl<M> Deref for CreateSteps<M> {
    type Target = Steps;

    fn deref(&self) -> &Steps {
        &self.steps
    }
}

impl<M> DerefMut for CreateSteps<M> {
    fn deref_mut(&mut self) -> &mut Steps {
        &mut self.steps
    }
}

impl<M> fmt::Debug for CreateSteps<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.fmt(f)
    }
}
