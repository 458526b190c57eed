//! The log of one invocation, and the secrets to mask in it.
//!
//! Its size is bounded, and however much a handler logs there is room left for how the call ended.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cfn_schema::Secrets;

use crate::clock::now_millis;

/// The most text that is kept for delivery.
const CAPACITY: usize = 10 << 20;
/// Room beyond that for the runtime's own lines, so that a flood cannot push out the failure's cause.
const RESERVE: usize = 1 << 20;
/// Room beyond that for the runtime's short lines, so that a huge cause cannot push out the outcome.
const LAST_RESERVE: usize = 16 << 10;
/// The longest line that may use the last reserve, and the least that is worth keeping of a cut line.
const SHORT_LINE: usize = 1024;

/// Who wrote a line, which decides how much room there is for it.
#[derive(Clone, Copy)]
pub(super) enum Writer {
    /// The author's code, or a library that it uses.
    Handler,
    /// This crate.
    Runtime,
}

/// A masked line that waits for delivery.
#[cfg_attr(not(feature = "delivery"), expect(dead_code, reason = "only delivery reads it"))]
pub(crate) struct Line {
    /// Milliseconds since the epoch, never less than those of the line before.
    pub time: u64,
    pub text: String,
}

/// Shared by every task and thread that logs for the invocation.
pub(crate) struct Journal(Mutex<State>);

#[derive(Default)]
struct State {
    /// Those of the request, and those that the handler added.
    secrets: Arc<Secrets>,
    /// `None` unless the lines are waiting to be delivered.
    lines: Option<Vec<Line>>,
    /// The size of all the text that has been kept, and the time of its last line.
    bytes: usize,
    last_time: u64,
    dropped_lines: usize,
    dropped_bytes: usize,
    /// The file, line and column of the latest panic.
    panic_location: Option<String>,
}

impl Journal {
    pub fn new(secrets: Secrets) -> Self {
        Self(Mutex::new(State { secrets: Arc::new(secrets), ..State::default() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn secrets(&self) -> Arc<Secrets> {
        self.state().secrets.clone()
    }

    pub fn include_secrets(&self, more: &Secrets) {
        Arc::make_mut(&mut self.state().secrets).include(more);
    }

    /// Goes back to what [`secrets`](Self::secrets) has given earlier.
    pub fn restore_secrets(&self, earlier: Arc<Secrets>) {
        self.state().secrets = earlier;
    }

    /// Keeps a masked line for delivery, as far as there is room.
    pub(super) fn keep(&self, mut line: String, writer: Writer) {
        let state = &mut *self.state();
        let Some(lines) = state.lines.as_mut() else { return };
        let limit = match writer {
            Writer::Handler => CAPACITY,
            Writer::Runtime if line.len() > SHORT_LINE => CAPACITY + RESERVE,
            Writer::Runtime => CAPACITY + RESERVE + LAST_RESERVE,
        };
        let room = limit.saturating_sub(state.bytes);
        if line.len() > room {
            let kept = if room < SHORT_LINE { 0 } else { line.floor_char_boundary(room) };
            state.dropped_lines += 1;
            state.dropped_bytes += line.len() - kept;
            line = line[..kept].into();
        }
        if !line.is_empty() {
            state.bytes += line.len();
            // CloudWatch refuses a batch whose times go backwards, as a clock may.
            state.last_time = now_millis().max(state.last_time);
            lines.push(Line { time: state.last_time, text: line });
        }
    }

    pub(super) fn note_panic_location(&self, location: String) {
        self.state().panic_location = Some(location);
    }

    pub fn take_panic_location(&self) -> Option<String> {
        self.state().panic_location.take()
    }
}

#[cfg(feature = "delivery")]
impl Journal {
    /// From now on, lines are kept as well as printed.
    pub fn start_keeping(&self) {
        self.state().lines = Some(Vec::new());
    }

    /// The lines since the last call of this.
    pub fn take_new_lines(&self) -> Vec<Line> {
        self.state().lines.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// The lines that are left, with a notice of any that were dropped. Later ones are only printed.
    pub fn take_last_lines(&self) -> Vec<Line> {
        let mut state = self.state();
        let mut lines = state.lines.take().unwrap_or_default();
        if state.dropped_lines > 0 {
            let State { dropped_lines, dropped_bytes, .. } = *state;
            let notice = format!(
                "WARN cfn_handler: dropped {dropped_bytes} bytes of {dropped_lines} lines, past the limit of 10 MiB an invocation"
            );
            lines.push(Line { time: state.last_time, text: notice });
        }
        lines
    }
}
