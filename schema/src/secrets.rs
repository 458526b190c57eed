//! Keeps known secrets out of text.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::Value;

use crate::{MASK, Schema, Shape, mask_presigned_urls, scalar_text};

/// Masking anything shorter would garble ordinary words, and give the value away by doing so.
const MIN_CHARS: usize = 4;

/// Values that must not be shown. Those under four characters, and booleans, are not masked.
#[derive(Clone, Default)]
pub struct Secrets(BTreeSet<String>);

impl Schema {
    /// The scalars within a model's write-only values, except those that an `enum` lists for all to see.
    pub fn secret_scalars<'v>(&self, model: &'v Value) -> Vec<&'v Value> {
        let roots = self
            .write_only
            .iter()
            .flat_map(|path| path.select(model).into_iter().map(|value| (self.shape_at(path), value)));
        let (mut pending, mut found) = (Vec::from_iter(roots), Vec::new());
        while let Some((id, value)) = pending.pop() {
            match (value, id.and_then(|id| self.container(id, value))) {
                (Value::Array(items), Some(Shape::Array(array))) => {
                    pending.extend(items.iter().map(|item| (Some(array.items), item)))
                }
                (Value::Array(items), _) => pending.extend(items.iter().map(|item| (None, item))),
                (Value::Object(entries), shape) => {
                    pending.extend(
                        entries.iter().map(|(key, item)| (shape.and_then(|shape| shape.property(key)), item)),
                    );
                }
                (Value::String(text), _)
                    if id.is_some_and(
                        |id| matches!(&self[id], Shape::Enum(listed) if listed.contains(text)),
                    ) => {}
                _ => found.push(value),
            }
        }
        found
    }
}

impl Secrets {
    /// Adds the write-only values of a model.
    pub fn add_write_only(&mut self, schema: &Schema, model: &Value) {
        schema.secret_scalars(model).into_iter().for_each(|value| self.add_all(value));
    }

    /// Adds every string and number in `value`.
    pub fn add_all(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add_all(item)),
            Value::Object(entries) => entries.values().for_each(|item| self.add_all(item)),
            scalar => {
                if let Some(text) = scalar_text(scalar).filter(|text| text != "true" && text != "false") {
                    self.add(&text);
                }
            }
        }
    }

    /// Adds a secret as it is, and as `Debug` and JSON would spell it, also one within the other.
    pub fn add(&mut self, secret: &str) {
        if secret.chars().nth(MIN_CHARS - 1).is_none() {
            return;
        }
        let escapings = |text: &str| {
            [format!("{text:?}"), Value::from(text).to_string()]
                .map(|quoted| quoted[1..quoted.len() - 1].to_owned())
        };
        if secret.contains(|c: char| !c.is_ascii_graphic() || c == '"' || c == '\\') {
            for once in escapings(secret) {
                self.0.extend(escapings(&once));
                self.0.insert(once);
            }
        }
        self.0.insert(secret.into());
    }

    /// Masks the secrets in `text`, and presigned URLs.
    pub fn mask(&self, text: String) -> String {
        // All are found before any is replaced, or one secret inside another would leave the rest of it.
        let present = self.0.iter().filter(|secret| text.contains(secret.as_str()));
        let mut found: Vec<_> = present
            .flat_map(|secret| text.match_indices(secret))
            .map(|(at, secret)| (at, at + secret.len()))
            .collect();
        found.sort_unstable();
        let (mut masked, mut copied) = (String::new(), 0);
        for (start, end) in found {
            if start >= copied {
                masked.extend([&text[copied..start], MASK]);
            }
            copied = copied.max(end);
        }
        let masked = if copied == 0 { text } else { masked + &text[copied..] };
        match mask_presigned_urls(&masked) {
            Cow::Owned(unsigned) => unsigned,
            Cow::Borrowed(_) => masked,
        }
    }
}
