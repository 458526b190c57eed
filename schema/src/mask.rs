//! Hides what is secret by its place or its form: write-only values, and the queries of presigned URLs.
//!
//! It needs to know no secret. To find a known one wherever it is repeated is the job of `secrets`.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use crate::Schema;
use crate::scalar::for_each_scalar;

/// What is shown in place of a secret.
pub const MASK: &str = "****";

impl Schema {
    /// Removes the write-only values from a model.
    pub fn strip_write_only(&self, model: &mut Value) {
        for path in &self.write_only {
            path.remove(model);
        }
    }

    /// Puts the mask in place of each write-only value of a model.
    pub(crate) fn mask_write_only(&self, model: &mut Value) {
        for path in &self.write_only {
            path.for_each_mut(model, |secret| *secret = MASK.into());
        }
    }

    /// A copy of `model` to show to people: write-only values and presigned URLs are masked.
    pub fn masked(&self, model: &Value) -> Value {
        let mut model = model.clone();
        self.mask_write_only(&mut model);
        for_each_scalar(&mut model, &|scalar| {
            if let Some(Cow::Owned(masked)) = scalar.as_str().map(mask_presigned_urls) {
                *scalar = masked.into();
            }
        });
        model
    }
}

/// Masks each query string that carries a signature or a session token.
///
/// ```
/// let masked = cfn_schema::mask_presigned_urls("GET https://example.com/a?X-Amz-Signature=f00 failed");
/// assert_eq!(masked, "GET https://example.com/a?**** failed");
/// ```
pub fn mask_presigned_urls(text: &str) -> Cow<'_, str> {
    let queries = signed_queries(text);
    if queries.is_empty() { text.into() } else { cover(text, &queries).into() }
}

/// Where the query strings of presigned URLs stand, in order.
pub(crate) fn signed_queries(text: &str) -> Vec<Range<usize>> {
    const SECRET_PARAMETERS: [&str; 4] = ["signature=", "x-amz-credential=", "x-amz-security-token=", "sig="];
    let ends_url = |c: char| c.is_whitespace() || "\"'<>".contains(c);
    let mut queries = Vec::new();
    let mut scanned = 0;
    while let Some(mark) = text[scanned..].find('?') {
        let start = scanned + mark + 1;
        let length = text[start..].find(ends_url);
        let end = length.map_or(text.len(), |length| start + length);
        let query = text[start..end].to_ascii_lowercase();
        if SECRET_PARAMETERS.iter().any(|parameter| query.contains(parameter)) {
            queries.push(start..end);
        }
        scanned = end;
    }
    queries
}

/// `text` with the mask in place of each stretch. They are in order, and do not overlap.
pub(crate) fn cover(text: &str, stretches: &[Range<usize>]) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for stretch in stretches {
        masked += &text[copied..stretch.start];
        masked += MASK;
        copied = stretch.end;
    }
    masked + &text[copied..]
}
