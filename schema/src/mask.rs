//! Keeps secrets out of what is returned or shown.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use crate::Schema;

/// What is shown in place of a secret.
pub const MASK: &str = "****";

impl Schema {
    /// Removes the write-only values from a model.
    pub fn strip_write_only(&self, model: &mut Value) {
        self.write_only.iter().for_each(|path| path.remove(model));
    }

    /// A copy of `model` to show to people: write-only values and presigned URLs are masked.
    pub fn masked(&self, model: &Value) -> Value {
        let mut model = model.clone();
        for path in &self.write_only {
            path.for_each_mut(&mut model, |secret| *secret = MASK.into());
        }
        for_each_scalar(&mut model, &|scalar| {
            if let Some(Cow::Owned(masked)) = scalar.as_str().map(mask_presigned_urls) {
                *scalar = masked.into();
            }
        });
        model
    }
}

/// Turns every number and boolean into a string, as CloudFormation does on the way to a handler.
pub fn stringify(value: &mut Value) {
    for_each_scalar(value, &|scalar| {
        if scalar.is_number() || scalar.is_boolean() {
            *scalar = scalar.to_string().into();
        }
    });
}

/// The text of a string, number or boolean.
pub fn scalar_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}

fn for_each_scalar(value: &mut Value, action: &dyn Fn(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_scalar(item, action)),
        Value::Object(entries) => entries.values_mut().for_each(|item| for_each_scalar(item, action)),
        scalar => action(scalar),
    }
}

/// Masks each query string that carries a signature or a session token.
pub fn mask_presigned_urls(text: &str) -> Cow<'_, str> {
    let queries = signed_queries(text);
    if queries.is_empty() { text.into() } else { cover(text, &queries).into() }
}

/// Where the query strings of presigned URLs stand, in order.
pub(crate) fn signed_queries(text: &str) -> Vec<Range<usize>> {
    const SIGNS: [&str; 4] = ["signature=", "x-amz-credential=", "x-amz-security-token=", "sig="];
    let mut queries = Vec::new();
    let mut scanned = 0;
    while let Some(mark) = text[scanned..].find('?') {
        let start = scanned + mark + 1;
        let length = text[start..].find(|c: char| c.is_whitespace() || "\"'<>".contains(c));
        scanned = length.map_or(text.len(), |length| start + length);
        let query = text[start..scanned].to_ascii_lowercase();
        if SIGNS.iter().any(|sign| query.contains(sign)) {
            queries.push(start..scanned);
        }
    }
    queries
}

/// `text` with the mask in place of each stretch. They are in order, and do not overlap.
pub(crate) fn cover(text: &str, stretches: &[Range<usize>]) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for stretch in stretches {
        masked.extend([&text[copied..stretch.start], MASK]);
        copied = stretch.end;
    }
    masked + &text[copied..]
}
