//! Finds the invocation that a `tracing` event belongs to, masks it, and writes it to that one's journal.

mod journal;
mod layer;
mod process;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::{Cell, RefCell};
use std::io::Write;
use std::panic::PanicHookInfo;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cfn_schema::Secrets;
use tracing::span::Id;
use tracing_subscriber::layer::SubscriberExt;

pub(crate) use journal::Journal;
pub use layer::LogLayer;
use process::{Source, Tenant};

const SPAN_NAME: &str = "invocation";

static HAS_LAYER: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Hands a journal to the layer while its span is being made.
    static OPENING: Cell<Option<Arc<Journal>>> = const { Cell::new(None) };
    /// The spans of invocations that this thread is in. The panic hook cannot ask the subscriber, whose
    /// locks the panicking code may hold.
    static ENTERED: RefCell<Vec<(Id, Arc<Journal>)>> = const { RefCell::new(Vec::new()) };
}

/// The span of an invocation. Whatever runs in it logs to `journal`, on any thread and at any time.
pub(crate) fn span(journal: &Arc<Journal>) -> tracing::Span {
    OPENING.set(Some(journal.clone()));
    let span = tracing::error_span!(parent: None, SPAN_NAME);
    OPENING.take();
    span
}

/// Begins an invocation of the Lambda process, in the task that will run it.
pub(crate) fn begin_invocation(journal: &Arc<Journal>, tenant: Tenant) {
    process::begin(journal, tenant);
    if !HAS_LAYER.load(Ordering::Relaxed) {
        let advice = "WARN cfn_handler: nothing is logged here, because the handler's own subscriber lacks cfn_handler::LogLayer";
        write(&Source::find(Some(journal.clone())), advice.into(), true);
    }
}

/// Masks text that the invocation of `journal` sends out.
pub(crate) fn mask(journal: &Arc<Journal>, text: String) -> String {
    Source::find(Some(journal.clone())).mask(text)
}

/// Masks `secret` from now on, in the invocation of `journal` and in the later ones of this process.
pub(crate) fn add_secret(journal: &Journal, secret: &str) {
    let mut added = Secrets::default();
    added.add_declared(secret);
    journal.include_secrets(&added);
    process::remember(&added);
}

/// Prints a line that has been masked, and keeps it for delivery if it belongs to an invocation.
fn write(source: &Source, mut line: String, is_runtimes: bool) {
    line.push('\n');
    let _ = std::io::stdout().write_all(line.as_bytes());
    line.pop();
    if let Some(journal) = source.journal() {
        journal.keep(line, is_runtimes);
    }
}

/// Sets the subscriber, unless the author has, and a panic hook that masks secrets.
pub(crate) fn install() {
    if !tracing::dispatcher::has_been_set() {
        let _ = tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(LogLayer::new().alone()),
        );
    }
    std::panic::set_hook(Box::new(log_panic));
}

fn log_panic(panic: &PanicHookInfo) {
    let innermost = ENTERED.try_with(|entered| Some(entered.try_borrow().ok()?.last()?.1.clone()));
    let source = Source::find(innermost.ok().flatten());
    if let Some((journal, location)) = source.journal().zip(panic.location()) {
        journal.note_panic_location(location.to_string());
    }
    let mut line = format!("ERROR {}", source.mask(panic.to_string()));
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        line += &format!("\n{backtrace}");
    }
    write(&source, line, true);
}
