//! Equality as JSON Schema has it, for `const`, `enum` and `uniqueItems`: `8` equals `8.0`, and the order of
//! keys does not count.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::numbers;

/// Up to this many items, comparing each with each is quicker than hashing them.
const FEW_ITEMS: usize = 8;

pub(super) fn are_equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => numbers::compare(left, right).is_eq(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| are_equal(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            let is_shared =
                |(key, value)| right.get::<String>(key).is_some_and(|other| are_equal(value, other));
            left.len() == right.len() && left.iter().all(is_shared)
        }
        _ => left == right,
    }
}

pub(super) fn are_unique(items: &[Value]) -> bool {
    if items.len() <= FEW_ITEMS {
        let is_new = |(index, item)| !items[..index].iter().any(|earlier| are_equal(earlier, item));
        return items.iter().enumerate().all(is_new);
    }
    let mut seen = HashSet::with_capacity(items.len());
    items.iter().all(|item| seen.insert(Item(item)))
}

/// A value for a set, in which it stands for all that equal it.
struct Item<'v>(&'v Value);

impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        are_equal(self.0, other.0)
    }
}

impl Eq for Item<'_> {}

impl Hash for Item<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0 {
            Value::Number(number) => match numbers::integer(number) {
                Some(integer) => integer.hash(state),
                None => number.as_f64().map(f64::to_bits).hash(state),
            },
            Value::Array(items) => {
                items.len().hash(state);
                for item in items {
                    Item(item).hash(state);
                }
            }
            Value::Object(entries) => {
                // A sum is the same in any order of the keys.
                let mut sum = 0_u64;
                for (key, value) in entries {
                    let mut of_entry = DefaultHasher::new();
                    (key, Item(value)).hash(&mut of_entry);
                    sum = sum.wrapping_add(of_entry.finish());
                }
                sum.hash(state);
            }
            other => other.hash(state),
        }
    }
}
