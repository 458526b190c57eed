//! Regular expressions in Java's dialect, which is CloudFormation's.

/// Stands in for `pattern` in the constraints: jsonschema would read that as ECMA's dialect, and compile
/// it at start-up whether it is needed or not. Its value is `[the pattern as written, its translation]`.
pub(crate) const KEYWORD: &str = "javaPattern";

/// A compiled `java.util.regex` pattern.
#[derive(Clone, Debug)]
pub struct Pattern(fancy_regex::Regex);

impl Pattern {
    /// Compiles a pattern, or says why that is not possible.
    #[cfg(feature = "load")]
    pub fn new(java: &str) -> Result<Self, String> {
        Self::from_translation(&crate::load::translate(java)?)
    }

    pub(crate) fn from_translation(translated: &str) -> Result<Self, String> {
        fancy_regex::Regex::new(translated).map(Self).map_err(|error| error.to_string())
    }

    /// Whether it matches anywhere in `text`. A search that the engine gives up on is no proof of a
    /// mismatch, and counts as a match.
    pub fn is_found_in(&self, text: &str) -> bool {
        self.0.is_match(text).unwrap_or(true)
    }
}
