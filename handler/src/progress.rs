//! What a handler answers, other than a failure.
//!
//! The types rule out what the contract forbids: an IN_PROGRESS without a state, or from READ or LIST.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Backoff;

/// The state of a handler that keeps none of its own. It has no values, so such a handler can answer
/// IN_PROGRESS only through [`Steps`](crate::Steps).
///
/// READ and LIST must finish in one call, so they have no steps and no other state. A READ may succeed:
///
/// ```
/// # use cfn_handler::{ProgressEvent, ReadRequest, Resource, Router};
/// fn with_read<M: Resource>(router: Router<M>) -> Router<M> {
///     router.read(|request: ReadRequest<M>| async move {
///         let model = request.model().clone();
///         Ok(ProgressEvent::success(model))
///     })
/// }
/// ```
///
/// But one that asks to be called again does not compile:
///
/// ```compile_fail,E0308
/// # use cfn_handler::{ProgressEvent, ReadRequest, Resource, Router};
/// fn with_read<M: Resource>(router: Router<M>) -> Router<M> {
///     router.read(|request: ReadRequest<M>| async move {
///         let model = request.model().clone();
///         Ok(ProgressEvent::in_progress(model, ()))
///     })
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NoState {}

/// SUCCESS or IN_PROGRESS. FAILED is an [`Error`](crate::Error).
///
/// `T` is the model for CREATE, READ and UPDATE, `()` for DELETE and a [`Page`] for LIST. `S` is the
/// handler's own state between calls, usually an enum. With [`Steps`](crate::Steps), it needs none.
///
/// ```
/// use std::time::Duration;
/// use cfn_handler::{Backoff, DeleteRequest, ProgressEvent, Resource, Result};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// enum Step { Draining }
/// # async fn start_draining() {}
/// # async fn is_gone() -> bool { true }
///
/// async fn delete<M: Resource>(request: DeleteRequest<M, Step>) -> Result<ProgressEvent<(), Step>> {
///     match request.state() {
///         None => start_draining().await,
///         Some(Step::Draining) if is_gone().await => return Ok(ProgressEvent::success(())),
///         Some(Step::Draining) => {}
///     }
///     let patience = Backoff::for_at_most(Duration::from_secs(300));
///     Ok(ProgressEvent::in_progress((), Step::Draining).backoff(patience))
/// }
/// ```
#[derive(Clone)]
#[must_use]
pub struct ProgressEvent<T, S = NoState> {
    pub(crate) output: T,
    pub(crate) state: Option<S>,
    pub(crate) pace: Pace,
    pub(crate) message: Option<String>,
}

/// When the next call is due.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pace {
    /// After this delay, with no limit on how often.
    After(Duration),
    /// After a delay that grows while the state is the same variant, up to a limit.
    Backoff(Backoff),
}

impl<T, S> ProgressEvent<T, S> {
    /// The operation is done. Write-only values are removed from the model on its way out.
    pub fn success(output: T) -> Self {
        Self { output, state: None, pace: Pace::After(Duration::ZERO), message: None }
    }

    /// Asks CloudFormation to call this handler again.
    ///
    /// The next call may run in another process, or on a later release of the handler. It gets
    /// `output` as its model, in place of the user's properties, and `state`.
    pub fn in_progress(output: T, state: S) -> Self {
        Self { state: Some(state), ..Self::success(output) }
    }

    /// Sets the least time until the next call, rounded up to whole seconds.
    pub fn after(mut self, delay: Duration) -> Self {
        self.pace = Pace::After(delay);
        self
    }

    /// Makes this one poll of a wait. The delay grows with each poll, and past the limit the operation
    /// fails with NotStabilized. A wait lasts as long as the state is the same enum variant.
    pub fn backoff(mut self, backoff: Backoff) -> Self {
        self.pace = Pace::Backoff(backoff);
        self
    }

    /// Adds a message for the user. With [`backoff`](Self::backoff), the last one explains NotStabilized.
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.message = Some(message.into());
        self
    }

    /// The model or page.
    pub fn output(&self) -> &T {
        &self.output
    }

    /// The message for the user.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// The state for the next call; `None` for SUCCESS.
    pub fn state(&self) -> Option<&S> {
        self.state.as_ref()
    }
}

/// Leaves out the state, in which a handler may keep anything.
impl<T: fmt::Debug, S> fmt::Debug for ProgressEvent<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = if self.state.is_some() { "InProgress" } else { "Success" };
        f.debug_struct(status).field("output", &self.output).finish_non_exhaustive()
    }
}

/// One page of LIST. Each model needs its primary identifier, and may have more.
///
/// ```
/// use cfn_handler::Page;
///
/// let page: Page<String> = Page::new(["attic", "pantry"]).with_next_token("after-pantry".to_owned());
/// assert_eq!(page.models().len(), 2);
/// assert_eq!(page.next_token(), Some("after-pantry"));
/// ```
#[derive(Clone, Debug)]
pub struct Page<M> {
    pub(crate) models: Vec<M>,
    pub(crate) next_token: Option<String>,
}

impl<M> Page<M> {
    /// A page of models or of identifiers. Without a token, it is the last.
    pub fn new(items: impl IntoIterator<Item = impl Into<M>>) -> Self {
        Self { models: items.into_iter().map(Into::into).collect(), next_token: None }
    }

    /// Sets the token with which the next page will be asked for. `None` and `""` end the list.
    #[must_use]
    pub fn with_next_token(mut self, token: impl Into<Option<String>>) -> Self {
        self.next_token = token.into().filter(|token| !token.is_empty());
        self
    }

    /// The models.
    pub fn models(&self) -> &[M] {
        &self.models
    }

    /// The token for the next page.
    pub fn next_token(&self) -> Option<&str> {
        self.next_token.as_deref()
    }
}

impl<M> Default for Page<M> {
    /// An empty last page.
    fn default() -> Self {
        Self { models: Vec::new(), next_token: None }
    }
}
