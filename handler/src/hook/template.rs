//! A template as it was submitted, and the resources that can be found in it.
//!
//! Nothing is evaluated, since a hook gets no parameters. So a resource counts whatever its condition says, and
//! the body of a loop counts once.

use std::fmt;
use std::sync::Arc;

use cfn_schema::{Parsed, child_pointer};
use serde_json::{Map, Value};

use super::values::is_function_key;
use super::{Cause, Finding, Untyped};

const RESOURCES: &str = "/Resources";
const LOOP_PREFIX: &str = "Fn::ForEach::";

/// The target STACK: a template in JSON or YAML, with its short tags in their long form. A clone shares it.
///
/// When a stack is deleted, CloudFormation sends no template, and this one is empty.
#[derive(Clone)]
pub struct Template(Arc<Content>);

struct Content {
    json: Untyped,
    resources: Vec<TemplateResource>,
    /// Where there may be resources that cannot be read.
    obstacles: Vec<Finding>,
}

/// One entry of a template's `Resources`.
#[derive(Clone, Debug)]
pub struct TemplateResource {
    logical_id: String,
    type_name: String,
    pub(super) line: Option<usize>,
    declaration: Untyped,
    properties: Untyped,
}

impl TemplateResource {
    /// Its name. In the body of an `Fn::ForEach` that has placeholders.
    pub fn logical_id(&self) -> &str {
        &self.logical_id
    }

    /// Its `Type`.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// Its `Properties`.
    pub fn properties(&self) -> &Untyped {
        &self.properties
    }

    /// The whole entry, with its `DeletionPolicy` and the like.
    pub fn declaration(&self) -> &Untyped {
        &self.declaration
    }

    /// Whether CloudFormation turns it into other resources, which are not in the template.
    pub(super) fn expands(&self) -> bool {
        self.type_name.starts_with("AWS::Serverless::") || self.type_name.ends_with("::MODULE")
    }
}

impl Template {
    /// The whole template.
    pub fn json(&self) -> &Untyped {
        &self.0.json
    }

    /// Its resources, in the order in which they are written. It is a finding if there may be others, as under a
    /// macro.
    pub fn resources(&self) -> Result<&[TemplateResource], Finding> {
        match self.0.obstacles.first() {
            Some(obstacle) => Err(obstacle.clone()),
            None => Ok(&self.0.resources),
        }
    }

    pub(super) fn readable_resources(&self) -> &[TemplateResource] {
        &self.0.resources
    }

    pub(super) fn obstacles(&self) -> &[Finding] {
        &self.0.obstacles
    }

    pub(super) fn empty() -> Self {
        Self(Arc::new(Content { json: Value::Null.into(), resources: Vec::new(), obstacles: Vec::new() }))
    }

    /// Reads a template's text, or one that is JSON already. `None` if there is none. The error says what is wrong
    /// and in which line, and quotes no value.
    pub(super) fn read(sent: &Value) -> Result<Option<Self>, String> {
        let parsed = match sent {
            Value::Null => return Ok(None),
            Value::String(text) if text.trim().is_empty() => return Ok(None),
            Value::String(text) => Parsed::from_json_or_yaml(text.trim_start_matches('\u{feff}'))?,
            json => Parsed::from_json(&json.to_string())?,
        };
        let Some(entries) = parsed.value()["Resources"].as_object() else {
            return Err("it has no `Resources`".into());
        };

        let mut search = Search {
            parsed: &parsed,
            has_lines: sent.is_string(),
            resources: Vec::new(),
            obstacles: Vec::new(),
        };
        search.whole_template();
        search.entries(RESOURCES, entries, false);
        let Search { resources, obstacles, .. } = search;
        Ok(Some(Self(Arc::new(Content { json: parsed.into_value().into(), resources, obstacles }))))
    }
}

/// Shows no value, since a template may hold secrets.
impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids: Vec<_> = self.0.resources.iter().map(TemplateResource::logical_id).collect();
        f.debug_struct("Template").field("resources", &ids).finish_non_exhaustive()
    }
}

/// Finds the resources of one template, and whatever could hide one.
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

    fn entries(&mut self, pointer: &str, entries: &Map<String, Value>, is_in_loop: bool) {
        for key in self.parsed.keys(pointer) {
            let place = child_pointer(pointer, key);
            let entry = &entries[key];
            match entry[2].as_object() {
                Some(body) if key.starts_with(LOOP_PREFIX) => {
                    self.entries(&child_pointer(&place, 2), body, true)
                }
                _ if is_function_key(key) => self.obstacle(&place, "it can add resources", "Write them out"),
                _ => self.resource(place, key, entry, is_in_loop),
            }
        }
    }

    fn resource(&mut self, pointer: String, logical_id: &str, entry: &Value, is_in_loop: bool) {
        let mut keys = entry.as_object().into_iter().flat_map(Map::keys);
        let is_plain = !keys.any(|key| is_function_key(key) || has_placeholder(key));
        let Some(type_name) = entry["Type"].as_str().filter(|name| is_plain && !name.contains('{')) else {
            return self.obstacle(
                &pointer,
                "its type or its properties are not written out",
                "Write them out",
            );
        };

        let properties = if is_in_loop && has_key_with_placeholder(&entry["Properties"]) {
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
        });
    }
}

/// Whether a transform is one of AWS's own, which leave the properties that a template spells out as they are.
fn keeps_written_resources(transform: &Value) -> bool {
    let name = transform.as_str().or(transform["Name"].as_str()).unwrap_or_default();
    name.starts_with("AWS::") && name != "AWS::Include"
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
