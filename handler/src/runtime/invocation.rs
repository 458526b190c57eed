//! One invocation as its protocol sees it: its name, its time limit, and the masking of what it says.
//!
//! No text leaves this module for the user before it has been masked and cut to length.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use cfn_schema::Secrets;
use serde_json::Value;
use tokio::time::Instant;
use tracing::Instrument;

use super::logs::{self, Journal};
use super::protocol::Response;
use super::{guard, watchdog};
use crate::{Error, ErrorCode};

/// The longest message that a user is shown. The log has the whole text.
const MAX_MESSAGE_BYTES: usize = 4096;
const ELLIPSIS: &str = "...";

/// A request that is being served. A clone shares the log and the secrets.
#[derive(Clone)]
pub(crate) struct Invocation {
    name: &'static str,
    pub(super) journal: Arc<Journal>,
    /// When the work is given up, to leave time for the logs and the answer. `None` outside Lambda.
    pub(super) cutoff: Option<Instant>,
    lambda: Option<Arc<LambdaCall>>,
    /// For a failure that has no attachment of its own. It outlasts work that panics or is cut off.
    attachment: Arc<Mutex<Option<Value>>>,
}

/// What Lambda says of an invocation.
pub(crate) struct LambdaCall {
    pub request_id: String,
    /// With the alias or the version that was invoked, if any.
    #[cfg_attr(not(feature = "custom"), expect(dead_code, reason = "only a custom resource invokes itself"))]
    pub function_arn: String,
    /// When Lambda ends the process.
    pub deadline: Instant,
    /// The time from the invocation's start to its deadline.
    pub allowed: Duration,
}

/// An [`Error`] that has been logged, in the form in which the user may see it.
pub(crate) struct Failure {
    pub code: ErrorCode,
    /// Masked, within the length limit, and never blank.
    pub message: String,
    /// What the handler attached to its error, untouched. It may hold secrets.
    pub attachment: Option<Value>,
    #[cfg_attr(not(feature = "custom"), expect(dead_code, reason = "a FAILED event cannot have a delay"))]
    pub retry_after: Option<Duration>,
}

impl Invocation {
    pub fn new(name: &'static str, secrets: Secrets, cutoff: Option<Instant>) -> Self {
        Self {
            name,
            journal: Arc::new(Journal::new(secrets)),
            cutoff,
            lambda: None,
            attachment: Arc::default(),
        }
    }

    pub(super) fn in_lambda(mut self, call: Arc<LambdaCall>) -> Self {
        self.lambda = Some(call);
        self
    }

    /// The subject of messages about this invocation, as in "CREATE succeeded".
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Has any failure of this invocation carry `attachment`, unless its error has one.
    pub fn attach_to_failure(&self, attachment: Value) {
        *self.attachment.lock().unwrap_or_else(PoisonError::into_inner) = Some(attachment);
    }

    /// Masks these too, for the rest of the invocation.
    pub fn include_secrets(&self, more: &Secrets) {
        self.journal.include_secrets(more);
    }

    /// Runs the author's `work`, and masks `more` only meanwhile. After a panic they stay masked, since the error
    /// may quote them. `name` is the subject of that error.
    pub fn run_masked(&self, name: &str, more: &Secrets, work: impl FnOnce()) -> crate::Result<()> {
        let before = self.journal.secrets();
        self.include_secrets(more);
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| guard::panicked(self, name, &*panic))?;
        self.journal.restore_secrets(before);
        Ok(())
    }

    /// Has `answer` give the response, on another thread, if this one is still blocked shortly after the cut-off.
    /// That holds until the next call of this. Outside Lambda it does nothing, since the process is not ours to end.
    pub fn if_blocked<F>(&self, answer: impl FnOnce(Failure) -> F + Send + 'static)
    where
        F: Future<Output = Response> + Send,
    {
        let (Some(call), Some(cutoff)) = (&self.lambda, self.cutoff) else { return };
        let invocation = self.clone();
        let last_words = async move {
            let fail = async { answer(invocation.fail(guard::blocked(&invocation))).await };
            Box::pin(fail).instrument(logs::span(&invocation.journal)).await
        };
        watchdog::plan(call, watchdog::after_grace(call, cutoff), Box::pin(last_words));
    }

    /// Masks a message, and cuts it to length.
    pub fn message_for_user(&self, message: String) -> String {
        // Masking comes first: a cut through a secret would leave a half that nothing recognises.
        let message = logs::mask(&self.journal, message);
        if message.len() <= MAX_MESSAGE_BYTES {
            return message;
        }
        let end = message.floor_char_boundary(MAX_MESSAGE_BYTES - ELLIPSIS.len());
        format!("{}{ELLIPSIS}", &message[..end])
    }

    /// Logs an error with all its causes, and returns what the user may see of it.
    pub fn fail(&self, mut error: Error) -> Failure {
        let name = self.name;
        let code = error.code();
        let explanation = format!("{error:?}");
        tracing::error!("{name} failed with {explanation}");
        // A slow CloudWatch may take only the last few lines, which must still say how the call ended.
        if explanation.len() > MAX_MESSAGE_BYTES {
            tracing::error!("{name} failed with {code}; the line before has the cause");
        }
        let message = if error.message().trim().is_empty() {
            format!("{name} failed with {code}, and the handler gave no reason")
        } else {
            error.message().to_owned()
        };
        let noted = self.attachment.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Failure {
            code,
            message: self.message_for_user(message),
            attachment: error.take_attachment().or(noted),
            retry_after: error.retry_after(),
        }
    }
}

/// For a protocol that makes several calls in one invocation.
#[cfg(feature = "custom")]
impl Invocation {
    /// `None` outside Lambda.
    pub fn lambda(&self) -> Option<&LambdaCall> {
        self.lambda.as_deref()
    }

    /// When the shell gives the work up. `None` outside Lambda.
    pub fn cutoff(&self) -> Option<Instant> {
        self.cutoff
    }

    /// One part of this invocation, with a name, a cut-off and an attachment of its own.
    pub fn part(&self, name: &'static str, cutoff: Instant) -> Self {
        Self { name, cutoff: Some(cutoff), attachment: Arc::default(), ..self.clone() }
    }

    /// Runs `work` until it ends, panics or reaches the cut-off. An error is logged and masked.
    pub async fn attempt<T>(&self, work: impl Future<Output = crate::Result<T>>) -> Result<T, Failure> {
        let mut error = match guard::run(self, work).await {
            Ok(output) => return Ok(output),
            Err(error) => error,
        };
        let attachment = error.take_attachment();
        // Logging an error runs the `Display` of its causes, which is the author's code and may panic too.
        let logged = catch_unwind(AssertUnwindSafe(|| self.fail(error)));
        let failure = logged.unwrap_or_else(|_| {
            self.fail(Error::internal("The handler panicked while its error was being logged"))
        });
        Err(Failure { attachment: attachment.or(failure.attachment), ..failure })
    }

    /// Runs `respond`, which may take until the deadline. If a task that the handler has left behind blocks the
    /// thread meanwhile, another thread runs it again.
    pub async fn despite_blocking<F>(&self, respond: impl Fn() -> F) -> Response
    where
        F: Future<Output = Response> + Send + 'static,
    {
        const LONGEST_SILENCE: Duration = Duration::from_secs(4);
        const SHORTEST_SILENCE: Duration = Duration::from_millis(500);
        let Some(call) = &self.lambda else { return respond().await };
        let mut response = std::pin::pin!(respond());
        // As long as the thread comes round here, it is not blocked, and the plan is put off.
        loop {
            let time_left = call.deadline.saturating_duration_since(Instant::now());
            let silence = (time_left / 2).clamp(SHORTEST_SILENCE, LONGEST_SILENCE);
            watchdog::plan(call, Instant::now() + silence, Box::pin(respond()));
            if let Ok(response) = tokio::time::timeout(silence / 4, &mut response).await {
                return response;
            }
        }
    }

    /// Whether the whole of `text` is a secret.
    pub fn is_secret(&self, text: &str) -> bool {
        logs::mask(&self.journal, text.into()) == cfn_schema::MASK
    }
}
