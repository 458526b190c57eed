//! Which key a property has in a service's JSON: by a rule, or by an exception for its path.

use cfn_schema::{PropertyPath, Schema, Shape, ShapeId, with_plain_acronyms};
use heck::{ToLowerCamelCase, ToSnakeCase};

use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub(super) enum Case {
    Snake,
    Camel,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Exception {
    Rename(String),
    KeepKeys,
    NeverSend,
    Skip,
}

#[derive(Clone, Debug)]
pub(super) struct Spelling {
    pub case: Case,
    pub exceptions: Vec<(PropertyPath, Exception)>,
}

impl Spelling {
    /// Fails if an exception is for something else than a declared property, and so would never apply.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        for (path, _) in &self.exceptions {
            if !leads_to_field(schema, schema.model, path.segments()) {
                return Err(Error::internal(format!(
                    "The handler's ApiFormat names {path}, which is no property of {}",
                    schema.type_name
                )));
            }
        }
        Ok(())
    }

    /// Whether the property at `place` has this exception.
    pub fn has(&self, place: &[String], exception: &Exception) -> bool {
        self.at(place).any(|found| found == exception)
    }

    /// The key of the property `name`, whose own path is `place`.
    pub fn key(&self, place: &[String], name: &str) -> String {
        for exception in self.at(place).rev() {
            if let Exception::Rename(key) = exception {
                return key.clone();
            }
        }
        let is_within_kept = (1..place.len()).any(|length| self.has(&place[..length], &Exception::KeepKeys));
        // A name such as `$ref` or `x-trace` is the service's own, and would lose its symbols.
        let is_words = name.chars().all(|c| c.is_ascii_alphanumeric());
        if is_within_kept || !is_words {
            return name.into();
        }
        match self.case {
            Case::Snake => with_plain_acronyms(name).to_snake_case(),
            Case::Camel if name.starts_with(|c: char| c.is_ascii_lowercase()) => name.into(),
            Case::Camel => with_plain_acronyms(name).to_lower_camel_case(),
        }
    }

    fn at<'s>(&'s self, place: &'s [String]) -> impl DoubleEndedIterator<Item = &'s Exception> {
        self.exceptions
            .iter()
            .filter(move |(path, _)| path.segments() == place)
            .map(|(_, exception)| exception)
    }
}

/// Whether `segments` end at a declared property. Items and the values of maps are reached by `*` alone.
fn leads_to_field(schema: &Schema, id: ShapeId, segments: &[String]) -> bool {
    let Some((first, rest)) = segments.split_first() else { return false };
    let shape = &schema[id];
    if let Some(field) = shape.field(first) {
        return rest.is_empty() || leads_to_field(schema, field.shape, rest);
    }
    let is_union = matches!(shape, Shape::Kinds(_) | Shape::Nullable(_));
    shape.parts().into_iter().any(|part| {
        if is_union {
            leads_to_field(schema, part, segments)
        } else {
            first == "*" && leads_to_field(schema, part, rest)
        }
    })
}
