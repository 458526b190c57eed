//! A template as it was submitted, and the resources that can be found in it.
//!
//! Nothing is evaluated, since a hook gets no parameters. So a resource counts whatever its condition says, and
//! the body of a loop counts once.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use cfn_schema::{Parsed, child_pointer};
use serde_json::{Map, Value};

use super::values::is_function_key;
use super::{Cause, Finding, Untyped};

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
    /// The collection of each loop around it, outermost first.
    pub(super) loops: Vec<Arc<Value>>,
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

    /// Whether CloudFormation turns it into other resources, which are not in the template. Unless a function for
    /// the whole template refuses it, it passes with a SKIPPED annotation.
    pub fn expands(&self) -> bool {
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

    /// One of which nothing is known. `fault` says why.
    pub(super) fn unreadable(fault: &str) -> Self {
        let obstacles = vec![Finding::new("", format!("cannot be checked, since {fault}"))];
        Self(Arc::new(Content {
            json: Untyped::unknown(Cause::Unreadable),
            resources: Vec::new(),
            obstacles,
        }))
    }

    /// The name and the definition of the condition under which one of its resources exists.
    pub(super) fn condition_of<'t>(
        &'t self,
        resource: &'t TemplateResource,
    ) -> Option<(&'t Value, &'t Value)> {
        let name = resource.declaration.as_sent().get("Condition")?;
        Some((name, &self.json().as_sent()["Conditions"][name.as_str().unwrap_or_default()]))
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
        if parsed.value().as_object().is_some_and(Map::is_empty) {
            return Ok(None);
        }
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
        if sent.as_str().is_some_and(has_old_line_break) {
            let reason = "YAML parsers disagree on whether U+0085, U+2028 and U+2029 end a line";
            search.obstacle("", reason, "Remove them, or write them as escapes");
        }
        search.entries(RESOURCES, entries, &[]);
        let Search { resources, obstacles, .. } = search;
        Ok(Some(Self(Arc::new(Content { json: parsed.into_value().into(), resources, obstacles }))))
    }
}

/// Reads a template in JSON or YAML, for a test of a rule.
impl FromStr for Template {
    type Err = Finding;

    fn from_str(text: &str) -> Result<Self, Finding> {
        let template = Self::read(&text.into()).map_err(|fault| Finding::new("", fault))?;
        Ok(template.unwrap_or_else(Self::empty))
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
