//! Ends a handler together with its children, however this program ends.
//!
//! The handler leads a process group of its own, so that Ctrl-C leaves it alive for the clean-up. No
//! code of ours runs after SIGKILL, so a second process waits for our end of a pipe to close, and
//! then kills that group.

use std::io::{self, PipeWriter, Write};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// Reads the group's id, and then waits for the end of its input.
const WATCHDOG: &str = r#"read -r group && { read -r rest; kill -s KILL -- "-$group"; }"#;

/// A process group that is killed when this is dropped, or when this program dies.
pub(super) struct Group {
    /// `None` until the leader has been started.
    id: Option<Pid>,
    _watchdog: Child,
    /// Our end of the watchdog's input. The system closes it when this program dies.
    lifeline: PipeWriter,
}

impl Group {
    /// Starts the watchdog, before there is a handler that could be left behind.
    pub fn new() -> io::Result<Self> {
        let (input, lifeline) = io::pipe()?;

        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().kill_on_drop(true);
        watchdog.stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
        // A signal to our own group, as from a closed terminal, must not take the watchdog along.
        watchdog.process_group(0);

        let watchdog = watchdog.spawn().map_err(|error| io::Error::other(format!("/bin/sh: {error}")))?;
        Ok(Self { id: None, _watchdog: watchdog, lifeline })
    }

    /// Starts the leader of the group.
    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        let leader = command.process_group(0).spawn()?;
        if let Some(id) = leader.id() {
            self.id = id.try_into().ok().and_then(Pid::from_raw);
            self.lifeline.write_all(format!("{id}\n").as_bytes())?;
        }
        Ok(leader)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            let _ = kill_process_group(id, Signal::KILL);
        }
    }
}
