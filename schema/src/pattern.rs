//! How translated patterns are stored in the constraints and compiled.

/// Stands in for `pattern`, which jsonschema would compile at start-up whether it is needed or not.
/// Its value is `[the pattern as written, its translation]`.
pub(crate) const KEYWORD: &str = "javaPattern";

pub(crate) fn compile(translated: &str) -> Result<fancy_regex::Regex, String> {
    fancy_regex::Regex::new(translated).map_err(|error| error.to_string())
}
