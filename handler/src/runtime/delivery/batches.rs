//! Cuts an invocation's lines into events and batches that PutLogEvents accepts.
//!
//! No text is lost or reordered here: a line that is too long for one event becomes several.

use aws_sdk_cloudwatchlogs::types::InputLogEvent;

use crate::Result;
use crate::runtime::logs::Line;

/// Under the 256 KB that CloudWatch's older limit allows an event, with room for a prefix such as `[2/3]`.
const MAX_EVENT_BYTES: usize = 255_000;
const MAX_BATCH_BYTES: usize = 1_048_576;
const MAX_BATCH_EVENTS: usize = 10_000;
/// What the service counts for each event besides its text.
const EVENT_OVERHEAD: usize = 26;
/// The size of the tail, the last batch. It is small enough to get through when full batches do not.
const MAX_TAIL_BYTES: usize = 64_000;

/// The most bytes that JSON makes of one byte of text.
const LONGEST_ESCAPE: usize = r"\u0000".len();

/// The events of one PutLogEvents call.
pub(super) type Batch = Vec<InputLogEvent>;

/// One event for each line, or several for a long one.
pub(super) fn events(lines: Vec<Line>) -> Result<Vec<InputLogEvent>> {
    let mut events = Vec::with_capacity(lines.len());
    for Line { time, text } in lines {
        for part in split(text) {
            events.push(InputLogEvent::builder().timestamp(time as i64).message(part).build()?);
        }
    }
    Ok(events)
}

/// The size that counts towards a batch's limit.
fn size(event: &InputLogEvent) -> usize {
    event.message.len() + EVENT_OVERHEAD
}

/// Whether one batch can hold all these events.
pub(super) fn fit_in_one(events: &[InputLogEvent]) -> bool {
    events.len() <= MAX_BATCH_EVENTS && events.iter().map(size).sum::<usize>() <= MAX_BATCH_BYTES
}

/// The index at which the tail begins: the last event, and as many before it as keep it small.
pub(super) fn start_of_tail(events: &[InputLogEvent]) -> usize {
    let mut bytes = 0;
    let mut fitting = 0;
    for event in events.iter().rev() {
        bytes += size(event);
        if bytes > MAX_TAIL_BYTES {
            break;
        }
        fitting += 1;
    }
    events.len().saturating_sub(fitting.max(1))
}

/// Whether these events are no more than a tail.
pub(super) fn is_small(events: &[InputLogEvent]) -> bool {
    events.iter().map(size).sum::<usize>() <= MAX_TAIL_BYTES
}

/// Takes as many of the first events as one batch can hold.
pub(super) fn take_first(events: &mut Vec<InputLogEvent>) -> Batch {
    let mut bytes = 0;
    let fits = |event: &&InputLogEvent| {
        bytes += size(event);
        bytes <= MAX_BATCH_BYTES
    };
    let count = events.iter().take(MAX_BATCH_EVENTS).take_while(fits).count();
    events.drain(..count).collect()
}

/// The events in their order, in as few batches as the limits allow.
pub(super) fn pack(mut events: Vec<InputLogEvent>) -> Vec<Batch> {
    let mut batches = Vec::new();
    while !events.is_empty() {
        batches.push(take_first(&mut events));
    }
    batches
}

/// A long line as numbered parts, each within the limit even once JSON has escaped it.
fn split(line: String) -> Vec<String> {
    if line.len() * LONGEST_ESCAPE <= MAX_EVENT_BYTES {
        return vec![line];
    }
    let mut starts = vec![0];
    let mut size = 0;
    for (index, character) in line.char_indices() {
        let escaped = match character {
            '"' | '\\' => 2,
            '\0'..' ' => LONGEST_ESCAPE,
            _ => character.len_utf8(),
        };
        size += escaped;
        if size > MAX_EVENT_BYTES {
            starts.push(index);
            size = escaped;
        }
    }
    let count = starts.len();
    if count == 1 {
        return vec![line];
    }
    let mut parts = Vec::with_capacity(count);
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).copied().unwrap_or(line.len());
        parts.push(format!("[{}/{count}] {}", index + 1, &line[start..end]));
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_sizes(sizes: impl IntoIterator<Item = usize>) -> Vec<InputLogEvent> {
        let lines = sizes.into_iter().map(|size| Line { time: 0, text: "x".repeat(size) });
        events(lines.collect()).unwrap()
    }

    #[test]
    fn a_batch_is_filled_to_the_services_limits_and_no_further() {
        // With the 26 bytes that the service adds to each, 1,024 lines of 998 bytes are exactly 1 MiB.
        for (size, most) in [(1, 10_000), (998, 1024)] {
            assert!(fit_in_one(&of_sizes(vec![size; most])));
            let one_more = of_sizes(vec![size; most + 1]);
            assert!(!fit_in_one(&one_more));
            assert_eq!(pack(one_more).iter().map(Vec::len).collect::<Vec<_>>(), [most, 1]);
        }
    }

    #[test]
    fn the_tail_is_small_but_never_empty() {
        assert_eq!(start_of_tail(&of_sizes([10, 10, 10])), 0);
        assert_eq!(start_of_tail(&of_sizes([10, 200_000, 10, 10])), 2);
        assert_eq!(start_of_tail(&of_sizes([30_000, 30_000, 30_000])), 1);
        assert_eq!(start_of_tail(&of_sizes([10, 200_000])), 1);
    }
}
