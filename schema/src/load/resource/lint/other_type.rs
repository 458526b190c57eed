//! Finds keywords that constrain nothing, because they are for another type than the subschema's.

use serde_json::Value;

use super::report::Report;
use crate::child_pointer;
use crate::load::document::subschemas::{entries, items};
use crate::load::resource::roots;

/// The keywords that apply to one kind of value only.
struct Family {
    /// What those values are called in a message.
    values: &'static str,
    /// The names under `type` that admit them.
    types: &'static [&'static str],
    lower_limit: &'static str,
    upper_limit: &'static str,
    others: &'static [&'static str],
}

const FAMILIES: &[Family] = &[
    Family {
        values: "numbers",
        types: &["integer", "number"],
        lower_limit: "minimum",
        upper_limit: "maximum",
        others: &["exclusiveMaximum", "exclusiveMinimum", "multipleOf"],
    },
    Family {
        values: "strings",
        types: &["string"],
        lower_limit: "minLength",
        upper_limit: "maxLength",
        others: &["pattern"],
    },
    Family {
        values: "arrays",
        types: &["array"],
        lower_limit: "minItems",
        upper_limit: "maxItems",
        others: &["arrayType", "contains", "insertionOrder", "items", "uniqueItems"],
    },
    Family {
        values: "objects",
        types: &["object"],
        lower_limit: "minProperties",
        upper_limit: "maxProperties",
        others: &["additionalProperties", "dependencies", "patternProperties", "properties", "required"],
    },
];

impl Family {
    fn has(&self, keyword: &str) -> bool {
        keyword == self.lower_limit || keyword == self.upper_limit || self.others.contains(&keyword)
    }

    /// Whether what is `written` under `type`, one name or a list, admits this family's values.
    fn is_admitted(&self, written: &Value) -> bool {
        self.types.iter().any(|name| written == name || items(written).iter().any(|listed| listed == name))
    }
}

/// Reports each keyword of `schema` that its own `type` makes idle.
pub(super) fn check(pointer: &str, schema: &Value, report: &mut Report) {
    // The document's own `type` is RESOURCE, which is no JSON Schema type.
    let Some(written) = schema.get("type").filter(|_| pointer != roots::MODEL.pointer) else { return };
    let own_family = FAMILIES.iter().find(|family| family.is_admitted(written));
    for (keyword, _) in entries(schema) {
        let Some(family) = FAMILIES.iter().find(|family| family.has(keyword)) else { continue };
        if family.is_admitted(written) {
            continue;
        }
        let message =
            format!("`{keyword}` is for {}, so it does nothing for the type {written}", family.values);
        let remedy = match own_family {
            Some(own) if keyword == family.lower_limit => {
                format!("Write `{}`, or remove it", own.lower_limit)
            }
            Some(own) if keyword == family.upper_limit => {
                format!("Write `{}`, or remove it", own.upper_limit)
            }
            _ => "Remove it, or correct the `type`".into(),
        };
        report.advice(&child_pointer(pointer, keyword), &message, &remedy);
    }
}
