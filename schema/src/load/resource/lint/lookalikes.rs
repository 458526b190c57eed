//! Finds names and data that `cfn` mistakes for keywords.
//!
//! It looks for `$ref`, `pattern` and `enum` in the whole file: in a `default` or an example too, and among
//! the names of properties.

use serde_json::Value;

use super::report::Report;
use crate::child_pointer;
use crate::load::document::reference_target;
use crate::load::document::subschemas::{entries, items};

/// Reports each key in `document` at which `cfn` would stop.
pub(super) fn check(document: &Value, report: &mut Report) {
    let mut pending = vec![(String::new(), document)];
    while let Some((pointer, value)) = pending.pop() {
        check_keys(document, &pointer, value, report);
        for (key, child) in entries(value) {
            pending.push((child_pointer(&pointer, key), child));
        }
        for (index, item) in items(value).iter().enumerate() {
            pending.push((child_pointer(&pointer, index), item));
        }
    }
}

/// The loader has checked the true keywords, so only a lookalike can fail here.
fn check_keys(document: &Value, pointer: &str, object: &Value, report: &mut Report) {
    let referent = reference_target(object).and_then(|target| document.pointer(target));
    if object.get("$ref").is_some() && referent.is_none() {
        let message = "`cfn` takes this key for a reference, and it leads to nothing in this file";
        report.invalid(&child_pointer(pointer, "$ref"), message, "Rename the key, or remove it");
    }

    // These two are faults of `cfn` and no rules, so the package of `cargo cfn` can still be registered.
    let mut warn = |key: &str| {
        let message = format!("`cfn` takes this key for the keyword `{key}`, and crashes on its value");
        report.advice(&child_pointer(pointer, key), &message, "Rename the key if you use `cfn`");
    };
    if object.get("pattern").is_some_and(|value| !value.is_string()) {
        warn("pattern");
    }
    if let Some(Value::Null | Value::Bool(_) | Value::Number(_)) = object.get("enum") {
        warn("enum");
    }
}
