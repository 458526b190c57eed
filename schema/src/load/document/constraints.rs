//! Extracts the draft-07 schema that the validator enforces, for a document that is itself a schema.
//!
//! Generated code embeds the result, so it keeps only what constrains a value, and only the definitions that
//! are used. Java's patterns are translated here, once, and never at run time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::bundle::{Bundle, reference_target};
use super::subschemas::{SCHEMA_MAPS, SCHEMA_SLOTS, entries, items};
use crate::keywords::{self, JAVA_PATTERN};
use crate::load::error::{Problem, ProblemKind};
use crate::pattern::java;
use crate::{Pattern, child_pointer};

/// The pointer of the document itself.
const TOP: &str = "";

/// The constraints of the object that the document describes. A pattern that must be skipped is a problem.
pub(crate) fn extract(bundle: &Bundle, problems: &mut Vec<Problem>) -> Value {
    extract_at(bundle, TOP, problems)
}

/// Like [`extract`], for the object that the subschema at `root` describes.
pub(crate) fn extract_at(bundle: &Bundle, root: &str, problems: &mut Vec<Problem>) -> Value {
    let mut extractor =
        Extractor { bundle, root, problems, translations: HashMap::new(), targets: Vec::new() };
    let written = bundle.document.pointer(root).filter(|written| written.is_object());
    let mut constraints = extractor.schema(root, written.unwrap_or(&Value::Null));
    constraints["type"] = "object".into();
    // Only what is referred to is kept, and all of it under `definitions`, wherever it was written.
    let mut done = BTreeSet::new();
    while let Some(target) = extractor.targets.pop() {
        let is_new = done.insert(target.clone());
        if is_new && let Some(schema) = bundle.document.pointer(&target) {
            constraints["definitions"][definition_name(&target)] = extractor.schema(&target, schema);
        }
    }
    constraints
}

/// The name under `definitions` for the subschema at `target`. It needs no escaping in a pointer or a URI.
fn definition_name(target: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
    let name = target.strip_prefix("/definitions/").filter(|name| !name.starts_with('/')).unwrap_or(target);
    utf8_percent_encode(name, ESCAPED).to_string().replace('%', "_")
}

/// The list sorted and without repeats. JSON Schema forbids repeats in such lists, and ignores their order.
fn distinct(list: &Value) -> Value {
    let by_text: BTreeMap<_, _> = items(list).iter().map(|item| (item.to_string(), item)).collect();
    by_text.into_values().cloned().collect()
}

/// Whether a keyword constrains a value and holds no subschema, so that it is kept as it is.
fn is_kept_whole(keyword: &str) -> bool {
    // `format` is never checked. It is kept because it guides generated instances.
    keyword == "format" || keywords::assertions().any(|assertion| assertion == keyword)
}

struct Extractor<'b> {
    bundle: &'b Bundle,
    /// The pointer of the subschema that becomes the root of the constraints.
    root: &'b str,
    problems: &'b mut Vec<Problem>,
    /// For each pattern so far, its translation or the reason why it has none.
    translations: HashMap<String, Result<String, String>>,
    /// The pointers that references have led to, and that may still need extracting.
    targets: Vec<String>,
}

impl Extractor<'_> {
    /// The constraints of the subschema at `pointer`.
    fn schema(&mut self, pointer: &str, schema: &Value) -> Value {
        let Some(written) = schema.as_object() else { return schema.clone() };
        if let Some(target) = reference_target(schema) {
            return self.reference(target);
        }
        let mut kept = Map::new();
        for (keyword, value) in written {
            let here = child_pointer(pointer, keyword);
            let constraint = match keyword.as_str() {
                "definitions" | "patternProperties" => continue,
                // It may be `RESOURCE`, which is no JSON Schema type.
                "type" if pointer == TOP => continue,
                "enum" | "required" | "type" if value.is_array() => distinct(value),
                "pattern" => {
                    let pair = self.pattern(&here, value.as_str().unwrap_or_default());
                    kept.insert(JAVA_PATTERN.into(), pair);
                    continue;
                }
                name if is_kept_whole(name) => value.clone(),
                name if SCHEMA_MAPS.contains(&name) => self.schema_map(&here, value),
                name if SCHEMA_SLOTS.contains(&name) => self.schema_slot(&here, value),
                _ => continue,
            };
            kept.insert(keyword.clone(), constraint);
        }
        self.pattern_properties(pointer, schema, &mut kept);
        kept.into()
    }

    /// A reference to where the subschema at `target` will stand in the constraints.
    fn reference(&mut self, target: &str) -> Value {
        if target == self.root {
            return json!({ "$ref": "#" });
        }
        self.targets.push(target.into());
        json!({ "$ref": format!("#/definitions/{}", definition_name(target)) })
    }

    /// The constraints of an object of subschemas.
    fn schema_map(&mut self, pointer: &str, map: &Value) -> Value {
        let mut kept = Map::new();
        for (key, entry) in entries(map) {
            let constraint = match entry {
                // A list of names, under `dependencies`.
                Value::Array(_) => distinct(entry),
                _ => self.schema(&child_pointer(pointer, key), entry),
            };
            kept.insert(key.clone(), constraint);
        }
        kept.into()
    }

    /// The constraints of a subschema, or of an array of them.
    fn schema_slot(&mut self, pointer: &str, slot: &Value) -> Value {
        let Value::Array(list) = slot else { return self.schema(pointer, slot) };
        list.iter()
            .enumerate()
            .map(|(index, item)| self.schema(&child_pointer(pointer, index), item))
            .collect()
    }

    /// Adds the constraints for the `patternProperties` of `schema` to those that are `kept`.
    ///
    /// jsonschema would insist on ECMA's dialect for the keys, and compile them at start-up. So each
    /// pattern becomes a condition on all keys, which admits a little more where only some match.
    fn pattern_properties(&mut self, pointer: &str, schema: &Value, kept: &mut Map<String, Value>) {
        let mut key_rules = Vec::new();
        let mut value_rules = Vec::new();
        let mut conditions = Vec::new();
        let sorted = BTreeMap::from_iter(entries(&schema["patternProperties"]));
        for (written, value) in sorted {
            let here = child_pointer(&child_pointer(pointer, "patternProperties"), written);
            let value = self.schema(&here, value);
            let key_rule = json!({ JAVA_PATTERN: self.pattern(&here, written) });
            conditions.push(
                json!({ "if": { "propertyNames": key_rule }, "then": { "additionalProperties": value } }),
            );
            key_rules.push(key_rule);
            value_rules.push(value);
        }
        if key_rules.is_empty() {
            return;
        }
        // Without `patternProperties` beside it, `additionalProperties` would apply to the matching keys too.
        match kept.remove("additionalProperties") {
            Some(Value::Bool(false)) => {
                let declared: BTreeSet<_> = entries(&schema["properties"]).map(|(name, _)| name).collect();
                if !declared.is_empty() {
                    key_rules.push(json!({ "enum": declared }));
                }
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
        if let Some(Value::Array(written_parts)) = kept.remove("allOf") {
            conditions.extend(written_parts);
        }
        kept.insert("allOf".into(), conditions.into());
    }

    /// The value for `javaPattern`. A pattern that cannot be compiled stays, without a translation. Left
    /// out, it would let a branch admit more, and under `oneOf` or `not` that refuses valid input.
    fn pattern(&mut self, pointer: &str, written: &str) -> Value {
        let outcome = self.translations.entry(written.into()).or_insert_with(|| {
            let translated = java::translate(written)?;
            Pattern::from_translation(&translated)?;
            Ok(translated)
        });
        if let Err(reason) = outcome {
            let message = format!("the pattern cannot be compiled ({reason}), so it is not enforced");
            let remedy = "Simplify it, or check the value in the handler";
            self.problems.push(self.bundle.problem(ProblemKind::SkippedPattern, pointer, message, remedy));
        }
        json!([written, outcome.as_ref().ok()])
    }
}
