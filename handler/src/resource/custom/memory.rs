//! Remembers which changes of create-only values this process was asked for, so that it knows their rollbacks.
//!
//! Lambda usually gives a rollback to the process that had the Update. It need not, so this is the last evidence
//! to be asked.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::request::Request;

/// How many changes a process remembers.
const REMEMBERED: usize = 1024;

/// A hash of each change, oldest first.
static CHANGES: Mutex<VecDeque<u64>> = Mutex::new(VecDeque::new());

/// Remembers the request's change, unless it undoes a remembered one. A second try would otherwise be taken for
/// the rollback of the rollback.
pub(super) fn remember(request: &Request) {
    if has_seen_the_reverse(request) {
        return;
    }
    let mut changes = changes();
    if changes.len() == REMEMBERED {
        changes.pop_front();
    }
    changes.push_back(forward(request));
}

/// Takes [`remember`] back, for a request that has turned out to be a rollback.
pub(super) fn forget(request: &Request) {
    let own = forward(request);
    changes().retain(|change| *change != own);
}

/// Whether this process was asked for the same change with old and new swapped. The stack still has the same
/// resource, so that change replaced nothing, and this request undoes it.
pub(super) fn has_seen_the_reverse(request: &Request) -> bool {
    let reverse = fingerprint(request, Some(&request.properties), request.old_properties.as_ref());
    changes().contains(&reverse)
}

fn changes() -> MutexGuard<'static, VecDeque<u64>> {
    CHANGES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn forward(request: &Request) -> u64 {
    fingerprint(request, request.old_properties.as_ref(), Some(&request.properties))
}

fn fingerprint(request: &Request, from: Option<&Value>, to: Option<&Value>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&request.ids.stack, &request.ids.logical_resource, &request.physical_id, from, to).hash(&mut hasher);
    hasher.finish()
}
