//! Tells whether an Update needs a replacement, and whether the resource is already as it asks.
//!
//! A request does not say if it is a rollback. So the live resource is the evidence: it has either the old
//! create-only values or the new ones. Where READ does not show them, only this process's `memory` is left.

use cfn_schema::{OnViolation, PropertyPath, Schema, child_pointer};
use serde_json::{Map, Value, json};

/// The two sets of properties of an Update.
pub(super) struct Change {
    schema: &'static Schema,
    /// Both are recast, with what does not fit left in place: that counts as a change too.
    old: Value,
    new: Value,
    /// The paths that UPDATE cannot change.
    fixed: Vec<PropertyPath>,
}

/// What the live resource says of the values that UPDATE cannot change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Finding {
    /// It has the new ones already.
    AsWanted,
    /// It has had them all along, and the new properties only spell them out.
    SpelledOut,
    /// It has the old ones.
    AsBefore,
    Unclear,
}

/// What the live resource says of one path.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    OnlyNewFits,
    OnlyOldFits,
    /// The new properties spell out a value that the resource has had all along.
    SpelledOut,
    None,
}

impl Change {
    /// A change in which no path is fixed.
    pub fn new(schema: &'static Schema, old: &Value, new: &Value) -> Self {
        let recast = |properties: &Value| {
            let mut model = if properties.is_null() { json!({}) } else { properties.clone() };
            schema.recast(schema.model, &mut model, OnViolation::Keep);
            model
        };
        Self { schema, old: recast(old), new: recast(new), fixed: Vec::new() }
    }

    /// Makes these paths the fixed ones. A template has no say in a read-only value, so those do not count.
    pub fn of(mut self, paths: Vec<PropertyPath>) -> Self {
        self.fixed = paths;
        self.fixed.retain(|path| !self.schema.read_only.contains(path));
        self
    }

    /// Makes every property a fixed one, for a type that has no UPDATE.
    pub fn of_every_property(self) -> Self {
        let names = [&self.old, &self.new].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
        let paths = names.map(|name| PropertyPath::new(&child_pointer("", name))).collect();
        self.of(paths)
    }

    pub fn needs_replacement(&self) -> bool {
        !self.fixed.is_empty() && self.schema.differs_at_any(&self.fixed, &self.old, &self.new)
    }

    fn changed_paths(&self) -> impl Iterator<Item = &PropertyPath> {
        self.fixed.iter().filter(|path| self.schema.differs_at(path, &self.old, &self.new))
    }

    /// What the model that READ gave says.
    pub fn judge(&self, live: &Value) -> Finding {
        finding(self.changed_paths().map(|path| self.sign(path, live)).collect())
    }

    /// What the identifier alone says, for a type that has no READ.
    pub fn judge_by_identifier(&self, identifier: &Value) -> Finding {
        let sign = |path| {
            let is_known = self.schema.primary_identifier.contains(path);
            if is_known { self.sign(path, identifier) } else { Sign::None }
        };
        finding(self.changed_paths().map(sign).collect())
    }

    fn sign(&self, path: &PropertyPath, live: &Value) -> Sign {
        let visible_part = |model: &Value| {
            let mut part = part_at(path.segments(), model).unwrap_or(json!({}));
            self.schema.strip_write_only(&mut part);
            part
        };
        let old = visible_part(&self.old);
        let new = visible_part(&self.new);
        let is_within = |part: &Value, whole: &Value| self.schema.unmet(part, whole).is_empty();
        let only_adds = is_within(&old, &new) && !is_within(&new, &old);
        match (is_within(&old, live), is_within(&new, live)) {
            (false, true) => Sign::OnlyNewFits,
            // Properties that leave a value out fit any. The live one may be the new one in another form.
            (true, false) if only_adds && !is_within(&visible_part(live), &old) => Sign::None,
            (true, false) => Sign::OnlyOldFits,
            (true, true) if only_adds && !self.hides_a_change(path) => Sign::SpelledOut,
            _ => Sign::None,
        }
    }

    /// Whether a write-only value at or below `path` has changed.
    fn hides_a_change(&self, path: &PropertyPath) -> bool {
        let mut below =
            self.schema.write_only.iter().filter(|secret| secret.segments().starts_with(path.segments()));
        below.any(|secret| self.schema.differs_at(secret, &self.old, &self.new))
    }

    /// The old properties as UPDATE should see them if the resource is kept: with no change at a fixed path.
    pub fn without_fixed_changes(&self, live: &Value) -> Value {
        let mut previous = self.old.clone();
        for path in self.changed_paths() {
            // Nothing pairs the items of two collections, so one with a fixed value inside is taken whole. It is
            // taken from the resource, so that any other change in it still shows.
            let whole = PropertyPath::new(path.to_string().split("/*").next().unwrap_or_default());
            let source = if path.has_wildcard() { live } else { &self.new };
            match whole.get(source) {
                Some(value) => whole.set(&mut previous, value.clone()),
                None => whole.remove(&mut previous),
            }
        }
        previous
    }

    /// Whether the new properties are the same as `previous`.
    pub fn is_all_of(&self, previous: &Value) -> bool {
        self.schema.differences(previous, &self.new).is_empty()
    }
}

fn finding(signs: Vec<Sign>) -> Finding {
    let is_all_spelled_out = !signs.is_empty() && signs.iter().all(|sign| *sign == Sign::SpelledOut);
    if signs.contains(&Sign::OnlyOldFits) {
        Finding::AsBefore
    } else if signs.contains(&Sign::OnlyNewFits) {
        Finding::AsWanted
    } else if is_all_spelled_out {
        Finding::SpelledOut
    } else {
        Finding::Unclear
    }
}

/// A copy of `value` with only what `segments` lead to. `None` if they lead to nothing.
fn part_at(segments: &[String], value: &Value) -> Option<Value> {
    let Some((segment, rest)) = segments.split_first() else { return Some(value.clone()) };
    match value {
        // An item that lacks the value still keeps its place.
        Value::Array(items) => {
            Some(items.iter().map(|item| part_at(rest, item).unwrap_or(json!({}))).collect())
        }
        Value::Object(entries) => {
            let wanted = entries.iter().filter(|(key, _)| segment == "*" || segment == *key);
            let parts: Map<_, _> =
                wanted.filter_map(|(key, child)| Some((key.clone(), part_at(rest, child)?))).collect();
            (!parts.is_empty()).then(|| parts.into())
        }
        _ => None,
    }
}
