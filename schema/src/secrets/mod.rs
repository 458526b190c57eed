//! The one masker. It keeps known secrets out of text, in time that is linear in that text.
//!
//! All secrets are found before any is replaced. Otherwise one secret inside another would spoil the
//! search for the outer one, and leave the rest of it to be read.

mod escapes;
mod forms;
mod index;
mod models;
mod ranges;
mod words;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use serde_json::Value;

use crate::mask::{cover, signed_queries};
use crate::scalar::parse_boolean;
use crate::{MASK, scalar_text};
use index::{Hit, Index};
use ranges::merged;

/// A shorter value turns up in any text by chance, so it is masked only if somebody declared it a secret.
const MIN_CHARS: usize = 4;

/// Values that must not be shown.
///
/// A secret of eight bytes or more is masked wherever it stands, and a shorter one only as a whole
/// word. Each is also recognised when it is recast to a number, escaped with backslashes or percent
/// signs, or cut off after 64 bytes or more.
///
/// ```
/// let mut secrets = cfn_schema::Secrets::default();
/// secrets.add("prod");
/// assert_eq!(secrets.mask("no product in prod".into()), "no product in ****");
/// ```
#[derive(Clone, Default)]
pub struct Secrets {
    index: Index,
    /// Texts that are public, even where a secret happens to equal a part of them.
    open: BTreeSet<String>,
}

impl Secrets {
    /// Adds a secret, unless it has fewer than four characters.
    pub fn add(&mut self, secret: &str) {
        if has_min_chars(secret.trim()) {
            for form in forms::of(secret) {
                self.index.insert(form.as_bytes(), false);
            }
        }
    }

    /// Adds a value that somebody has called a secret. It is masked however short or public it is.
    pub fn add_declared(&mut self, secret: &str) {
        for form in forms::of(secret) {
            self.index.insert(form.as_bytes(), true);
        }
    }

    /// [Adds](Self::add) every string and number in `value`.
    pub fn add_all(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add_all(item)),
            Value::Object(entries) => entries.values().for_each(|item| self.add_all(item)),
            scalar => {
                let Some(text) = scalar_text(scalar) else { return };
                // A boolean may have come as a string. To mask it would hide every `true` in the log.
                if parse_boolean(&text).is_none() {
                    self.add(&text);
                }
            }
        }
    }

    /// Keeps `text` readable even if a secret equals it or a part of it, unless that secret is
    /// [declared](Self::add_declared). This is for what a request names openly: its region and its account.
    pub fn leave_open(&mut self, text: &str) {
        self.open.insert(text.into());
    }

    /// Adds all that `other` knows.
    pub fn include(&mut self, other: &Self) {
        for (secret, is_declared) in other.index.entries() {
            self.index.insert_shared(secret, is_declared);
        }
        self.open.extend(other.open.iter().cloned());
    }

    /// Adds what is left of each secret once `earlier` has masked it.
    ///
    /// This is for text from a handler that masks the secrets it knows, and does not know the others.
    pub fn add_remainders(&mut self, earlier: &Self) {
        let mut remainders = Vec::new();
        for (secret, is_declared) in self.index.entries() {
            let remainder = earlier.mask(String::from_utf8_lossy(secret).into_owned());
            if remainder.as_bytes() != &**secret && remainder != MASK {
                remainders.push((remainder, is_declared));
            }
        }
        for (remainder, is_declared) in remainders {
            self.index.insert(remainder.as_bytes(), is_declared);
        }
    }

    /// About how many bytes of memory the secrets take.
    pub fn size(&self) -> usize {
        self.index.size()
    }

    /// The stretches of `text` that [`mask`](Self::mask) replaces, in order.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        find(&[self], text)
    }

    /// Masks the secrets in `text`, and presigned URLs.
    pub fn mask(&self, text: String) -> String {
        Self::mask_together(&[self], text)
    }

    /// Masks the secrets of several sets in one pass.
    pub fn mask_together(sets: &[&Self], text: String) -> String {
        let stretches = find(sets, &text);
        if stretches.is_empty() {
            return text;
        }
        cover(&text, &stretches)
    }

    /// Whether a hit is no more than a part of some open text.
    fn is_open(&self, text: &[u8], hit: &Range<usize>) -> bool {
        self.open.iter().any(|open| {
            let earliest_start = hit.end.saturating_sub(open.len());
            (earliest_start..=hit.start).any(|start| text[start..].starts_with(open.as_bytes()))
        })
    }
}

/// Shows none of the secrets.
impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

fn has_min_chars(text: &str) -> bool {
    text.chars().nth(MIN_CHARS - 1).is_some()
}

/// The stretches to mask, in order: presigned queries, and the secrets in each reading of `text`.
fn find(sets: &[&Secrets], text: &str) -> Vec<Range<usize>> {
    let mut found = signed_queries(text);
    if sets.iter().any(|set| !set.index.is_empty()) {
        found.extend(find_as_written(sets, text.as_bytes()));
        escapes::for_each_reading(text.as_bytes(), |reading| {
            let in_reading = find_as_written(sets, reading.bytes());
            found.extend(in_reading.into_iter().map(|range| reading.in_original(range)));
        });
    }
    // The search is by bytes, and a secret that was cut off may end inside a character.
    for range in &mut found {
        range.start = text.floor_char_boundary(range.start);
        range.end = text.ceil_char_boundary(range.end);
    }
    merged(found)
}

/// The secrets that stand in `text` as it is, without undoing any escape. The stretches may overlap.
fn find_as_written(sets: &[&Secrets], text: &[u8]) -> Vec<Range<usize>> {
    let mut distinct = Vec::new();
    let mut short = Vec::new();
    for set in sets {
        set.index.search(text, |Hit { range, is_declared }| {
            if !is_declared && sets.iter().any(|set| set.is_open(text, &range)) {
                return;
            }
            if range.len() >= index::DISTINCT_BYTES {
                distinct.push(range);
            } else {
                short.push(range);
            }
        });
    }
    let mut found = merged(distinct);
    let whole_words = words::keep_whole(text, short, &found);
    found.extend(whole_words);
    found
}
