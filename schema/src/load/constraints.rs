//! Extracts the draft-07 schema that the validator enforces.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::bundle::Bundle;
use super::{Problem, ProblemKind, java_regex, keywords};
use crate::{child_pointer, pattern};

/// Keywords that constrain a value and hold no subschema. `format` only guides generated instances.
const ASSERTIONS: [&str; 15] = [
    "const",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "uniqueItems",
];

pub(super) fn extract(bundle: &Bundle, problems: &mut Vec<Problem>) -> Value {
    let mut extractor = Extractor { bundle, problems, patterns: HashMap::new(), targets: Vec::new() };
    let mut root = extractor.schema(keywords::MODEL, &bundle.document);
    root["type"] = "object".into();
    // Only what the model refers to is kept, and all of it under `definitions`.
    let mut done = BTreeSet::new();
    while let Some(target) = extractor.targets.pop() {
        if let Some(schema) = bundle.document.pointer(&target).filter(|_| done.insert(target.clone())) {
            root["definitions"][definition_name(&target)] = extractor.schema(&target, schema);
        }
    }
    root
}

/// A name that needs no escaping in a pointer or a URI.
fn definition_name(target: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
    let name = target.strip_prefix("/definitions/").filter(|name| !name.starts_with('/')).unwrap_or(target);
    utf8_percent_encode(name, ESCAPED).to_string().replace('%', "_")
}

/// JSON Schema wants no repeats in these lists, and no order.
fn distinct(list: &Value) -> Value {
    let by_text: BTreeMap<_, _> =
        list.as_array().into_iter().flatten().map(|item| (item.to_string(), item)).collect();
    by_text.into_values().cloned().collect()
}

struct Extractor<'b> {
    bundle: &'b Bundle,
    problems: &'b mut Vec<Problem>,
    patterns: HashMap<String, Result<String, String>>,
    targets: Vec<String>,
}

impl Extractor<'_> {
    fn schema(&mut self, pointer: &str, schema: &Value) -> Value {
        let Some(written) = schema.as_object() else { return schema.clone() };
        if let Some(target) = schema["$ref"].as_str().map(|reference| &reference[1..]) {
            if target.is_empty() {
                return json!({ "$ref": "#" });
            }
            self.targets.push(target.into());
            return json!({ "$ref": format!("#/definitions/{}", definition_name(target)) });
        }
        let mut kept = Map::new();
        for (keyword, value) in written {
            let here = child_pointer(pointer, keyword);
            let (keyword, value) = match keyword.as_str() {
                "definitions" | "patternProperties" => continue,
                "type" if pointer == keywords::MODEL => continue,
                name @ ("enum" | "required" | "type") if value.is_array() => (name, distinct(value)),
                name if name == "type" || ASSERTIONS.contains(&name) => (name, value.clone()),
                "pattern" => (pattern::KEYWORD, self.pattern(&here, value.as_str().unwrap_or_default())),
                name if keywords::SCHEMA_MAPS.contains(&name) => {
                    let entries = value.as_object().into_iter().flatten().map(|(key, entry)| match entry {
                        Value::Array(_) => (key.clone(), distinct(entry)),
                        _ => (key.clone(), self.schema(&child_pointer(&here, key), entry)),
                    });
                    (name, entries.collect())
                }
                name if keywords::SCHEMA_SLOTS.contains(&name) => match value.as_array() {
                    Some(list) => (
                        name,
                        (0..)
                            .zip(list)
                            .map(|(i, item)| self.schema(&child_pointer(&here, i), item))
                            .collect(),
                    ),
                    None => (name, self.schema(&here, value)),
                },
                _ => continue,
            };
            kept.insert(keyword.into(), value);
        }
        self.pattern_properties(pointer, schema, &mut kept);
        kept.into()
    }

    /// jsonschema would insist on ECMA's dialect for the keys, and compile them at start-up. So each
    /// pattern becomes a condition on all keys, which admits a little more where only some match.
    fn pattern_properties(&mut self, pointer: &str, schema: &Value, kept: &mut Map<String, Value>) {
        let mut key_rules = Vec::new();
        let mut value_rules = Vec::new();
        let mut conditions = Vec::new();
        for (written, value) in
            BTreeMap::from_iter(schema["patternProperties"].as_object().into_iter().flatten())
        {
            let here = child_pointer(&child_pointer(pointer, "patternProperties"), written);
            let value = self.schema(&here, value);
            let key_rule = json!({ pattern::KEYWORD: self.pattern(&here, written) });
            conditions.push(
                json!({ "if": { "propertyNames": key_rule }, "then": { "additionalProperties": value } }),
            );
            key_rules.push(key_rule);
            value_rules.push(value);
        }
        if key_rules.is_empty() {
            return;
        }
        match kept.remove("additionalProperties") {
            Some(Value::Bool(false)) => {
                let declared =
                    BTreeSet::from_iter(schema["properties"].as_object().into_iter().flat_map(Map::keys));
                key_rules.extend((!declared.is_empty()).then(|| json!({ "enum": declared })));
                let keys =
                    if key_rules.len() == 1 { key_rules.remove(0) } else { json!({ "anyOf": key_rules }) };
                conditions.push(json!({ "propertyNames": keys }));
            }
            Some(others) => {
                value_rules.push(others);
                kept.insert("additionalProperties".into(), json!({ "anyOf": value_rules }));
            }
            None => {}
        }
        conditions.extend(kept.remove("allOf").iter().filter_map(Value::as_array).flatten().cloned());
        kept.extend((!conditions.is_empty()).then(|| ("allOf".into(), conditions.into())));
    }

    /// The value for `javaPattern`. A pattern that cannot be compiled stays, without a translation. Left
    /// out, it would let a branch admit more, and under `oneOf` or `not` that refuses valid input.
    fn pattern(&mut self, pointer: &str, written: &str) -> Value {
        let outcome = self.patterns.entry(written.into()).or_insert_with(|| {
            let translated = java_regex::translate(written)?;
            pattern::Pattern::from_translation(&translated).map(|_| translated)
        });
        if let Err(reason) = outcome {
            let message = format!("the pattern cannot be compiled ({reason}), so it is not enforced");
            let remedy = "Simplify it, or check the value in the handler";
            self.problems.push(self.bundle.problem(ProblemKind::SkippedPattern, pointer, message, remedy));
        }
        json!([written, outcome.as_ref().ok()])
    }
}
