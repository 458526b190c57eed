//! Follows secrets through template functions: what a function makes of a secret is as secret as that was.
//!
//! A result is only added where masking the original would miss it.

use std::ops::Range;

use cfn_schema::Secrets as Masker;

use super::{Secrecy, Secrets};

impl Secrets {
    /// For `Fn::Base64`, whose result hides every secret in its input.
    pub fn follow_encoding(&mut self, plain: &str, encoded: &str) {
        if !self.no_echo.find(plain).is_empty() {
            self.add(encoded, Secrecy::NoEcho);
        } else if !self.all.find(plain).is_empty() {
            self.add(encoded, Secrecy::WriteOnly);
        }
    }

    /// For `Fn::Join` and `Fn::Sub`. A short secret is only recognised as a whole word, and joining can
    /// make it part of a longer one.
    pub fn follow_join(&mut self, parts: &[String], delimiter: &str, joined: &str) {
        if is_hidden_by_joining(&self.no_echo, parts, delimiter, joined) {
            self.add(joined, Secrecy::NoEcho);
        } else if is_hidden_by_joining(&self.all, parts, delimiter, joined) {
            self.add(joined, Secrecy::WriteOnly);
        }
    }

    /// For `Fn::Split`, which can cut a secret into pieces.
    pub fn follow_split(&mut self, whole: &str, delimiter: &str) {
        let no_echo = self.no_echo.find(whole);
        let all = self.all.find(whole);
        for piece in ranges_when_joined(whole.split(delimiter), delimiter) {
            if overlaps_any(&no_echo, &piece) {
                self.add(&whole[piece], Secrecy::NoEcho);
            } else if overlaps_any(&all, &piece) {
                self.add(&whole[piece], Secrecy::WriteOnly);
            }
        }
    }
}

/// Whether `masker` finds a secret in one of the parts, and not at that place in the joined text.
fn is_hidden_by_joining(masker: &Masker, parts: &[String], delimiter: &str, joined: &str) -> bool {
    let mut found_in_parts = Vec::new();
    for part in ranges_when_joined(parts.iter().map(String::as_str), delimiter) {
        for found in masker.find(&joined[part.clone()]) {
            found_in_parts.push(part.start + found.start..part.start + found.end);
        }
    }
    if found_in_parts.is_empty() {
        return false;
    }
    let found_in_whole = masker.find(joined);
    found_in_parts.iter().any(|found| !overlaps_any(&found_in_whole, found))
}

/// The bytes that each part takes in the joined text.
fn ranges_when_joined<'p>(
    parts: impl Iterator<Item = &'p str>,
    delimiter: &str,
) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    parts.map(move |part| {
        let range = start..start + part.len();
        start = range.end + delimiter.len();
        range
    })
}

/// Whether `range` shares a byte with one of `sorted`, which are in order and apart.
fn overlaps_any(sorted: &[Range<usize>], range: &Range<usize>) -> bool {
    let first_candidate = sorted.partition_point(|other| other.end <= range.start);
    sorted.get(first_candidate).is_some_and(|other| other.start < range.end)
}
