//! Resolves a resource's property lists against its shapes.
//!
//! Every path that is kept leads somewhere in the model. An entry that does not is reported and left out,
//! except in the primary identifier, where it is an error.

use serde_json::Value;

use super::pointers::{self, Indexed};
use super::tagging::{self, Tagging};
use crate::load::document::Bundle;
use crate::load::error::{LoadError, Problem, ProblemKind};
use crate::{PropertyPath, Schema, child_pointer};

/// Whether a schema must have a primary identifier.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Identifier {
    Required,
    Ignored,
}

/// Fills in the lists of `schema`, which has its shapes already.
pub(super) fn resolve(
    bundle: &Bundle,
    schema: &mut Schema,
    identifier: Identifier,
    problems: &mut Vec<Problem>,
) -> Result<(), LoadError> {
    let mut lists = Lists { bundle, problems };
    if identifier == Identifier::Required {
        schema.primary_identifier = lists.primary_identifier(schema)?;
    }
    schema.additional_identifiers = lists.additional_identifiers(schema)?;
    schema.read_only = lists.paths(schema, "/readOnlyProperties")?;
    schema.write_only = lists.write_only(schema)?;
    schema.create_only = lists.paths(schema, "/createOnlyProperties")?;
    schema.conditional_create_only = lists.paths(schema, "/conditionalCreateOnlyProperties")?;
    // Nothing acts on these two. They are resolved only so that their faults are reported.
    lists.paths(schema, "/deprecatedProperties")?;
    lists.paths(schema, "/nonPublicProperties")?;
    schema.tag_property = lists.tag_property(schema);
    Ok(())
}

/// Reads lists. In each method, `place` is a pointer into the document, and `written` is what stands there.
struct Lists<'b> {
    bundle: &'b Bundle,
    problems: &'b mut Vec<Problem>,
}

impl<'b> Lists<'b> {
    /// The items of a list, each with its place. An absent list has none.
    fn entries(&self, place: &str) -> Result<Vec<(String, &'b Value)>, LoadError> {
        let Some(written) = self.bundle.document.pointer(place) else { return Ok(Vec::new()) };
        let Value::Array(list) = written else {
            return Err(self.bundle.error(place, "this is not a list", "Write it as [\"/properties/Name\"]"));
        };
        Ok(list.iter().enumerate().map(|(index, entry)| (child_pointer(place, index), entry)).collect())
    }

    /// The paths of those entries of a list that lead somewhere.
    fn paths(&mut self, schema: &Schema, place: &str) -> Result<Vec<PropertyPath>, LoadError> {
        let mut paths = Vec::new();
        for (place, written) in self.entries(place)? {
            paths.extend(self.path(schema, &place, written));
        }
        Ok(paths)
    }

    /// The path of one entry. If it leads nowhere, or lacks a `*`, that is reported.
    fn path(&mut self, schema: &Schema, place: &str, written: &Value) -> Option<PropertyPath> {
        let as_written = written.as_str().and_then(pointers::parse);
        let Some(path) = as_written.as_ref().and_then(|path| pointers::with_wildcards(schema, path)) else {
            let remedy = "Write /properties/ and then the keys of the data, with * for array items";
            self.report(place, format!("{written} names no property"), remedy.into());
            return None;
        };
        if as_written.as_ref() != Some(&path) {
            let message = format!("{written} skips an array, so CloudFormation may ignore it");
            self.report(place, message, format!("Write /properties{path}"));
        }
        Some(path)
    }

    fn report(&mut self, place: &str, message: String, remedy: String) {
        self.problems.push(self.bundle.problem(ProblemKind::DeadPointer, place, message, remedy));
    }

    fn primary_identifier(&mut self, schema: &Schema) -> Result<Vec<PropertyPath>, LoadError> {
        let remedy = "List the properties that identify a resource, as in [\"/properties/Id\"]";
        let mut paths = Vec::new();
        for (place, written) in self.entries("/primaryIdentifier")? {
            let Some(path) = self.path(schema, &place, written).filter(|path| !path.has_wildcard()) else {
                return Err(self.bundle.error(&place, format!("{written} names no single property"), remedy));
            };
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        if paths.is_empty() {
            let message = "the type has no primary identifier";
            return Err(self.bundle.error("/primaryIdentifier", message, remedy));
        }
        Ok(paths)
    }

    /// Only those that are whole, since a part of an identifier could name several resources.
    fn additional_identifiers(&mut self, schema: &Schema) -> Result<Vec<Vec<PropertyPath>>, LoadError> {
        let mut identifiers = Vec::new();
        for (place, written) in self.entries("/additionalIdentifiers")? {
            let paths = self.paths(schema, &place)?;
            let is_whole = written.as_array().is_some_and(|parts| parts.len() == paths.len());
            if is_whole && !paths.is_empty() {
                identifiers.push(paths);
            }
        }
        Ok(identifiers)
    }

    /// Here an index is honoured too, because to ignore the entry would be to show a secret.
    fn write_only(&mut self, schema: &Schema) -> Result<Vec<PropertyPath>, LoadError> {
        let mut paths = Vec::new();
        for (place, written) in self.entries("/writeOnlyProperties")? {
            let as_written = written.as_str().and_then(pointers::parse);
            let indexed = as_written.and_then(|path| pointers::with_indexes(schema, &path));
            let Some(Indexed { general, kept }) = indexed else {
                paths.extend(self.path(schema, &place, written));
                continue;
            };
            let message = if kept == general {
                format!("{written} names an item that has no fixed place, so every item is kept secret")
            } else {
                format!("{written} keeps only that one item's value secret")
            };
            self.report(&place, message, format!("Write /properties{general}"));
            paths.push(kept);
        }
        Ok(paths)
    }

    /// Where a taggable type keeps its tags: where the schema says, or else in `Tags` if it has that.
    fn tag_property(&mut self, schema: &Schema) -> Option<PropertyPath> {
        let document = &self.bundle.document;
        if !Tagging::read(document).is_taggable() {
            return None;
        }
        if let Some(written) = document.pointer(tagging::PROPERTY_PLACE) {
            return self.path(schema, tagging::PROPERTY_PLACE, written);
        }
        let default = schema[schema.model].field(tagging::DEFAULT_PROPERTY)?;
        Some(PropertyPath::new(&default.name))
    }
}
