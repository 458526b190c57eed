//! Gives the work on nested stacks the call stack that it needs.
//!
//! Stacks can be nested a hundred deep, which is more than a thread with a small call stack has room for.

use std::pin::Pin;

/// Runs one level of nested stacks, on more call stack if little is left.
pub(crate) fn with_room_to_recurse<T>(level: impl FnOnce() -> T) -> T {
    const NEEDED_BYTES: usize = 1024 * 1024;
    const ADDED_BYTES: usize = 8 * NEEDED_BYTES;
    stacker::maybe_grow(NEEDED_BYTES, ADDED_BYTES, level)
}

/// A future that may contain itself, through a nested stack.
pub(crate) type Recursive<'r, T> = Pin<Box<dyn Future<Output = T> + Send + 'r>>;

/// Boxes such a future. Polling it goes through every level above it, so each level gets room in turn.
pub(crate) fn recursive<'r, T>(level: impl Future<Output = T> + Send + 'r) -> Recursive<'r, T> {
    let mut level = Box::pin(level);
    Box::pin(std::future::poll_fn(move |context| with_room_to_recurse(|| level.as_mut().poll(context))))
}
