//! The panic hook. Rust's own would print a panic's text with its secrets, and to no log group.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic::PanicHookInfo;

use super::journal::Writer;
use super::process::Source;
use super::spans;

/// Logs a panic, and notes its place for the guard, which catches nothing but its text.
pub(super) fn log_panic(panic: &PanicHookInfo) {
    let source = Source::find(spans::innermost_journal());
    if let Some(journal) = source.journal()
        && let Some(location) = panic.location()
    {
        journal.note_panic_location(location.to_string());
    }
    let mut line = format!("ERROR {}", source.mask(panic.to_string()));
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        line += &format!("\n{backtrace}");
    }
    source.write(line, Writer::Runtime);
}
