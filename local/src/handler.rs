//! Something that answers requests: a hosted process or a closure.
//!
//! It takes and gives bytes, and knows no schema. Every invocation has a time limit, and ends with the body
//! of a response or with a [`Fault`] that says why there is none.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use serde_json::Value;
use tokio::time::Instant;

use crate::host::{DEFAULT_TIMEOUT, Process};
use crate::pool::Pool;
use crate::{Bootstrap, Fault, Invocation};

type Function = dyn Fn(Value) -> Pin<Box<dyn Future<Output = Value> + Send>> + Send + Sync;

/// The two things that a handler can be.
#[derive(Clone)]
enum Kind {
    Process { bootstrap: Bootstrap, processes: Arc<Pool<Process>> },
    Function(Arc<Function>),
}

/// A resource type's handler, in any language. Its processes end with their children when this is
/// dropped, and on Unix also when this program is killed.
///
/// ```
/// use cfn_local::Handler;
/// use serde_json::json;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// let handler = Handler::function(async |_request| json!({ "status": "SUCCESS" }));
/// let invocation = handler.invoke(br#"{ "action": "DELETE" }"#.to_vec()).await;
/// assert_eq!(invocation.response.unwrap(), br#"{"status":"SUCCESS"}"#);
/// # }
/// ```
pub struct Handler(Kind);

impl Handler {
    /// Hosts a bootstrap behind the Lambda Runtime API. As in Lambda, the process starts with the
    /// first invocation, serves one at a time, and starts again after a crash or a timeout.
    ///
    /// Invocations wait for each other, unless [`Bootstrap::concurrency`] allows several processes.
    pub fn process(bootstrap: Bootstrap) -> Self {
        let processes = Arc::new(Pool::new(bootstrap.concurrency));
        Self(Kind::Process { bootstrap, processes })
    }

    /// Calls a closure with each request, for at most 60 seconds. `Router::into_fn` in `cfn-handler` gives one.
    pub fn function<F, R>(function: F) -> Self
    where
        F: Fn(Value) -> R + Send + Sync + 'static,
        R: Future<Output = Value> + Send + 'static,
    {
        Self(Kind::Function(Arc::new(move |request| Box::pin(function(request)))))
    }

    /// Sends one payload and waits for the answer.
    pub async fn invoke(&self, payload: Vec<u8>) -> Invocation {
        self.invoke_until(payload, None).await
    }

    /// Like [`Self::invoke`], but times out at `cutoff` if that comes before the function's own timeout.
    pub(crate) async fn invoke_until(&self, payload: Vec<u8>, cutoff: Option<Instant>) -> Invocation {
        match &self.0 {
            Kind::Function(function) => invoke_function(function.as_ref(), &payload, cutoff).await,
            Kind::Process { bootstrap, processes } => {
                invoke_process(bootstrap, processes, payload.into(), cutoff).await
            }
        }
    }

    /// Ends every process, so that the next invocation is a cold start. A closure is not affected.
    ///
    /// Invocations that are under way finish first.
    pub async fn restart(&self) {
        if let Kind::Process { processes, .. } = &self.0 {
            processes.when_idle(Vec::clear).await;
        }
    }

    /// The id of the running process, if there is one. Of several, it is the one that answered last.
    ///
    /// Invocations that are under way finish first.
    pub async fn process_id(&self) -> Option<u32> {
        match &self.0 {
            Kind::Process { processes, .. } => processes.when_idle(|idle| idle.last()?.id()).await,
            Kind::Function(_) => None,
        }
    }

    /// Another handle on the same processes or closure.
    pub(crate) fn share(&self) -> Self {
        Self(self.0.clone())
    }

    /// How the process is started. A closure has none.
    pub(crate) fn bootstrap(&self) -> Option<&Bootstrap> {
        match &self.0 {
            Kind::Process { bootstrap, .. } => Some(bootstrap),
            Kind::Function(_) => None,
        }
    }

    pub(crate) fn is_process(&self) -> bool {
        matches!(self.0, Kind::Process { .. })
    }

    /// Whether requests may name a log group without the handler reaching for AWS.
    pub(crate) fn has_log_sink(&self) -> bool {
        match &self.0 {
            Kind::Process { bootstrap, .. } => bootstrap.log_sink,
            Kind::Function(_) => true,
        }
    }
}

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Process { bootstrap, .. } => write!(f, "Handler({bootstrap})"),
            Kind::Function(_) => f.write_str("Handler(closure)"),
        }
    }
}

async fn invoke_function(function: &Function, payload: &[u8], cutoff: Option<Instant>) -> Invocation {
    let started = Instant::now();
    let limit = cutoff.map_or(DEFAULT_TIMEOUT, |cutoff| DEFAULT_TIMEOUT.min(cutoff - started));
    let response = match serde_json::from_slice(payload) {
        Ok(request) => match tokio::time::timeout(limit, function(request)).await {
            Ok(response) => Ok(response.to_string().into_bytes()),
            Err(_) => Err(Fault::TimedOut(limit)),
        },
        Err(error) => Err(Fault::Function(format!("the request is not JSON: {error}"))),
    };
    Invocation::without_log(response, started)
}

async fn invoke_process(
    bootstrap: &Bootstrap,
    processes: &Pool<Process>,
    payload: Bytes,
    cutoff: Option<Instant>,
) -> Invocation {
    let started = Instant::now();
    let mut place = processes.place(Process::is_ready).await;

    loop {
        // The process leaves its place for the invocation. If the caller drops this future half way, the process
        // is dropped too, so its late answer cannot be taken for the answer to the next request.
        let mut process = match place.content.take() {
            Some(process) => process,
            None => match Process::start(bootstrap).await {
                Ok(process) => process,
                Err(error) => {
                    let fault = Fault::Start(format!("{bootstrap}: {error}"));
                    return Invocation::without_log(Err(fault), started);
                }
            },
        };

        let invocation = process.invoke(payload.clone(), cutoff).await;
        // A runtime may answer and then exit, as ours does when a handler is stuck. Lambda starts a new one.
        if process.has_retired() {
            continue;
        }
        if process.is_ready() {
            place.content = Some(process);
        }
        return invocation;
    }
}
