//! Ties a `tracing` span to an invocation's journal, and tracks which such spans a thread is in.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use tracing::span::Id;
use tracing::{Metadata, Span};

use super::journal::Journal;

const SPAN_NAME: &str = "invocation";

thread_local! {
    /// Hands a journal to the layer while its span is being made, since a span's fields cannot hold one.
    static OPENING: Cell<Option<Arc<Journal>>> = const { Cell::new(None) };
    /// The spans of invocations that this thread is in, innermost last. The panic hook reads this because
    /// it cannot ask the subscriber, whose locks the panicking code may hold.
    static ENTERED: RefCell<Vec<(Id, Arc<Journal>)>> = const { RefCell::new(Vec::new()) };
}

/// The span of an invocation. Whatever runs in it logs to `journal`, on any thread and at any time.
pub(crate) fn span(journal: &Arc<Journal>) -> Span {
    OPENING.set(Some(journal.clone()));
    let span = tracing::error_span!(parent: None, SPAN_NAME);
    // If the subscriber lacks our layer, nobody has taken the journal.
    OPENING.take();
    span
}

/// Whether this describes a span that [`span`] made.
pub(super) fn is_invocation(metadata: &Metadata<'_>) -> bool {
    metadata.name() == SPAN_NAME && metadata.target().starts_with("cfn_handler")
}

/// The journal for a span that is being made, if it is the span of an invocation.
pub(super) fn take_journal_of_new_span(metadata: &Metadata<'_>) -> Option<Arc<Journal>> {
    if is_invocation(metadata) { OPENING.take() } else { None }
}

/// Notes that this thread has entered a span that belongs to the invocation of `journal`.
pub(super) fn enter(span: &Id, journal: Arc<Journal>) {
    // A thread that is ending may have dropped the list already.
    let _ = ENTERED.try_with(|entered| entered.borrow_mut().push((span.clone(), journal)));
}

/// Notes that this thread has left a span, which need not belong to any invocation.
pub(super) fn exit(span: &Id) {
    let _ = ENTERED.try_with(|entered| {
        let mut entered = entered.borrow_mut();
        if let Some(position) = entered.iter().rposition(|(id, _)| id == span) {
            entered.remove(position);
        }
    });
}

/// The journal of the innermost invocation that this thread is in. It never panics, as a panic hook must not.
pub(super) fn innermost_journal() -> Option<Arc<Journal>> {
    let found = ENTERED.try_with(|entered| {
        let entered = entered.try_borrow().ok()?;
        let (_, journal) = entered.last()?;
        Some(journal.clone())
    });
    found.ok().flatten()
}
