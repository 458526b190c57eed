//! Reads one entry of a property list, such as `/properties/Rules/*/Id`, against the model's shapes.
//!
//! Real schemas leave out a `*`, or write an index in its place. Both are recognised here, and `lists`
//! decides what to make of them.

use crate::{PropertyPath, Schema};

/// The path in the model for a pointer as it is written, if that starts with `/properties/`.
pub(super) fn parse(written: &str) -> Option<PropertyPath> {
    written.strip_prefix("/properties/").map(PropertyPath::new)
}

/// The path with each `*` that its author left out, if it leads anywhere.
pub(super) fn with_wildcards(schema: &Schema, path: &PropertyPath) -> Option<PropertyPath> {
    let mut shape = schema.model;
    let mut segments = Vec::new();
    for segment in path.segments() {
        if schema.step(shape, segment).is_none() {
            (_, shape) = schema.step(shape, "*")?;
            segments.push("*".into());
        }
        (_, shape) = schema.step(shape, segment)?;
        segments.push(segment.clone());
    }
    Some(PropertyPath(segments))
}

/// A path that was written with an array index.
pub(super) struct Indexed {
    /// With `*` for each index.
    pub general: PropertyPath,
    /// With `*` only where an index cannot be honoured.
    pub kept: PropertyPath,
}

/// `None` unless the path leads somewhere, and has an index on the way.
pub(super) fn with_indexes(schema: &Schema, path: &PropertyPath) -> Option<Indexed> {
    let mut shape = schema.model;
    let mut general = path.clone();
    let mut kept = path.clone();
    for (depth, segment) in path.segments().iter().enumerate() {
        if let Some((_, child)) = schema.step(shape, segment) {
            shape = child;
            continue;
        }
        if segment.parse::<usize>().is_err() {
            return None;
        }
        let (array, items) = schema.step(shape, "*")?;
        shape = items;
        general.0[depth] = "*".into();
        // Removing a whole item would move the next one into its place.
        let is_whole_item = depth + 1 == path.segments().len();
        let is_unordered = schema[array].as_array().is_some_and(|array| array.unordered);
        if is_whole_item || is_unordered {
            kept.0[depth] = "*".into();
        }
    }
    (general != *path).then_some(Indexed { general, kept })
}
