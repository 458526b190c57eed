//! The keywords of JSON Schema that judge one value and hold no subschema, here called assertions.
//!
//! The loader and the validator share this one list, so every assertion that is kept for the validator
//! can also be explained when it fails.

/// The limits of a number.
pub(crate) const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];

/// The limits of the size of a string, an array or an object.
pub(crate) const SIZES: [&str; 6] =
    ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];

/// Stands in for `pattern` in the constraints: jsonschema would read that as ECMA's dialect, and compile
/// it at start-up whether it is needed or not. Its value is `[the pattern as written, its translation]`,
/// with `null` for the translation of a pattern that cannot be compiled.
pub(crate) const JAVA_PATTERN: &str = "javaPattern";

/// Every assertion that is judged, in the order in which faults are reported.
///
/// `format` is not among them because it is never checked, nor `pattern`, which becomes [`JAVA_PATTERN`].
pub(crate) fn assertions() -> impl Iterator<Item = &'static str> {
    const GROUPS: &[&[&str]] =
        &[&["type", "const", "enum"], &BOUNDS, &["multipleOf"], &SIZES, &["uniqueItems"]];
    GROUPS.iter().copied().flatten().copied()
}
