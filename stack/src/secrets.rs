//! The values that must not be shown, wherever they turn up.

use std::collections::BTreeMap;
use std::ops::Range;

use cfn_schema::{MASK, Schema, mask_presigned_urls, scalar_text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A shorter text turns up by chance, so it is only masked where it stands as a word.
const DISTINCT_LENGTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Secrecy {
    NoEcho,
    WriteOnly,
}

#[derive(Clone, Default)]
pub(crate) struct Secrets {
    known: BTreeMap<String, Secrecy>,
    unsaved: Vec<(String, Secrecy)>,
}

impl Secrets {
    pub fn restore(&mut self, text: String, secrecy: Secrecy) {
        self.known.insert(text, secrecy);
    }

    pub fn take_unsaved(&mut self) -> Vec<(String, Secrecy)> {
        std::mem::take(&mut self.unsaved)
    }

    pub fn add(&mut self, text: &str, secrecy: Secrecy) {
        // Handlers often quote a value as JSON.
        let quoted = Value::from(text).to_string();
        for form in [text.trim(), &quoted[1..quoted.len() - 1]] {
            let is_new = self.known.get(form).is_none_or(|old| *old != secrecy && secrecy == Secrecy::NoEcho);
            if is_new && !form.trim().is_empty() {
                self.known.insert(form.into(), secrecy);
                self.unsaved.push((form.into(), secrecy));
            }
        }
    }

    /// Short values and booleans are left to the masking by path: as text they are everywhere.
    pub fn add_write_only(&mut self, schema: &Schema, model: &Value) {
        for text in schema.secret_scalars(model).into_iter().filter_map(scalar_text) {
            let is_distinct = text.len() >= DISTINCT_LENGTH && text.parse::<bool>().is_err();
            if is_distinct && text != crate::template::UNKNOWN {
                self.add(&text, Secrecy::WriteOnly);
            }
        }
    }

    /// Whether `text` is a secret that would not be recognised inside a longer word.
    pub fn is_short_secret(&self, text: &str) -> bool {
        text.len() < DISTINCT_LENGTH && self.known.contains_key(text)
    }

    /// Where secrets stand in `text`, in order of their start.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        occurrences(self.known.keys(), text)
    }

    pub fn mask(&self, text: &str) -> String {
        // URLs go first: a secret inside one could hide the signs by which it is known.
        let text = mask_presigned_urls(text);
        cover(&text, self.find(&text))
    }

    /// For our own sentences, which a write-only value such as `CREATE` must not garble, and for
    /// identifiers: a handler that builds one from a write-only value makes that part public.
    pub fn mask_no_echo(&self, text: &str) -> String {
        let text = mask_presigned_urls(text);
        let no_echo = self.known.iter().filter(|(_, secrecy)| **secrecy == Secrecy::NoEcho);
        cover(&text, occurrences(no_echo.map(|(secret, _)| secret), &text))
    }

    pub fn mask_value(&self, value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| self.mask_value(item)).collect(),
            Value::Object(entries) => {
                entries.iter().map(|(key, item)| (key.clone(), self.mask_value(item))).collect()
            }
            scalar => {
                let text = scalar_text(scalar).unwrap_or_default();
                let masked = self.mask(&text);
                if masked == text { scalar.clone() } else { masked.into() }
            }
        }
    }

    /// A masked value as text: a string as it is, and anything else as JSON.
    pub fn show(&self, value: &Value) -> String {
        let value = self.mask_value(value);
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    }
}

fn occurrences<'s>(secrets: impl Iterator<Item = &'s String>, text: &str) -> Vec<Range<usize>> {
    let is_word = |range: &Range<usize>| {
        !text[..range.start].ends_with(char::is_alphanumeric)
            && !text[range.end..].starts_with(char::is_alphanumeric)
    };
    let mut found: Vec<_> = secrets
        .filter(|secret| secret.len() <= text.len())
        .flat_map(|secret| text.match_indices(secret.as_str()).map(|(start, hit)| start..start + hit.len()))
        .filter(|range| range.len() >= DISTINCT_LENGTH || is_word(range))
        .collect();
    found.sort_by_key(|range| range.start);
    found
}

fn cover(text: &str, ranges: Vec<Range<usize>>) -> String {
    let (mut masked, mut done) = (String::new(), 0);
    for range in ranges {
        if range.start >= done {
            masked.extend([&text[done..range.start], MASK]);
        }
        done = done.max(range.end);
    }
    masked + &text[done..]
}
