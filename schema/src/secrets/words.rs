//! Tells a short secret that stands as a word from the same letters inside a longer word.
//!
//! A password `prod` is thus masked in `prod_db`, and `product` stays readable.

use std::ops::Range;

use super::ranges::merged;

/// The `short` hits that are whole words, alone or together with the secrets that they touch.
///
/// `masked` is what is masked in any case, in order.
pub(super) fn keep_whole(
    text: &[u8],
    short: Vec<Range<usize>>,
    masked: &[Range<usize>],
) -> Vec<Range<usize>> {
    let touches_masked = |at: usize| {
        let next = masked.partition_point(|range| range.end < at);
        masked.get(next).is_some_and(|range| range.start <= at)
    };
    let is_edge = |at: usize| is_between_words(text, at) || touches_masked(at);
    // Adjacent short secrets can form a word together, so each merged run is tested as well.
    let runs = merged(short.clone());
    let candidates = short.into_iter().chain(runs);
    candidates.filter(|range| is_edge(range.start) && is_edge(range.end)).collect()
}

/// Only ASCII letters and digits make words, since many scripts have no spaces between theirs.
fn is_between_words(text: &[u8], at: usize) -> bool {
    let (before, after) = text.split_at(at);
    let is_inside_word = before.last().is_some_and(u8::is_ascii_alphanumeric)
        && after.first().is_some_and(u8::is_ascii_alphanumeric);
    !is_inside_word || ends_with_colour_code(before)
}

/// A terminal's colour code, such as `ESC[1;31m`, ends in a letter that belongs to no word.
fn ends_with_colour_code(text: &[u8]) -> bool {
    let Some(code) = text.strip_suffix(b"m") else { return false };
    let parameters = code.iter().rev().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
    code[..code.len() - parameters].ends_with(b"\x1b[")
}
