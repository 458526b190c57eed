//! Runs a bootstrap behind the Lambda Runtime API, with no container.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::process::{Child, Command};
use tokio::sync::{Mutex, mpsc};
use tokio::time::{Instant, sleep_until};

use crate::http::{self, Server};
use crate::sink::Sink;
use crate::{Fault, Invocation};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// Lambda allows ten seconds, but a laptop may be busy compiling.
const START_LIMIT: Duration = Duration::from_secs(60);
/// The most that Lambda takes as a response.
const MAX_RESPONSE: usize = 6_291_556;

/// How to start a handler's process. It inherits the environment, except for AWS credentials: in
/// CloudFormation, the function's own credentials are good for nothing either.
#[derive(Clone, Debug)]
pub struct Bootstrap {
    program: OsString,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    folder: Option<PathBuf>,
    timeout: Duration,
    pub(crate) log_sink: bool,
}

impl Bootstrap {
    /// A program to run, with a timeout of 60 seconds and a log sink.
    pub fn new(program: impl Into<OsString>) -> Self {
        let (args, env) = Default::default();
        Self { program: program.into(), args, env, folder: None, timeout: DEFAULT_TIMEOUT, log_sink: true }
    }

    /// Adds arguments.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets an environment variable.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Sets the working folder.
    #[must_use]
    pub fn current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Sets the function's timeout, up to a day.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.min(Duration::from_secs(24 * 60 * 60));
        self
    }

    /// Whether a loopback server stands in for the provider's CloudWatch, through
    /// `AWS_ENDPOINT_URL_CLOUDWATCH_LOGS` and `AWS_ENDPOINT_URL_CLOUDWATCH`. Without it, operations
    /// carry no provider credentials and no log group.
    #[must_use]
    pub fn log_sink(mut self, enabled: bool) -> Self {
        self.log_sink = enabled;
        self
    }
}

impl fmt::Display for Bootstrap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.program.display().fmt(f)
    }
}

/// What the runtime did, and when.
enum Signal {
    Fetched(Instant),
    Answered(Instant, Result<Vec<u8>, Fault>),
}

/// One execution environment.
pub(crate) struct Process {
    child: Child,
    payloads: mpsc::UnboundedSender<Vec<u8>>,
    signals: mpsc::UnboundedReceiver<Signal>,
    /// A file rather than a pipe: all that was written before an answer can be read right after it.
    output: File,
    timeout: Duration,
    /// When the process was started, until its first invocation.
    spawned: Option<Instant>,
    sink: Option<Sink>,
    _output_path: tempfile::TempPath,
    _runtime_api: Server,
}

impl Process {
    pub async fn start(bootstrap: &Bootstrap) -> io::Result<Self> {
        let (payloads, queue) = mpsc::unbounded_channel();
        let (signal, signals) = mpsc::unbounded_channel();
        let api = Arc::new(RuntimeApi { queue: Mutex::new(queue), signal, timeout: bootstrap.timeout });
        let runtime_api = Server::start(move |request| api.clone().answer(request)).await?;
        let sink = if bootstrap.log_sink { Some(Sink::start().await?) } else { None };
        let (writer, output_path) = tempfile::Builder::new().append(true).tempfile()?.into_parts();

        let mut command = Command::new(&bootstrap.program);
        command
            .args(&bootstrap.args)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .kill_on_drop(true);
        let region =
            std::env::var("AWS_REGION").or(std::env::var("AWS_DEFAULT_REGION")).unwrap_or("us-east-1".into());
        command.envs([
            ("AWS_LAMBDA_RUNTIME_API", runtime_api.address.to_string().as_str()),
            ("AWS_LAMBDA_FUNCTION_NAME", "TypeFunction"),
            ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256"),
            ("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST"),
            ("AWS_LAMBDA_LOG_GROUP_NAME", "/aws/lambda/TypeFunction"),
            ("AWS_LAMBDA_LOG_STREAM_NAME", "local"),
            ("AWS_REGION", &region),
            ("AWS_DEFAULT_REGION", &region),
            ("AWS_ACCESS_KEY_ID", "DUMMYPLATFORMKEY"),
            ("AWS_SECRET_ACCESS_KEY", "dummy-platform-secret"),
            ("AWS_SESSION_TOKEN", "dummy-platform-token"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("PYTHONUNBUFFERED", "1"),
        ]);
        if let Some(url) = sink.as_ref().map(Sink::url) {
            command.env("AWS_ENDPOINT_URL_CLOUDWATCH_LOGS", &url).env("AWS_ENDPOINT_URL_CLOUDWATCH", &url);
        }
        command.envs(bootstrap.env.iter().cloned());
        if let Some(folder) = &bootstrap.folder {
            command.current_dir(folder);
        }
        // A group of its own: Ctrl-C leaves it alive for the clean-up, and its children end with it.
        #[cfg(unix)]
        command.process_group(0);
        let (output, spawned) = (File::open(&output_path)?, Some(Instant::now()));
        let (child, timeout) = (command.spawn()?, bootstrap.timeout);
        Ok(Self {
            child,
            payloads,
            signals,
            output,
            timeout,
            spawned,
            sink,
            _output_path: output_path,
            _runtime_api: runtime_api,
        })
    }

    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    pub fn if_alive(mut self) -> Option<Self> {
        matches!(self.child.try_wait(), Ok(None)).then_some(self)
    }

    pub async fn invoke(&mut self, payload: Vec<u8>) -> Invocation {
        let spawned = self.spawned.take();
        let mut started = spawned.unwrap_or_else(Instant::now);
        let (mut limit, mut deadline) = (START_LIMIT, started + START_LIMIT);
        let _ = self.payloads.send(payload);
        let (ended, response) = loop {
            tokio::select! {
                biased;
                Some(signal) = self.signals.recv() => match signal {
                    Signal::Fetched(at) => {
                        (started, limit, deadline) = (spawned.unwrap_or(at), self.timeout, at + self.timeout);
                    }
                    Signal::Answered(at, response) => break (at, response),
                },
                status = self.child.wait() => {
                    let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
                    break (Instant::now(), Err(Fault::Exited(status)));
                }
                () = sleep_until(deadline) => break (deadline, Err(Fault::TimedOut(limit))),
            }
        };
        let mut printed = Vec::new();
        let _ = self.output.read_to_end(&mut printed);
        let delivered = self.sink.as_ref().map(Sink::take_lines).unwrap_or_default();
        // Most runtimes write each line to both places.
        let log = if printed.is_empty() { delivered } else { String::from_utf8_lossy(&printed).into_owned() };
        Invocation { response, log, elapsed: ended - started }
    }
}

#[cfg(unix)]
impl Drop for Process {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(group) = self.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

struct RuntimeApi {
    queue: Mutex<mpsc::UnboundedReceiver<Vec<u8>>>,
    signal: mpsc::UnboundedSender<Signal>,
    timeout: Duration,
}

impl RuntimeApi {
    async fn answer(self: Arc<Self>, request: http::Request) -> http::Response {
        let body = request.body();
        let response = match request.uri().path().rsplit('/').next() {
            Some("next") => return self.next().await,
            Some("response") if body.len() > MAX_RESPONSE => {
                Err(Fault::Malformed(format!("it has {} bytes, and Lambda takes {MAX_RESPONSE}", body.len())))
            }
            Some("response") => Ok(body.to_vec()),
            Some("error") => Err(Fault::Function(String::from_utf8_lossy(body).into_owned())),
            _ => return http::json(404, "{}"),
        };
        let _ = self.signal.send(Signal::Answered(Instant::now(), response));
        http::json(202, r#"{"status":"OK"}"#)
    }

    async fn next(&self) -> http::Response {
        let Some(payload) = self.queue.lock().await.recv().await else { return http::json(500, "{}") };
        let deadline = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default() + self.timeout;
        let mut response = http::json(200, payload);
        for (name, value) in [
            ("lambda-runtime-aws-request-id", uuid::Uuid::new_v4().to_string().as_str()),
            ("lambda-runtime-deadline-ms", &deadline.as_millis().to_string()),
            (
                "lambda-runtime-invoked-function-arn",
                "arn:aws:lambda:us-east-1:123456789012:function:TypeFunction",
            ),
        ] {
            http::set_header(&mut response, name, value);
        }
        let _ = self.signal.send(Signal::Fetched(Instant::now()));
        response
    }
}
