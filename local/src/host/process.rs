//! One execution environment: a handler's process, with the servers that it talks to.
//!
//! As in Lambda, a process takes another request only if it answered the last one, and the function's
//! timeout runs from the moment at which it fetches a request.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use bytes::Bytes;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep_until};

use super::bootstrap::Bootstrap;
use super::output::Output;
use super::runtime_api::{FUNCTION_NAME, RuntimeApi, Signal};
use crate::sink::Sink;
use crate::{Fault, Invocation};

/// How long a process may take to fetch a request. Lambda allows ten seconds, but a laptop may be busy compiling.
const START_LIMIT: Duration = Duration::from_secs(60);

const MISDIRECTED: &str = "it was posted under another id than the request's Lambda-Runtime-Aws-Request-Id";

/// A running handler. It is killed when this is dropped.
pub(crate) struct Process {
    /// Fields are dropped in order. This one is first, so that the process is killed before its servers
    /// stop, and has no time to complain of that.
    #[cfg(unix)]
    _group: super::group::Group,
    child: Child,
    api: RuntimeApi,
    output: Output,
    sink: Option<Sink>,
    timeout: Duration,
    /// When the process was started. The first invocation takes this, since its time includes the start.
    spawned: Option<Instant>,
    /// Whether it answered its last request in a way after which Lambda would send it another.
    is_reusable: bool,
    /// Whether it had answered a request before the last, and ended without fetching that one.
    has_retired: bool,
}

impl Process {
    pub async fn start(bootstrap: &Bootstrap) -> io::Result<Self> {
        let api = RuntimeApi::start(bootstrap.timeout).await?;
        let sink = if bootstrap.log_sink { Some(Sink::start().await?) } else { None };
        let output = Output::open()?;
        let mut command = command(bootstrap, &api, sink.as_ref());
        command.stdin(Stdio::null()).stdout(output.writer()?).stderr(output.writer()?).kill_on_drop(true);

        #[cfg(unix)]
        let mut group = super::group::Group::new()?;
        let spawned = Some(Instant::now());
        #[cfg(unix)]
        let child = group.spawn(&mut command)?;
        #[cfg(not(unix))]
        let child = command.spawn()?;
        Ok(Self {
            #[cfg(unix)]
            _group: group,
            child,
            api,
            output,
            sink,
            timeout: bootstrap.timeout,
            spawned,
            is_reusable: false,
            has_retired: false,
        })
    }

    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// Whether it can take another request.
    pub fn is_ready(&mut self) -> bool {
        self.is_reusable && self.is_running()
    }

    /// Whether it has ended between two requests, so that the second is still to be served.
    pub fn has_retired(&self) -> bool {
        self.has_retired
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Hands the process one request, and collects its answer and its log. It times out at `cutoff` at the
    /// latest.
    pub async fn invoke(&mut self, payload: Bytes, cutoff: Option<Instant>) -> Invocation {
        let (response, elapsed) = self.exchange(payload, cutoff).await;

        let printed = self.output.take().await;
        let delivered = self.sink.as_ref().map(Sink::take_lines).unwrap_or_default();
        // Most runtimes both print each line and deliver it to the log group, so only one copy is kept.
        let log = if printed.is_empty() { delivered } else { printed };
        Invocation { response, log, elapsed }
    }

    /// The response, and how long it took.
    async fn exchange(
        &mut self,
        payload: Bytes,
        cutoff: Option<Instant>,
    ) -> (Result<Vec<u8>, Fault>, Duration) {
        let spawned = self.spawned.take();
        let mut started = spawned.unwrap_or_else(Instant::now);
        let mut limit = START_LIMIT;
        let mut deadline = started + limit;
        let mut was_misdirected = false;
        let mut is_fetched = false;

        self.is_reusable = false;
        let _ = self.api.payloads.send(payload);

        let fault = loop {
            deadline = deadline.min(cutoff.unwrap_or(deadline));
            let signal = tokio::select! {
                // A process may answer and exit at once. Its answer counts, so signals are looked at first.
                biased;
                Some(signal) = self.api.signals.recv() => signal,
                status = self.child.wait() => break exited(status),
                () = sleep_until(deadline) => break Fault::TimedOut(limit),
            };
            match signal {
                Signal::Fetched(at) => {
                    is_fetched = true;
                    started = spawned.unwrap_or(at);
                    limit = self.timeout;
                    deadline = at + limit;
                }
                Signal::Answered(at, response) => {
                    self.is_reusable = matches!(response, Ok(_) | Err(Fault::Function(_)));
                    return (response, at - started);
                }
                Signal::FailedToStart(body) => break Fault::Function(body),
                // Before this request was fetched, a stray answer can only be about an earlier one.
                Signal::Misdirected => was_misdirected = is_fetched,
                // A runtime that asks for more believes that it has answered. Waiting would only end in a timeout.
                Signal::Asked if was_misdirected => break Fault::Malformed(MISDIRECTED.into()),
                Signal::Asked => {}
            }
        };
        self.has_retired = spawned.is_none() && !is_fetched && matches!(fault, Fault::Exited(_));
        (Err(fault), Instant::now().min(deadline) - started)
    }
}

fn exited(status: io::Result<ExitStatus>) -> Fault {
    match status {
        Ok(status) => Fault::Exited(status.to_string()),
        Err(error) => Fault::Exited(error.to_string()),
    }
}

/// The bootstrap's command, with the environment that Lambda gives a function.
fn command(bootstrap: &Bootstrap, api: &RuntimeApi, sink: Option<&Sink>) -> Command {
    let mut command = Command::new(&bootstrap.program);
    command.args(&bootstrap.args);

    let region =
        std::env::var("AWS_REGION").or(std::env::var("AWS_DEFAULT_REGION")).unwrap_or("us-east-1".into());
    command.envs([
        ("AWS_LAMBDA_RUNTIME_API", api.server.address.to_string().as_str()),
        ("AWS_LAMBDA_FUNCTION_NAME", FUNCTION_NAME),
        ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256"),
        ("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST"),
        ("AWS_LAMBDA_LOG_GROUP_NAME", "/aws/lambda/TypeFunction"),
        // As in Lambda, each process has its own. `cfn-response` takes it for the physical id.
        ("AWS_LAMBDA_LOG_STREAM_NAME", &format!("local/{}", uuid::Uuid::new_v4().simple())),
        ("AWS_REGION", &region),
        ("AWS_DEFAULT_REGION", &region),
        ("AWS_ACCESS_KEY_ID", "DUMMYPLATFORMKEY"),
        ("AWS_SECRET_ACCESS_KEY", "dummy-platform-secret"),
        ("AWS_SESSION_TOKEN", "dummy-platform-token"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("PYTHONUNBUFFERED", "1"),
    ]);
    if let Some(url) = sink.map(Sink::url) {
        command.env("AWS_ENDPOINT_URL_CLOUDWATCH_LOGS", &url).env("AWS_ENDPOINT_URL_CLOUDWATCH", &url);
    }

    // The caller's own variables come last, so that they replace ours.
    command.envs(bootstrap.env.iter().cloned());
    if let Some(folder) = &bootstrap.folder {
        command.current_dir(folder);
    }
    command
}
