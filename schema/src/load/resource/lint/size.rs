//! The limit on the size of a schema, which does not depend on how its file is laid out.

use serde_json::Value;

use super::report::Report;

const REGISTRY_MAX_BYTES: usize = 60 * 1024;

/// Reports a schema that is too large.
pub(super) fn check(document: &Value, report: &mut Report) {
    let size = size_for_cfn(document);
    if size > REGISTRY_MAX_BYTES {
        let message = format!(
            "the schema has {size} bytes as `cfn` counts them, and it takes at most {REGISTRY_MAX_BYTES}"
        );
        report.invalid("", &message, "Shorten the descriptions");
    }
}

/// The length of Python's `json.dumps`: a space after each comma and colon, and nothing but printable ASCII.
fn size_for_cfn(value: &Value) -> usize {
    const SEPARATOR: usize = ", ".len();
    const BRACKETS: usize = "[]".len();
    const ESCAPE: usize = r"\u0000".len();
    let parts: Vec<usize> = match value {
        Value::Array(items) => items.iter().map(size_for_cfn).collect(),
        Value::Object(map) => {
            let key_size = |key: &str| size_for_cfn(&key.into());
            map.iter().map(|(key, child)| key_size(key) + SEPARATOR + size_for_cfn(child)).collect()
        }
        scalar => {
            let escaped_size = |c: char| if matches!(c, ' '..='~') { 1 } else { ESCAPE * c.len_utf16() };
            return scalar.to_string().chars().map(escaped_size).sum();
        }
    };
    let separators = SEPARATOR * parts.len().saturating_sub(1);
    BRACKETS + separators + parts.iter().sum::<usize>()
}
