//! The log of one invocation.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Error;
use crate::callback::now_millis;
use cfn_schema::Secrets;

/// The most text that is kept for delivery.
const CAPACITY: usize = 10 << 20;
/// Room beyond that for the runtime's own lines, so that a flood cannot push out the failure's cause.
const RESERVE: usize = 1 << 20;
/// Room beyond that for the runtime's short lines, so that a huge cause cannot push out the outcome.
const LAST_RESERVE: usize = 16 << 10;
const SHORT_LINE: usize = 1024;

pub(crate) struct Journal(Mutex<State>);

#[derive(Default)]
struct State {
    /// Those of the request, and those that the handler added.
    secrets: Arc<Secrets>,
    /// `None` unless the lines are waiting to be delivered.
    lines: Option<Vec<(u64, String)>>,
    bytes: usize,
    dropped_lines: usize,
    dropped_bytes: usize,
    panic_location: Option<String>,
}

impl Journal {
    pub fn new(secrets: Secrets) -> Self {
        Self(Mutex::new(State { secrets: Arc::new(secrets), ..State::default() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn secrets(&self) -> Arc<Secrets> {
        self.state().secrets.clone()
    }

    pub(super) fn include_secrets(&self, more: &Secrets) {
        Arc::make_mut(&mut self.state().secrets).include(more);
    }

    /// Keeps a masked line for delivery, as far as there is room.
    pub(super) fn keep(&self, mut line: String, is_runtimes: bool) {
        let state = &mut *self.state();
        let Some(lines) = state.lines.as_mut() else { return };
        let limit = match is_runtimes {
            false => CAPACITY,
            true if line.len() > SHORT_LINE => CAPACITY + RESERVE,
            true => CAPACITY + RESERVE + LAST_RESERVE,
        };
        let room = limit.saturating_sub(state.bytes);
        if line.len() > room {
            let kept = line.floor_char_boundary(if room < SHORT_LINE { 0 } else { room });
            state.dropped_lines += 1;
            state.dropped_bytes += line.len() - kept;
            line = line[..kept].into();
        }
        if !line.is_empty() {
            state.bytes += line.len();
            // CloudWatch refuses a batch whose times go backwards, as a clock may.
            lines.push((now_millis().max(lines.last().map_or(0, |(time, _)| *time)), line));
        }
    }

    pub(super) fn note_panic_location(&self, location: String) {
        self.state().panic_location = Some(location);
    }

    pub fn explain_panic(&self, action: &str, panic: &(dyn Any + Send)) -> Error {
        let text =
            panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        let place =
            self.state().panic_location.take().map(|location| format!(" at {location}")).unwrap_or_default();
        Error::internal(format!(
            "{action} panicked{place}, which is the handler's bug: {}",
            text.unwrap_or("no message")
        ))
    }
}

#[cfg(feature = "delivery")]
impl Journal {
    pub fn start_keeping(&self) {
        self.state().lines = Some(Vec::new());
    }

    /// The lines so far, each with its time in milliseconds. Later ones are only printed.
    pub fn take_lines(&self) -> Vec<(u64, String)> {
        let mut state = self.state();
        let mut lines = state.lines.take().unwrap_or_default();
        if let Some((time, _)) = lines.last().filter(|_| state.dropped_lines > 0) {
            let State { dropped_lines, dropped_bytes, .. } = *state;
            let notice = format!(
                "WARN cfn_handler: dropped {dropped_bytes} bytes of {dropped_lines} lines, past the limit of 10 MiB an invocation"
            );
            lines.push((*time, notice));
        }
        lines
    }
}
