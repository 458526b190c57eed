//! Lists the other spellings in which a secret reaches a log, so that each is masked like the secret.
//!
//! Escaped spellings are too many to list. `escapes` undoes those in the text instead.

use std::borrow::Cow;

use crate::mask_presigned_urls;
use crate::scalar::parse_number;

/// A shorter line of a secret, such as `fi` or `}`, is ordinary text.
const MIN_LINE_BYTES: usize = 20;
/// Enough for a key with its chain of certificates, without indexing every line of a long script.
const MAX_LINES: usize = 200;

/// The secret without the white space around it, and then its other spellings.
pub(super) fn of(secret: &str) -> Vec<Cow<'_, str>> {
    let secret = secret.trim();
    let mut forms = vec![Cow::Borrowed(secret)];

    // "007" reaches the handler as 7, and "1e3" as a float that prints as 1000 or 1000.0.
    if let Some(number) = parse_number(secret) {
        forms.push(number.to_string().into());
        if number.is_f64()
            && let Some(float) = number.as_f64()
        {
            forms.push(float.to_string().into());
        }
    }
    // The `Debug` output of a model has already masked the query of a presigned URL.
    if let Cow::Owned(unsigned) = mask_presigned_urls(secret) {
        forms.push(unsigned.into());
    }
    // The body of a form post has a plus sign for each space.
    if secret.contains(' ') {
        forms.push(secret.replace(' ', "+").into());
    }
    // Python prints bytes as `\xc3\xa9`, which reads as one character for each byte.
    if !secret.is_ascii() {
        forms.push(secret.bytes().map(char::from).collect());
    }
    // A key may be printed line by line, with a prefix before each.
    if secret.contains('\n') {
        let long_lines = secret.lines().map(str::trim).filter(|line| line.len() >= MIN_LINE_BYTES);
        forms.extend(long_lines.take(MAX_LINES).map(Cow::Borrowed));
    }
    forms
}
