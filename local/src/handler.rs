//! Something that answers requests: a hosted process or a closure.

use std::fmt;
use std::pin::Pin;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::Bootstrap;
use crate::host::{DEFAULT_TIMEOUT, Process};

/// Why an invocation gave no progress event.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The bootstrap could not be started.
    #[error("the handler could not be started: {0}")]
    Start(String),
    /// The process ended.
    #[error("the handler's process ended without an answer ({0})")]
    Exited(String),
    /// No answer came in time.
    #[error("the handler did not answer within {0:?}; it may be stuck in a blocking call")]
    TimedOut(Duration),
    /// The runtime reported a Lambda function error, with this body.
    #[error("the handler raised a Lambda error instead of answering: {0}")]
    Function(String),
    /// The answer is not a progress event.
    #[error("the handler's answer is not a progress event: {0}")]
    Malformed(String),
    /// The handler kept answering IN_PROGRESS past its `timeoutInMinutes`.
    #[error("the operation was still in progress after its limit of {0} minutes")]
    NeverFinished(u64),
}

/// What one invocation gave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Invocation {
    /// The body of the response.
    pub response: Result<Vec<u8>, Fault>,
    /// What the handler logged meanwhile. Of more than 1 MiB, only the beginning and the end are kept.
    pub log: String,
    /// The time until the response, with the start of the process if it needed one.
    pub elapsed: Duration,
}

type Function = dyn Fn(Value) -> Pin<Box<dyn Future<Output = Value> + Send>> + Send + Sync;

enum Kind {
    Process(Bootstrap, Box<Mutex<Option<Process>>>),
    Function(Box<Function>),
}

/// A resource type's handler, in any language. Its process ends with its children when this is
/// dropped, and on Unix also when this program is killed.
pub struct Handler(Kind);

impl Handler {
    /// Hosts a bootstrap behind the Lambda Runtime API. As in Lambda, the process starts with the
    /// first invocation, serves one at a time, and starts again after a crash or a timeout.
    pub fn process(bootstrap: Bootstrap) -> Self {
        Self(Kind::Process(bootstrap, Box::default()))
    }

    /// Calls a closure with each request, for at most 60 seconds. `Router::into_fn` in `cfn-handler` gives one.
    pub fn function<F, R>(function: F) -> Self
    where
        F: Fn(Value) -> R + Send + Sync + 'static,
        R: Future<Output = Value> + Send + 'static,
    {
        Self(Kind::Function(Box::new(move |request| Box::pin(function(request)))))
    }

    /// Sends one payload and waits for the answer.
    pub async fn invoke(&self, payload: Vec<u8>) -> Invocation {
        let started = Instant::now();
        let without_log = |response| Invocation { response, log: String::new(), elapsed: started.elapsed() };
        match &self.0 {
            Kind::Function(function) => without_log(match serde_json::from_slice(&payload) {
                Ok(request) => match tokio::time::timeout(DEFAULT_TIMEOUT, function(request)).await {
                    Ok(response) => Ok(response.to_string().into_bytes()),
                    Err(_) => Err(Fault::TimedOut(DEFAULT_TIMEOUT)),
                },
                Err(error) => Err(Fault::Function(format!("the request is not JSON: {error}"))),
            }),
            Kind::Process(bootstrap, slot) => {
                let mut slot = slot.lock().await;
                // Taken out of its slot, so that an abandoned invocation takes the process with it.
                let running = slot.take().and_then(Process::if_reusable);
                let mut process = match running {
                    Some(process) => process,
                    None => match Process::start(bootstrap).await {
                        Ok(process) => process,
                        Err(error) => return without_log(Err(Fault::Start(format!("{bootstrap}: {error}")))),
                    },
                };
                let invocation = process.invoke(payload).await;
                *slot = process.if_reusable();
                invocation
            }
        }
    }

    /// Ends the process, so that the next invocation is a cold start. A closure is not affected.
    pub async fn restart(&self) {
        if let Kind::Process(_, slot) = &self.0 {
            *slot.lock().await = None;
        }
    }

    /// The id of the running process, if there is one.
    pub async fn process_id(&self) -> Option<u32> {
        match &self.0 {
            Kind::Process(_, slot) => slot.lock().await.as_ref()?.id(),
            Kind::Function(_) => None,
        }
    }

    pub(crate) fn is_process(&self) -> bool {
        matches!(self.0, Kind::Process(..))
    }

    /// Whether requests may name a log group without the handler reaching for AWS.
    pub(crate) fn has_log_sink(&self) -> bool {
        match &self.0 {
            Kind::Process(bootstrap, _) => bootstrap.log_sink,
            Kind::Function(_) => true,
        }
    }
}

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Process(bootstrap, _) => write!(f, "Handler({bootstrap})"),
            Kind::Function(_) => f.write_str("Handler(closure)"),
        }
    }
}
