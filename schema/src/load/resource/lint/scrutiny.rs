//! How closely the registry checks a subschema, which depends on the keywords that lead to it.

use crate::load::document::subschemas::SCHEMA_MAPS;

/// The rules that the registry enforces at a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scrutiny {
    /// Draft 7, and its own rules.
    Full,
    /// Only draft 7: anywhere below `contains`.
    Draft7,
    /// None: anywhere below `patternProperties`.
    Unchecked,
}

impl Scrutiny {
    /// The scrutiny of the subschema at `pointer`. The outermost keyword that relaxes it decides.
    pub fn at(pointer: &str) -> Self {
        for keyword in keywords_in(pointer) {
            match keyword {
                "contains" => return Self::Draft7,
                "patternProperties" => return Self::Unchecked,
                _ => {}
            }
        }
        Self::Full
    }
}

/// Whether the subschema at `pointer` is the value of `keyword`, and not a property of that name.
pub(super) fn is_under_keyword(pointer: &str, keyword: &str) -> bool {
    keywords_in(pointer).last() == Some(&keyword)
}

/// The segments of a subschema's pointer, less the names that the author chose, which can look like keywords.
fn keywords_in(pointer: &str) -> Vec<&str> {
    let mut keywords = Vec::new();
    let mut segments = pointer.split('/');
    while let Some(keyword) = segments.next() {
        keywords.push(keyword);
        if SCHEMA_MAPS.contains(&keyword) {
            segments.next();
        }
    }
    keywords
}
