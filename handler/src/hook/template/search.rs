//! Finds the resources of a template, and whatever could hide one.

use std::sync::Arc;

use cfn_schema::{Parsed, child_pointer};
use serde_json::{Map, Value};

use super::TemplateResource;
use crate::hook::values::is_function_key;
use crate::hook::{Cause, Finding, Untyped};

const RESOURCES: &str = "/Resources";
const LOOP_PREFIX: &str = "Fn::ForEach::";
/// YAML 1.1 ends a line, and so a comment, at these too. Our parser follows 1.2, which does not.
const OLD_LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];
/// What the names of AWS's own transforms begin with. They leave the properties that a template spells out as they are.
const KNOWN_TRANSFORMS: [&str; 6] = [
    "AWS::CodeDeployBlueGreen",
    "AWS::CodeStar",
    "AWS::LanguageExtensions",
    "AWS::SecretsManager-",
    "AWS::Serverless-",
    "AWS::ServiceCatalog",
];

/// The resources, and a finding for each place where there may be others. `text` is the template as it was
/// written, unless it was sent as JSON already.
pub(super) fn resources(
    parsed: &Parsed,
    text: Option<&str>,
) -> Result<(Vec<TemplateResource>, Vec<Finding>), &'static str> {
    let entries = parsed.value()["Resources"].as_object().ok_or("it has no `Resources`")?;
    let mut search =
        Search { parsed, has_lines: text.is_some(), resources: Vec::new(), obstacles: Vec::new() };
    search.whole_template();
    if text.is_some_and(has_old_line_break) {
        let reason = "YAML parsers disagree on whether U+0085, U+2028 and U+2029 end a line";
        search.obstacle("", reason, "Remove them, or write them as escapes");
    }
    search.entries(RESOURCES, entries, &[]);
    Ok((search.resources, search.obstacles))
}

struct Search<'p> {
    parsed: &'p Parsed,
    has_lines: bool,
    resources: Vec<TemplateResource>,
    obstacles: Vec<Finding>,
}

impl Search<'_> {
    fn obstacle(&mut self, pointer: &str, reason: &str, remedy: &str) {
        self.obstacles
            .push(Finding::new(pointer, format!("cannot be checked, since {reason}")).remedy(remedy));
    }

    fn whole_template(&mut self) {
        let parsed = self.parsed;
        // CloudFormation might take the other of the two.
        for (pointer, line) in parsed.duplicates() {
            self.obstacle(pointer, &format!("this key is repeated at line {line}"), "Keep one of them");
        }
        for key in parsed.keys("").into_iter().filter(|key| is_function_key(key)) {
            self.obstacle(&child_pointer("", key), "it can add resources", "Write them out");
        }
        let transforms = match &parsed.value()["Transform"] {
            Value::Null => &[],
            Value::Array(several) => several.as_slice(),
            one => std::slice::from_ref(one),
        };
        if !transforms.iter().all(keeps_written_resources) {
            self.obstacle("/Transform", "a macro can change any resource", "Deploy the processed template");
        }
    }

    fn entries(&mut self, pointer: &str, entries: &Map<String, Value>, loops: &[Arc<Value>]) {
        for key in self.parsed.keys(pointer) {
            let place = child_pointer(pointer, key);
            let entry = &entries[key];
            match entry[2].as_object() {
                Some(body) if key.starts_with(LOOP_PREFIX) => {
                    let loops = [loops, &[Arc::new(entry[1].clone())]].concat();
                    self.entries(&child_pointer(&place, 2), body, &loops);
                }
                _ if is_function_key(key) => self.obstacle(&place, "it can add resources", "Write them out"),
                _ => self.resource(place, key, entry, loops),
            }
        }
    }

    fn resource(&mut self, pointer: String, logical_id: &str, entry: &Value, loops: &[Arc<Value>]) {
        let mut keys = entry.as_object().into_iter().flat_map(Map::keys);
        let is_plain = !keys.any(|key| is_function_key(key) || has_placeholder(key));
        let Some(type_name) = entry["Type"].as_str().filter(|name| is_plain && is_literal_type(name)) else {
            return self.obstacle(
                &pointer,
                "its type or its properties are not written out",
                "Write them out",
            );
        };

        let properties = if !loops.is_empty() && has_key_with_placeholder(&entry["Properties"]) {
            Untyped::unknown(Cause::Intrinsic)
        } else {
            Untyped::properties(entry["Properties"].clone())
        };
        self.resources.push(TemplateResource {
            logical_id: logical_id.into(),
            type_name: type_name.into(),
            line: self.parsed.line(&pointer).filter(|_| self.has_lines),
            properties: properties.moved_to(child_pointer(&pointer, "Properties")),
            declaration: Untyped::under(pointer, entry.clone()),
            loops: loops.to_vec(),
        });
    }
}

fn has_old_line_break(text: &str) -> bool {
    text.contains(OLD_LINE_BREAKS) && Parsed::from_json(text).is_err()
}

/// A name with a placeholder or a space in it matches no function, and yet might become one that does.
fn is_literal_type(name: &str) -> bool {
    name.contains("::") && !name.contains(|c: char| c == '{' || c.is_whitespace())
}

fn keeps_written_resources(transform: &Value) -> bool {
    let name = transform.as_str().or(transform["Name"].as_str()).unwrap_or_default();
    KNOWN_TRANSFORMS.iter().any(|known| name.starts_with(known))
}

/// Whether a loop's variable could make this key any other.
fn has_placeholder(key: &str) -> bool {
    key.contains("${") || key.contains("&{")
}

/// What stands below a function is unresolved anyway, and does not count.
fn has_key_with_placeholder(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_key_with_placeholder),
        Value::Object(entries) if !entries.keys().any(|key| is_function_key(key)) => {
            entries.iter().any(|(key, child)| has_placeholder(key) || has_key_with_placeholder(child))
        }
        _ => false,
    }
}
