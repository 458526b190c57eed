//! Resolves the schema's property lists against the shapes, and marks the fields that they name.

use serde_json::Value;

use super::bundle::Bundle;
use super::graph::Graph;
use super::{LoadError, Origin, Problem, ProblemKind, Tagging};
use crate::{Field, Object, PropertyPath, Schema, Shape, ShapeId, child_pointer};

pub(super) fn resolve(
    bundle: &Bundle,
    graph: Graph,
    problems: &mut Vec<Problem>,
) -> Result<(Schema, Vec<Option<Origin>>), LoadError> {
    let document = &bundle.document;
    let Some(type_name) = document["typeName"].as_str() else {
        return Err(bundle.error(
            "/typeName",
            "the type has no name",
            "Set `typeName` to Organization::Service::Resource",
        ));
    };
    let mut schema = Schema {
        type_name: type_name.into(),
        shapes: graph.shapes,
        model: graph.model,
        configuration: graph.configuration,
        list_filter: graph.list_filter,
        primary_identifier: Vec::new(),
        additional_identifiers: Vec::new(),
        read_only: Vec::new(),
        write_only: Vec::new(),
        create_only: Vec::new(),
        conditional_create_only: Vec::new(),
        tag_property: None,
    };
    let mut lists = Lists { bundle, problems };
    schema.primary_identifier = lists.primary_identifier(&schema)?;
    for (place, written) in lists.entries("/additionalIdentifiers")? {
        let paths = lists.paths(&schema, &place)?;
        if !paths.is_empty() && written.as_array().map(Vec::len) == Some(paths.len()) {
            schema.additional_identifiers.push(paths);
        }
    }
    schema.read_only = lists.paths(&schema, "/readOnlyProperties")?;
    schema.write_only = lists.write_only(&schema)?;
    schema.create_only = lists.paths(&schema, "/createOnlyProperties")?;
    schema.conditional_create_only = lists.paths(&schema, "/conditionalCreateOnlyProperties")?;
    lists.paths(&schema, "/deprecatedProperties")?;
    lists.paths(&schema, "/nonPublicProperties")?;
    if Tagging::read(document).is_taggable() {
        schema.tag_property = match document["tagging"].get("tagProperty") {
            Some(written) => lists.path(&schema, "/tagging/tagProperty", written),
            None => schema[schema.model].field("Tags").map(|_| PropertyPath::new("Tags")),
        };
    }
    mark_fields(&mut schema);
    super::disclosure::mark(bundle, &mut schema);
    Ok((schema, graph.origins))
}

struct Lists<'b> {
    bundle: &'b Bundle,
    problems: &'b mut Vec<Problem>,
}

impl<'b> Lists<'b> {
    fn entries(&self, place: &str) -> Result<Vec<(String, &'b Value)>, LoadError> {
        match self.bundle.document.pointer(place) {
            None => Ok(Vec::new()),
            Some(Value::Array(list)) => {
                Ok((0..).zip(list).map(|(i, entry)| (child_pointer(place, i), entry)).collect())
            }
            Some(_) => {
                Err(self.bundle.error(place, "this is not a list", "Write it as [\"/properties/Name\"]"))
            }
        }
    }

    fn paths(&mut self, schema: &Schema, place: &str) -> Result<Vec<PropertyPath>, LoadError> {
        Ok(self
            .entries(place)?
            .iter()
            .filter_map(|(place, written)| self.path(schema, place, written))
            .collect())
    }

    /// Here an index is honoured too, because to ignore the entry would be to show a secret.
    fn write_only(&mut self, schema: &Schema) -> Result<Vec<PropertyPath>, LoadError> {
        let mut paths = Vec::new();
        for (place, written) in self.entries("/writeOnlyProperties")? {
            let Some(indexed) = as_path(written).and_then(|path| with_indexes(schema, &path)) else {
                paths.extend(self.path(schema, &place, written));
                continue;
            };
            let message = if indexed.kept == indexed.general {
                format!("{written} names an item that has no fixed place, so every item is kept secret")
            } else {
                format!("{written} keeps only that one item's value secret")
            };
            let remedy = format!("Write /properties{}", indexed.general);
            self.problems.push(self.bundle.problem(ProblemKind::DeadPointer, &place, message, remedy));
            paths.push(indexed.kept);
        }
        Ok(paths)
    }

    fn path(&mut self, schema: &Schema, place: &str, written: &Value) -> Option<PropertyPath> {
        let as_written = as_path(written);
        let path = as_written.as_ref().and_then(|path| with_wildcards(schema, path));
        let (message, remedy) = match &path {
            None => (
                "names no property",
                "Write /properties/ and then the keys of the data, with * for array items".into(),
            ),
            Some(found) if path != as_written => {
                ("skips an array, so CloudFormation may ignore it", format!("Write /properties{found}"))
            }
            Some(_) => return path,
        };
        self.problems.push(self.bundle.problem(
            ProblemKind::DeadPointer,
            place,
            format!("{written} {message}"),
            remedy,
        ));
        path
    }

    fn primary_identifier(&mut self, schema: &Schema) -> Result<Vec<PropertyPath>, LoadError> {
        let remedy = "List the properties that identify a resource, as in [\"/properties/Id\"]";
        let mut paths = Vec::new();
        for (place, written) in self.entries("/primaryIdentifier")? {
            let path = self.path(schema, &place, written).filter(|path| !path.has_wildcard());
            let path = path.ok_or_else(|| {
                self.bundle.error(&place, format!("{written} names no single property"), remedy)
            })?;
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        if paths.is_empty() {
            return Err(self.bundle.error(
                "/primaryIdentifier",
                "the type has no primary identifier",
                remedy,
            ));
        }
        Ok(paths)
    }
}

fn as_path(written: &Value) -> Option<PropertyPath> {
    written.as_str()?.strip_prefix("/properties/").map(PropertyPath::new)
}

/// A path that was written with an array index.
struct Indexed {
    /// With `*` for each index.
    general: PropertyPath,
    /// With `*` only where an index cannot be honoured.
    kept: PropertyPath,
}

/// `None` unless the path leads somewhere, and has an index on the way.
fn with_indexes(schema: &Schema, path: &PropertyPath) -> Option<Indexed> {
    let mut shape = schema.model;
    let mut general = path.clone();
    let mut kept = path.clone();
    for (depth, segment) in path.segments().iter().enumerate() {
        if let Some((_, child)) = schema.step(shape, segment) {
            shape = child;
            continue;
        }
        segment.parse::<usize>().ok()?;
        let (array, items) = schema.step(shape, "*")?;
        shape = items;
        general.0[depth] = "*".into();
        // Removing a whole item would move the next one into its place.
        let is_whole_item = depth + 1 == path.segments().len();
        if is_whole_item || matches!(&schema[array], Shape::Array(array) if array.unordered) {
            kept.0[depth] = "*".into();
        }
    }
    (general != *path).then_some(Indexed { general, kept })
}

/// The path with the `*` that its author left out, if it leads anywhere.
fn with_wildcards(schema: &Schema, path: &PropertyPath) -> Option<PropertyPath> {
    let (mut shape, mut segments) = (schema.model, Vec::new());
    for segment in path.segments() {
        if let (None, Some((_, items))) = (schema.step(shape, segment), schema.step(shape, "*")) {
            shape = items;
            segments.push("*".into());
        }
        shape = schema.step(shape, segment)?.1;
        segments.push(segment.clone());
    }
    Some(PropertyPath(segments))
}

/// Each key of a path, with the shape that holds it.
fn holders(schema: &Schema, path: &PropertyPath) -> Vec<(ShapeId, String)> {
    let steps = path.segments().iter().scan(schema.model, |shape, segment| {
        // What is no key is an index.
        let (holder, child) = schema.step(*shape, segment).or_else(|| schema.step(*shape, "*"))?;
        *shape = child;
        Some((holder, segment.clone()))
    });
    steps.collect()
}

pub(super) fn fields_mut(schema: &mut Schema, holder: ShapeId) -> &mut [Field] {
    match &mut schema.shapes[holder.0] {
        Shape::Object(Object { fields, .. }) | Shape::Choice(fields) => fields,
        _ => &mut [],
    }
}

fn mark_fields(schema: &mut Schema) {
    let identifiers = schema.primary_identifier.iter().chain(schema.additional_identifiers.iter().flatten());
    for (holder, _) in identifiers.flat_map(|path| holders(schema, path)).collect::<Vec<_>>() {
        fields_mut(schema, holder).iter_mut().for_each(|field| field.always = false);
    }

    // The other items still have what a path with an index takes out of one, so their type stays.
    let in_every_item = |path: &&PropertyPath| schema.shape_at(path).is_some();
    let one_way = schema.read_only.iter().chain(&schema.write_only).filter(in_every_item);
    for (holder, name) in one_way.filter_map(|path| holders(schema, path).pop()).collect::<Vec<_>>() {
        // A choice whose one key is left out is `{}`, which no enum variant stands for.
        if let Shape::Choice(fields) = &schema[holder] {
            schema.shapes[holder.0] =
                Shape::Object(Object { fields: fields.clone(), others: None, branches: Vec::new() });
        }
        fields_mut(schema, holder)
            .iter_mut()
            .filter(|field| field.name == name)
            .for_each(|field| field.always = false);
    }

    for path in schema.write_only.clone() {
        let innermost =
            holders(schema, &path).into_iter().rfind(|(holder, name)| schema[*holder].field(name).is_some());
        if let Some((holder, name)) = innermost {
            fields_mut(schema, holder)
                .iter_mut()
                .filter(|field| field.name == name)
                .for_each(|field| field.secret = true);
        }
    }
}
