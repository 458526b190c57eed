//! Joins stretches of a text, so that secrets that overlap or touch are covered by one mask.

use std::ops::Range;

/// The ranges in order, with those that overlap or touch made one.
pub(super) fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, previous| {
        let is_joined = next.start <= previous.end;
        if is_joined {
            previous.end = previous.end.max(next.end);
        }
        is_joined
    });
    ranges
}
