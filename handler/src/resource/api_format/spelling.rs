//! Which key a property has in a service's JSON: by a rule, or by an exception for its path.

use cfn_schema::{Field, PropertyPath, Schema, Shape, ShapeId, with_plain_acronyms};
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
    /// Fails if an exception is for something else than a declared property, or cannot work there.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        for (path, exception) in &self.exceptions {
            let fault = match follow(schema, schema.model, path.segments()).and_then(|end| end.field) {
                None => "which is no property",
                // No answer could ever be read.
                Some(field) if field.always && *exception == Exception::Skip => {
                    "which cannot be skipped as it is required"
                }
                Some(_) => continue,
            };
            let type_name = &schema.type_name;
            return Err(Error::internal(format!("The ApiFormat of {type_name} names {path}, {fault}")));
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

/// Where a path leads.
pub(super) struct End<'s> {
    pub shape: ShapeId,
    /// `None` for an item, or the value of a map.
    field: Option<&'s Field>,
}

/// Follows a path from the shape `id`. Items and the values of maps are reached by `*` alone.
pub(super) fn follow<'s>(schema: &'s Schema, id: ShapeId, segments: &[String]) -> Option<End<'s>> {
    let Some((first, rest)) = segments.split_first() else { return Some(End { shape: id, field: None }) };
    let shape = &schema[id];
    match (shape, shape.field(first)) {
        (_, Some(field)) if rest.is_empty() => Some(End { shape: field.shape, field: Some(field) }),
        (_, Some(field)) => follow(schema, field.shape, rest),
        (Shape::Kinds(_) | Shape::Nullable(_), _) => {
            shape.parts().into_iter().find_map(|member| follow(schema, member, segments))
        }
        _ if first == "*" => follow(schema, *shape.parts().first()?, rest),
        _ => None,
    }
}
