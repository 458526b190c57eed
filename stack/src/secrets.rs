//! The secrets of a stack: which there are, which are stored, and what template functions make of them.
//!
//! The masking itself is that of [`cfn_schema::Secrets`], as everywhere else.

use std::collections::BTreeMap;
use std::ops::Range;

use cfn_schema::{Schema, Secrets as Masker, scalar_text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Secrecy {
    /// The template calls it a secret, so it is masked however short it is, and in physical ids too.
    NoEcho,
    /// A write-only value, or a secret of the request that a model has repeated.
    WriteOnly,
}

#[derive(Clone, Default)]
pub(crate) struct Secrets {
    /// What the journal has or is about to get, so that commands which only read can mask it too.
    stored: BTreeMap<String, Secrecy>,
    unsaved: Vec<(String, Secrecy)>,
    all: Masker,
    no_echo: Masker,
}

impl Secrets {
    /// Takes in a secret from the journal.
    pub fn restore(&mut self, text: String, secrecy: Secrecy) {
        match secrecy {
            Secrecy::NoEcho => {
                self.all.add_declared(&text);
                self.no_echo.add_declared(&text);
            }
            Secrecy::WriteOnly => self.all.add(&text),
        }
        self.stored.insert(text, secrecy);
    }

    pub fn take_unsaved(&mut self) -> Vec<(String, Secrecy)> {
        std::mem::take(&mut self.unsaved)
    }

    pub fn add(&mut self, text: &str, secrecy: Secrecy) {
        let text = text.trim();
        let is_new = self.stored.get(text).is_none_or(|old| *old != secrecy && secrecy == Secrecy::NoEcho);
        if is_new && !text.is_empty() {
            self.restore(text.into(), secrecy);
            self.unsaved.push((text.into(), secrecy));
        }
    }

    /// Booleans are left to the masking by path: as text they are everywhere.
    pub fn add_write_only(&mut self, schema: &Schema, model: &Value) {
        for text in schema.secret_scalars(model).into_iter().filter_map(scalar_text) {
            if text.to_lowercase().parse::<bool>().is_err() && text != crate::template::UNKNOWN {
                self.add(&text, Secrecy::WriteOnly);
            }
        }
    }

    /// Masks the credentials and the type configuration in this command, without storing them.
    pub fn add_for_now(&mut self, of_requests: &Masker) {
        self.all.include(of_requests);
    }

    /// Keeps a text readable that is public, even if a write-only value equals it.
    pub fn leave_open(&mut self, text: &str) {
        self.all.leave_open(text);
    }

    /// Stores the secrets that `value` repeats, which is itself about to be stored and may become an output.
    pub fn store_those_in(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.store_those_in(item)),
            Value::Object(entries) => entries.values().for_each(|item| self.store_those_in(item)),
            scalar => {
                let text = scalar_text(scalar).unwrap_or_default();
                for found in self.all.find(&text) {
                    self.add(&text[found], Secrecy::WriteOnly);
                }
            }
        }
    }

    /// For a handler's operation, which masks them in one pass with its own.
    pub fn masker(&self) -> &Masker {
        &self.all
    }

    pub fn mask(&self, text: &str) -> String {
        self.all.mask(text.into())
    }

    /// For our own sentences, which a write-only value such as `CREATE` must not garble, and for
    /// identifiers: a handler that builds one from a write-only value makes that part public.
    pub fn mask_no_echo(&self, text: &str) -> String {
        self.no_echo.mask(text.into())
    }

    /// Masks the scalars of a template. Its keys stay, since they are how its parts are found.
    pub fn mask_value(&self, value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| self.mask_value(item)).collect(),
            Value::Object(entries) => {
                entries.iter().map(|(key, item)| (key.clone(), self.mask_value(item))).collect()
            }
            scalar => self.all.mask_value(scalar),
        }
    }

    /// A masked value as text: a string as it is, and anything else as JSON.
    pub fn show(&self, value: &Value) -> String {
        let value = self.all.mask_value(value);
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    }
}

/// What a function makes of a secret is as secret as that was.
impl Secrets {
    pub fn follow_encoding(&mut self, plain: &str, encoded: &str) {
        if !self.no_echo.find(plain).is_empty() {
            self.add(encoded, Secrecy::NoEcho);
        } else if !self.all.find(plain).is_empty() {
            self.add(encoded, Secrecy::WriteOnly);
        }
    }

    /// A short secret that is joined into a longer word would no longer be recognised.
    pub fn follow_join(&mut self, parts: &[String], delimiter: &str, joined: &str) {
        let is_hidden_by_joining = |masker: &Masker| {
            let mut in_parts = Vec::new();
            for place in places(parts.iter().map(String::as_str), delimiter) {
                let found = masker.find(&joined[place.clone()]);
                in_parts.extend(found.iter().map(|hit| place.start + hit.start..place.start + hit.end));
            }
            let in_whole = if in_parts.is_empty() { Vec::new() } else { masker.find(joined) };
            in_parts.iter().any(|hit| !overlaps_any(&in_whole, hit))
        };
        if is_hidden_by_joining(&self.no_echo) {
            self.add(joined, Secrecy::NoEcho);
        } else if is_hidden_by_joining(&self.all) {
            self.add(joined, Secrecy::WriteOnly);
        }
    }

    pub fn follow_split(&mut self, whole: &str, delimiter: &str) {
        let no_echo = self.no_echo.find(whole);
        let all = self.all.find(whole);
        for place in places(whole.split(delimiter), delimiter) {
            if overlaps_any(&no_echo, &place) {
                self.add(&whole[place], Secrecy::NoEcho);
            } else if overlaps_any(&all, &place) {
                self.add(&whole[place], Secrecy::WriteOnly);
            }
        }
    }
}

/// Where each part stands once they are joined.
fn places<'p>(parts: impl Iterator<Item = &'p str>, delimiter: &str) -> impl Iterator<Item = Range<usize>> {
    parts.scan(0, |start, part| {
        let place = *start..*start + part.len();
        *start = place.end + delimiter.len();
        Some(place)
    })
}

/// `stretches` are in order.
fn overlaps_any(stretches: &[Range<usize>], place: &Range<usize>) -> bool {
    let next = stretches.partition_point(|stretch| stretch.end <= place.start);
    stretches.get(next).is_some_and(|stretch| stretch.start < place.end)
}
