//! Compares two recast models path by path, honouring `insertionOrder`.
//!
//! The models are compared as they are, and masked only for the report. So a changed secret is a
//! difference, but its values are not shown.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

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
    ///
    /// ```
    /// use serde_json::json;
    ///
    /// let document = json!({
    ///     "typeName": "Example::Storage::Shelf",
    ///     "properties": {
    ///         "Name": { "type": "string" },
    ///         "Labels": { "type": "array", "insertionOrder": false },
    ///     },
    ///     "primaryIdentifier": ["/properties/Name"],
    /// });
    /// let provider = cfn_schema::Provider::from_value(document, "example-storage-shelf.json")?;
    ///
    /// let before = json!({ "Labels": ["a", "b"] });
    /// let after = json!({ "Labels": ["b", "c", "a"] });
    /// let differences = provider.schema().differences(&before, &after);
    /// assert_eq!(differences.len(), 1);
    /// assert_eq!(differences[0].to_string(), r#"/Labels/1: (absent) -> "c""#);
    /// # Ok::<(), cfn_schema::LoadError>(())
    /// ```
    pub fn differences(&self, before: &Value, after: &Value) -> Vec<Difference> {
        self.compare(before, after, Extras::Differ, &|_, _| false)
    }

    /// What `expected` holds and `actual` does not. Keys that only `actual` has, such as defaults,
    /// are no difference, and nor are extra entries of an `AttributeList`.
    pub fn unmet(&self, expected: &Value, actual: &Value) -> Vec<Difference> {
        self.unmet_unless(expected, actual, &|_, _| false)
    }

    /// Like [`unmet`](Self::unmet), but a value is also met wherever `stands_for` says so. That is given a
    /// pointer into `expected`, and the value of `actual` that is being held against the one there.
    pub fn unmet_unless(
        &self,
        expected: &Value,
        actual: &Value,
        stands_for: &dyn Fn(&str, Option<&Value>) -> bool,
    ) -> Vec<Difference> {
        self.compare(expected, actual, Extras::Allowed, stands_for)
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
        let part_of = |model| self.canonical_at(Some(self.model), &paths, model);
        part_of(before) != part_of(after)
    }

    fn compare(
        &self,
        before: &Value,
        after: &Value,
        extras: Extras,
        stands_for: StandsFor,
    ) -> Vec<Difference> {
        let mut walk = Walk { schema: self, extras, stands_for, found: Vec::new() };
        walk.value(Some(self.model), "", Some(before), Some(after));
        if walk.found.is_empty() {
            return Vec::new();
        }
        let before = self.masked(before);
        let after = self.masked(after);
        // A pointer that leads nowhere in the masked copy is inside a secret.
        let shown =
            |model: &Value, pointer: &str| model.pointer(pointer).cloned().unwrap_or_else(|| MASK.into());
        let difference = |Mismatch { pointer, is_in_before, is_in_after }| Difference {
            before: is_in_before.then(|| shown(&before, &pointer)),
            after: is_in_after.then(|| shown(&after, &pointer)),
            pointer,
        };
        walk.found.into_iter().map(difference).collect()
    }
}

/// What to make of keys, and of entries of an `AttributeList`, that only the second model has.
#[derive(Clone, Copy, PartialEq)]
enum Extras {
    Differ,
    Allowed,
}

/// The test of [`Schema::unmet_unless`].
type StandsFor<'f> = &'f dyn Fn(&str, Option<&Value>) -> bool;

/// A [`Difference`] without its values.
struct Mismatch {
    pointer: String,
    is_in_before: bool,
    is_in_after: bool,
}

/// Goes through two models side by side.
struct Walk<'s> {
    schema: &'s Schema,
    extras: Extras,
    stands_for: StandsFor<'s>,
    found: Vec<Mismatch>,
}

impl Walk<'_> {
    /// Compares the values at `pointer`. Their shape `id` is `None` where the schema does not describe them.
    fn value(&mut self, id: Option<ShapeId>, pointer: &str, before: Option<&Value>, after: Option<&Value>) {
        if before.is_some() && (self.stands_for)(pointer, after) {
            return;
        }
        let schema = self.schema;
        let shape = id.zip(before).and_then(|(id, value)| schema.container(id, value));
        match (before, after) {
            (Some(Value::Object(before)), Some(Value::Object(after))) => {
                let mut keys = BTreeSet::from_iter(before.keys());
                if self.extras == Extras::Differ {
                    keys.extend(after.keys());
                }
                for key in keys {
                    let child = shape.and_then(|shape| shape.property(key));
                    self.value(child, &child_pointer(pointer, key), before.get(key), after.get(key));
                }
            }
            (Some(Value::Array(before)), Some(Value::Array(after))) => {
                match shape.and_then(Shape::as_array) {
                    Some(array) if array.unordered || self.allows_extra_items(array) => {
                        self.unordered(array, pointer, before, after);
                    }
                    array => self.ordered(array, pointer, before, after),
                }
            }
            (Some(before), Some(after)) if schema.canonical(id, before) == schema.canonical(id, after) => {}
            _ => self.found.push(Mismatch {
                pointer: pointer.into(),
                is_in_before: before.is_some(),
                is_in_after: after.is_some(),
            }),
        }
    }

    fn allows_extra_items(&self, array: &Array) -> bool {
        array.attribute_list && self.extras == Extras::Allowed
    }

    /// Compares each item with the one at the same index.
    fn ordered(&mut self, array: Option<&Array>, pointer: &str, before: &[Value], after: &[Value]) {
        for index in 0..before.len().max(after.len()) {
            let item_shape = array.map(|array| array.item(index));
            self.value(item_shape, &child_pointer(pointer, index), before.get(index), after.get(index));
        }
    }

    /// Pairs the items of two arrays off, and reports those that are left over as removed or added.
    fn unordered(&mut self, array: &Array, pointer: &str, before: &[Value], after: &[Value]) {
        let canonical = |item| self.schema.canonical(Some(array.items), item);

        // The indices are stored last first, so that `pop` pairs the earliest of several equal items.
        let mut unpaired = BTreeMap::<String, Vec<usize>>::new();
        for (index, item) in after.iter().enumerate().rev() {
            unpaired.entry(canonical(item)).or_default().push(index);
        }
        let mut removed = Vec::new();
        for (index, item) in before.iter().enumerate() {
            let partner = unpaired.get_mut(&canonical(item)).and_then(Vec::pop);
            if partner.is_none() {
                removed.push(index);
            }
        }
        let mut added: BTreeSet<_> = unpaired.into_values().flatten().collect();

        if self.extras == Extras::Allowed {
            // An item also pairs with one that has more keys. The most specific items choose first, so
            // that a vaguer one cannot take their only match.
            let mut choosing = std::mem::take(&mut removed);
            choosing.sort_by_cached_key(|&index| Reverse(canonical(&before[index]).len()));
            for index in choosing {
                let place = child_pointer(pointer, index);
                let is_partner =
                    |other: &usize| self.agree(array.items, &place, &before[index], &after[*other]);
                if let Some(partner) = added.iter().copied().find(is_partner) {
                    added.remove(&partner);
                } else {
                    removed.push(index);
                }
            }
            removed.sort();
        }
        if self.allows_extra_items(array) {
            added.clear();
        }

        for index in removed {
            let pointer = child_pointer(pointer, index);
            self.found.push(Mismatch { pointer, is_in_before: true, is_in_after: false });
        }
        for index in added {
            let pointer = child_pointer(pointer, index);
            self.found.push(Mismatch { pointer, is_in_before: false, is_in_after: true });
        }
    }

    /// Whether a walk like this one would find nothing between two values. `before` is at `pointer`.
    fn agree(&self, id: ShapeId, pointer: &str, before: &Value, after: &Value) -> bool {
        let mut trial = Walk { found: Vec::new(), ..*self };
        trial.value(Some(id), pointer, Some(before), Some(after));
        trial.found.is_empty()
    }
}
