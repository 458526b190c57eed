//! Finds many secrets in one pass over a text.
//!
//! The secrets are kept sorted, so those that could stand at a position are the neighbours of the text
//! from there on. Unlike an automaton, this takes a new secret at any time without being built again,
//! and it also finds a secret whose end has been cut off.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;
use std::sync::Arc;

/// From this length on, a secret does not turn up inside other words by chance.
pub(super) const DISTINCT_BYTES: usize = 8;
/// Text that agrees with the start of a secret for this long is that secret, however it goes on.
const CONCLUSIVE_BYTES: usize = 64;
/// What follows the part of a string that Rust quotes when a slice of it panics.
const CUT_MARK: &[u8] = b"`[...]";
/// How many times over a text may be compared before stretches that are already found are skipped.
const EFFORT: usize = 8;
/// What the map and the allocator need for each secret, roughly.
const ENTRY_BYTES: usize = 64;

/// A secret in a text.
pub(super) struct Hit {
    pub range: Range<usize>,
    /// Whether it was declared a secret, and so is masked even inside a text that is left open.
    pub is_declared: bool,
}

/// A sorted set of secrets that can be searched for all at once.
#[derive(Clone, Default)]
pub(super) struct Index {
    /// Each secret, with whether it was declared one.
    secrets: BTreeMap<Arc<[u8]>, bool>,
    /// For each first byte of a secret, a bit for each second byte. It rules out most positions at once.
    beginnings: Vec<u64>,
    /// About how many bytes of memory the secrets take.
    size: usize,
}

impl Index {
    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Each secret, with whether it was declared one.
    pub fn entries(&self) -> impl Iterator<Item = (&Arc<[u8]>, bool)> {
        self.secrets.iter().map(|(secret, is_declared)| (secret, *is_declared))
    }

    pub fn insert(&mut self, secret: &[u8], is_declared: bool) {
        self.insert_shared(&secret.into(), is_declared);
    }

    /// Adds a secret without copying it. One that was ever declared stays declared.
    pub fn insert_shared(&mut self, secret: &Arc<[u8]>, is_declared: bool) {
        let Some(&first) = secret.first() else { return };
        self.beginnings.resize(256, 0);
        // Any byte may follow a secret that has only one.
        let seconds = secret.get(1).map_or(u64::MAX, |second| bit_of(*second));
        self.beginnings[usize::from(first)] |= seconds;
        let was_declared = self.secrets.entry(secret.clone()).or_insert_with(|| {
            self.size += secret.len() + ENTRY_BYTES;
            false
        });
        *was_declared |= is_declared;
    }

    /// Reports the secrets in `text`, except some that lie within a longer one.
    pub fn search(&self, text: &[u8], mut report: impl FnMut(Hit)) {
        if self.is_empty() {
            return;
        }
        let mut found_until = 0;
        let mut effort_left = EFFORT.saturating_mul(text.len());
        for (start, &first) in text.iter().enumerate() {
            let seconds = self.beginnings[usize::from(first)];
            if seconds == 0 || seconds & bit_of(text.get(start + 1).copied().unwrap_or(0)) == 0 {
                continue;
            }
            // A secret such as "aaaa..." matches at every position inside itself, at a quadratic cost.
            if effort_left == 0 && start + CONCLUSIVE_BYTES < found_until {
                continue;
            }
            let compared = self.search_at(&text[start..], |length, is_declared| {
                found_until = found_until.max(start + length);
                report(Hit { range: start..start + length, is_declared });
            });
            effort_left = effort_left.saturating_sub(compared);
        }
    }

    /// Reports the length of each secret with which `text` begins. Returns how many bytes it compared.
    fn search_at(&self, text: &[u8], mut report: impl FnMut(usize, bool)) -> usize {
        // No secret agrees with the text for longer than one of the two that sort next to it.
        let previous = self.last_up_to(text);
        let next = self.secrets.range::<[u8], _>((Included(text), Unbounded)).next();
        let neighbours = previous.into_iter().chain(next);
        let agreements = neighbours.map(|(secret, is_declared)| (agreement(secret, text), *is_declared));
        let Some((longest, is_declared)) = agreements.max() else { return 0 };
        let is_cut_off = longest >= DISTINCT_BYTES && text[longest..].starts_with(CUT_MARK);
        if longest >= CONCLUSIVE_BYTES || is_cut_off {
            report(longest, is_declared);
            return longest;
        }

        // Any secret that begins the text sorts before it, and is no longer than the agreement so far.
        let mut limit = longest;
        while let Some((secret, is_declared)) = self.last_up_to(&text[..limit]) {
            limit = agreement(secret, &text[..limit]);
            if limit == secret.len() {
                report(limit, *is_declared);
                // This one is masked wherever it stands, and covers the shorter ones.
                if limit >= DISTINCT_BYTES {
                    break;
                }
                limit -= 1;
            }
        }
        longest
    }

    /// The last secret that sorts before `text`, or equals it.
    fn last_up_to(&self, text: &[u8]) -> Option<(&Arc<[u8]>, &bool)> {
        self.secrets.range::<[u8], _>((Unbounded, Included(text))).next_back()
    }
}

/// The bit for a second byte. Four bytes share each bit, which only costs a needless search.
fn bit_of(byte: u8) -> u64 {
    1 << (byte % 64)
}

/// The length of the start that two texts share.
fn agreement(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}
