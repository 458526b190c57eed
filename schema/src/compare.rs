//! Compares two recast models path by path, honouring `insertionOrder`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

use crate::recast::whole;
use crate::{Array, MASK, PropertyPath, Schema, Shape, ShapeId, child_pointer};

/// One place at which two models differ. Its values are [masked](Schema::masked).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// A JSON pointer into whichever model has a value there.
    pub pointer: String,
    /// The value in the first model.
    pub before: Option<Value>,
    /// The value in the second model.
    pub after: Option<Value>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |side: &Option<Value>| side.as_ref().map_or_else(|| "(absent)".into(), Value::to_string);
        write!(f, "{}: {} -> {}", self.pointer, show(&self.before), show(&self.after))
    }
}

impl Schema {
    /// Everything that was added, changed or removed between two models.
    pub fn differences(&self, before: &Value, after: &Value) -> Vec<Difference> {
        self.compare(before, after, false)
    }

    /// What `expected` holds and `actual` does not. Keys that only `actual` has, such as defaults,
    /// are no difference, and nor are extra entries of an `AttributeList`.
    pub fn unmet(&self, expected: &Value, actual: &Value) -> Vec<Difference> {
        self.compare(expected, actual, true)
    }

    /// Whether the values at `path` differ.
    ///
    /// Under a `*`, each value is compared with the one at the same index or key. Only in an array
    /// with `insertionOrder: false` may they change places.
    pub fn differs_at(&self, path: &PropertyPath, before: &Value, after: &Value) -> bool {
        self.differs_at_any(std::slice::from_ref(path), before, after)
    }

    /// Like [`differs_at`](Self::differs_at) for several paths, whose values within one item belong together.
    pub fn differs_at_any(&self, paths: &[PropertyPath], before: &Value, after: &Value) -> bool {
        let paths: Vec<_> = paths.iter().map(PropertyPath::segments).collect();
        let part_of = |model| self.part_at(Some(self.model), &paths, model);
        part_of(before) != part_of(after)
    }

    /// Canonical text for all that `value` has at `paths`, and where; `None` if it has nothing there.
    fn part_at(&self, id: Option<ShapeId>, paths: &[&[String]], value: &Value) -> Option<String> {
        if paths.is_empty() {
            return None;
        }
        if paths.iter().any(|path| path.is_empty()) {
            return Some(self.canonical(id, value));
        }
        let shape = id.and_then(|id| self.container(id, value));
        // A value of the wrong kind stands where the path's values should be, so it counts as a whole.
        if shape.is_none() && !value.is_null() && id.is_some_and(|id| self.is_only_container(id)) {
            return Some(self.canonical(None, value));
        }
        let paths_below = |place: &str| -> Vec<&[String]> {
            paths.iter().filter(|path| path[0] == "*" || path[0] == place).map(|path| &path[1..]).collect()
        };
        let mut parts = Vec::new();
        match value {
            Value::Array(items) => {
                let array = as_array(shape);
                let is_unordered = array.is_some_and(|array| array.unordered);
                for (index, item) in items.iter().enumerate() {
                    let below = paths_below(&index.to_string());
                    let part = self.part_at(array.map(|array| array.item(index)), &below, item);
                    parts
                        .extend(part.map(|part| if is_unordered { part } else { format!("{index}:{part}") }));
                }
            }
            Value::Object(entries) => {
                for (key, child) in entries {
                    let below = paths_below(key);
                    let part = self.part_at(shape.and_then(|shape| shape.property(key)), &below, child);
                    parts.extend(part.map(|part| format!("{key:?}:{part}")));
                }
            }
            _ => {}
        }
        parts.sort();
        (!parts.is_empty()).then(|| format!("({})", parts.join(",")))
    }

    /// Whether the shape admits only arrays, or only objects.
    fn is_only_container(&self, id: ShapeId) -> bool {
        match &self[id] {
            Shape::Nullable(inner) => self.is_only_container(*inner),
            shape => shape.is_object() || matches!(shape, Shape::Array(_)),
        }
    }

    fn compare(&self, before: &Value, after: &Value, extras_allowed: bool) -> Vec<Difference> {
        let mut walk = Walk { schema: self, extras_allowed, found: Vec::new() };
        walk.value(Some(self.model), "", Some(before), Some(after));
        if walk.found.is_empty() {
            return Vec::new();
        }
        let (before, after) = (self.masked(before), self.masked(after));
        // A pointer that leads nowhere in the masked copy is inside a secret.
        let shown =
            |model: &Value, pointer: &str| model.pointer(pointer).cloned().unwrap_or_else(|| MASK.into());
        let difference = |(pointer, in_before, in_after): (String, bool, bool)| Difference {
            before: in_before.then(|| shown(&before, &pointer)),
            after: in_after.then(|| shown(&after, &pointer)),
            pointer,
        };
        walk.found.into_iter().map(difference).collect()
    }

    /// Text that is the same for equal values.
    fn canonical(&self, id: Option<ShapeId>, value: &Value) -> String {
        let shape = id.and_then(|id| self.container(id, value));
        match value {
            Value::Array(items) => {
                let array = as_array(shape);
                let item = |(index, item)| self.canonical(array.map(|array| array.item(index)), item);
                let mut items: Vec<_> = items.iter().enumerate().map(item).collect();
                if array.is_some_and(|array| array.unordered) {
                    items.sort();
                }
                format!("[{}]", items.join(","))
            }
            Value::Object(entries) => {
                let entry = |(key, value): (&String, _)| {
                    format!("{key:?}:{}", self.canonical(shape.and_then(|shape| shape.property(key)), value))
                };
                let entries: BTreeSet<_> = entries.iter().map(entry).collect();
                format!("{{{}}}", Vec::from_iter(entries).join(","))
            }
            scalar => {
                let text = match scalar.as_number().and_then(whole) {
                    Some(whole) => whole.to_string(),
                    None => scalar.to_string(),
                };
                // Nothing restores the types of free-form values, so there "2" stands for 2.
                let free_form = id.is_none_or(|id| self[id] == Shape::Any);
                if free_form && (scalar.is_number() || scalar.is_boolean()) {
                    format!("\"{text}\"")
                } else {
                    text
                }
            }
        }
    }
}

pub(crate) fn as_array(shape: Option<&Shape>) -> Option<&Array> {
    match shape {
        Some(Shape::Array(array)) => Some(array),
        _ => None,
    }
}

struct Walk<'s> {
    schema: &'s Schema,
    extras_allowed: bool,
    /// Each pointer, with whether the first and the second model have a value there.
    found: Vec<(String, bool, bool)>,
}

impl Walk<'_> {
    fn value(&mut self, id: Option<ShapeId>, pointer: &str, before: Option<&Value>, after: Option<&Value>) {
        let schema = self.schema;
        let shape = id.zip(before).and_then(|(id, value)| schema.container(id, value));
        match (before, after) {
            (Some(Value::Object(before)), Some(Value::Object(after))) => {
                let added = after.keys().filter(|_| !self.extras_allowed);
                for key in before.keys().chain(added).collect::<BTreeSet<_>>() {
                    let child = shape.and_then(|shape| shape.property(key));
                    self.value(child, &child_pointer(pointer, key), before.get(key), after.get(key));
                }
            }
            (Some(Value::Array(before)), Some(Value::Array(after))) => match as_array(shape) {
                Some(array) if array.unordered || (array.attribute_list && self.extras_allowed) => {
                    self.unordered(array, pointer, before, after);
                }
                array => {
                    for index in 0..before.len().max(after.len()) {
                        let child = array.map(|array| array.item(index));
                        self.value(
                            child,
                            &child_pointer(pointer, index),
                            before.get(index),
                            after.get(index),
                        );
                    }
                }
            },
            (Some(before), Some(after)) if schema.canonical(id, before) == schema.canonical(id, after) => {}
            _ => self.found.push((pointer.into(), before.is_some(), after.is_some())),
        }
    }

    fn unordered(&mut self, array: &Array, pointer: &str, before: &[Value], after: &[Value]) {
        let canonical = |item| self.schema.canonical(Some(array.items), item);
        let mut unpaired = BTreeMap::<String, Vec<usize>>::new();
        for (index, item) in after.iter().enumerate().rev() {
            unpaired.entry(canonical(item)).or_default().push(index);
        }
        let mut removed: Vec<_> = (0..before.len())
            .filter(|&index| unpaired.get_mut(&canonical(&before[index])).and_then(Vec::pop).is_none())
            .collect();
        let mut added: BTreeSet<_> = unpaired.into_values().flatten().collect();
        if self.extras_allowed {
            // The most specific items choose first, so that a vaguer one cannot take their only match.
            removed.sort_by_cached_key(|&index| std::cmp::Reverse(canonical(&before[index]).len()));
            removed.retain(|&index| {
                let partner = added.iter().copied().find(|&other| {
                    let mut trial = Walk { found: Vec::new(), ..*self };
                    trial.value(Some(array.items), "", Some(&before[index]), Some(&after[other]));
                    trial.found.is_empty()
                });
                !partner.is_some_and(|other| added.remove(&other))
            });
            removed.sort();
            if array.attribute_list {
                added.clear();
            }
        }
        self.found.extend(removed.into_iter().map(|index| (child_pointer(pointer, index), true, false)));
        self.found.extend(added.into_iter().map(|index| (child_pointer(pointer, index), false, true)));
    }
}
