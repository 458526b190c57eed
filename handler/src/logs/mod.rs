//! Finds the invocation that a `tracing` event belongs to, and writes it to that one's journal.

mod journal;
mod layer;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use tokio::task;
use tracing_subscriber::layer::SubscriberExt;

use cfn_schema::Secrets;
pub(crate) use journal::Journal;
pub use layer::LogLayer;

const SPAN_NAME: &str = "invocation";

/// The latest invocation of a Lambda process, which serves one at a time, and the task that runs it.
static CURRENT: RwLock<Option<(Arc<Journal>, task::Id)>> = RwLock::new(None);
static HAS_LAYER: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Hands a journal to the layer while its span is being made.
    static OPENING: Cell<Option<Arc<Journal>>> = const { Cell::new(None) };
}

/// The span of an invocation. Whatever runs in it logs to `journal`, on any thread and at any time.
pub(crate) fn span(journal: &Arc<Journal>) -> tracing::Span {
    OPENING.set(Some(journal.clone()));
    let span = tracing::error_span!(parent: None, SPAN_NAME);
    OPENING.take();
    span
}

/// Gives `journal` the events that have no span: those of this task and of any spawned from now on.
pub(crate) fn make_current(journal: &Arc<Journal>) {
    *CURRENT.write().unwrap_or_else(PoisonError::into_inner) = task::try_id().map(|id| (journal.clone(), id));
    if !HAS_LAYER.load(Ordering::Relaxed) {
        let advice = "WARN cfn_handler: nothing is logged here, because the handler's own subscriber lacks cfn_handler::LogLayer";
        journal.write(advice.into(), true, true);
    }
}

/// The latest journal, and whether the calling task is part of its invocation.
fn current() -> (Arc<Journal>, bool) {
    match &*CURRENT.read().unwrap_or_else(PoisonError::into_inner) {
        // Task ids rise, so a lower one was left running by an earlier invocation.
        Some((journal, first)) => (journal.clone(), task::try_id().is_some_and(|id| id >= *first)),
        None => (Arc::new(Journal::new(Secrets::default())), false),
    }
}

/// Sets the subscriber, unless the author has, and a panic hook that masks secrets.
pub(crate) fn install() {
    if !tracing::dispatcher::has_been_set() {
        let _ = tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(LogLayer::new().alone()),
        );
    }
    std::panic::set_hook(Box::new(|panic| {
        let ((journal, belongs), backtrace) = (current(), Backtrace::capture());
        if let Some(location) = panic.location().filter(|_| belongs) {
            journal.note_panic_location(location.to_string());
        }
        let trace = if backtrace.status() == BacktraceStatus::Captured {
            format!("\n{backtrace}")
        } else {
            String::new()
        };
        journal.write(format!("ERROR {panic}{trace}"), belongs, true);
    }));
}
