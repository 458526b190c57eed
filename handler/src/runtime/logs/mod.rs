//! Finds the invocation that a `tracing` event belongs to, masks it, and writes it to that one's journal.
//!
//! A line is masked before it is printed or kept, and is never kept for another tenant's log group.

mod journal;
mod layer;
mod panics;
mod process;
mod spans;

use std::sync::Arc;

use cfn_schema::Secrets;
use tracing_subscriber::layer::SubscriberExt;

pub(super) use journal::Journal;
#[cfg(feature = "delivery")]
pub(super) use journal::Line;
use journal::Writer;
pub use layer::LogLayer;
use process::Source;
pub(crate) use process::Tenant;
pub(super) use process::avoid_standard_output;
#[cfg(feature = "delivery")]
pub(super) use process::only_print_on_this_thread;
pub(super) use spans::span;

/// Sets the subscriber, unless the author has, and a panic hook that masks secrets.
pub(super) fn install() {
    if !tracing::dispatcher::has_been_set() {
        let subscriber = tracing_subscriber::registry().with(LogLayer::new().alone());
        // It fails only if another thread has just set a subscriber, and the author's comes first.
        let _ = tracing::subscriber::set_global_default(subscriber);
    }
    std::panic::set_hook(Box::new(panics::log_panic));
}

/// Begins an invocation of the Lambda process. Call it in the task that will run the invocation.
pub(super) fn begin_invocation(journal: &Arc<Journal>, tenant: Tenant) {
    process::begin(journal, tenant);
    if !LogLayer::has_been_made() {
        let advice = "WARN cfn_handler: nothing is logged here, because the handler's own subscriber lacks cfn_handler::LogLayer";
        Source::find(Some(journal.clone())).write(advice.into(), Writer::Runtime);
    }
}

/// Masks text that the invocation of `journal` sends out.
pub(super) fn mask(journal: &Arc<Journal>, text: String) -> String {
    Source::find(Some(journal.clone())).mask(text)
}

/// Masks `secret` from now on, in the invocation of `journal` and in the later ones of this process.
pub(super) fn add_secret(journal: &Journal, secret: &str) {
    let mut added = Secrets::default();
    added.add_declared(secret);
    journal.include_secrets(&added);
    process::remember(&added);
}
