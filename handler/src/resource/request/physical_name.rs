//! Makes up a name for a resource that its template does not name.
//!
//! The same operation must get the same name from every release, or a repeated CREATE would make a second
//! resource. Any change to the result is a breaking change.

use std::hash::Hasher;

use crate::resource::call::Operation;

/// The number of characters that make a name unique.
const SUFFIX_LENGTH: u32 = 12;
/// Each of them is a digit in base 32.
const BITS_PER_DIGIT: u32 = 5;
const RADIX: u32 = 1 << BITS_PER_DIGIT;

/// The stack's name, the logical id and a suffix, joined by hyphens and shortened to `max_length`.
pub(super) fn physical_name(operation: &Operation, max_length: usize) -> String {
    let suffix = suffix(operation, max_length);
    let parts = [operation.stack_name(), operation.logical_resource_id.as_deref()];
    let mut words: Vec<String> = parts.into_iter().flatten().map(legal_characters).collect();
    // The suffix fits by itself, so this ends at the latest when the words are empty.
    while length_with_hyphens(&words) + suffix.len() > max_length {
        if let Some(longest) = words.iter_mut().max_by_key(|word| word.len()) {
            longest.pop();
        }
    }
    let trimmed = words.iter().map(|word| word.trim_matches('-'));
    let pieces: Vec<&str> = trimmed.chain([suffix.as_str()]).filter(|piece| !piece.is_empty()).collect();
    pieces.join("-")
}

/// A hash of what tells this operation from every other, in at most `max_length` digits.
fn suffix(operation: &Operation, max_length: usize) -> String {
    let stack_id = operation.stack_id.as_deref().unwrap_or_default();
    let logical_id = operation.logical_resource_id.as_deref().unwrap_or_default();
    let mut hasher = fnv::FnvHasher::default();
    for part in [stack_id, logical_id, &operation.token] {
        hasher.write(part.as_bytes());
        // No text holds this byte, so "ab", "c" cannot hash like "a", "bc".
        hasher.write_u8(0xFF);
    }
    let hash = hasher.finish();
    // FNV mixes its high bits best, so they come first, where a tight limit keeps them.
    let digit = |place: u32| {
        let bits = hash >> (u64::BITS - BITS_PER_DIGIT * place);
        char::from_digit(bits as u32 % RADIX, RADIX)
    };
    (1..=SUFFIX_LENGTH).filter_map(digit).take(max_length).collect()
}

fn legal_characters(part: &str) -> String {
    part.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "")
}

/// The length of the words, each with the hyphen that follows it.
fn length_with_hyphens(words: &[String]) -> usize {
    words.iter().filter(|word| !word.is_empty()).map(|word| word.len() + 1).sum()
}
