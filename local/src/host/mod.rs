//! Runs a bootstrap behind the Lambda Runtime API, with no container.

#[cfg(unix)]
mod group;
mod output;
mod process;
mod runtime_api;

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use process::Process;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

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
