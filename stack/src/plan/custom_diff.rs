//! Finds where the properties of a custom resource change, which takes no schema.

use std::collections::BTreeSet;

use cfn_schema::child_pointer;
use serde_json::Value;

/// The JSON pointers of the innermost values that differ, or that only one side has.
pub(super) fn changed_pointers(before: &Value, after: &Value) -> Vec<String> {
    let mut found = Vec::new();
    collect("", Some(before), Some(after), &mut found);
    found
}

fn collect(pointer: &str, before: Option<&Value>, after: Option<&Value>, found: &mut Vec<String>) {
    match (before, after) {
        (Some(Value::Object(before)), Some(Value::Object(after))) => {
            let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
            for key in keys {
                collect(&child_pointer(pointer, key), before.get(key), after.get(key), found);
            }
        }
        (Some(Value::Array(before)), Some(Value::Array(after))) => {
            for index in 0..before.len().max(after.len()) {
                collect(&child_pointer(pointer, index), before.get(index), after.get(index), found);
            }
        }
        _ if before != after => found.push(pointer.into()),
        _ => {}
    }
}
