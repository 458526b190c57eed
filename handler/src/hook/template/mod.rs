//! A template as it was submitted, and the resources that can be found in it.
//!
//! Nothing is evaluated, since a hook gets no parameters. So a resource counts whatever its condition says, and
//! the body of a loop counts once.

mod search;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use cfn_schema::Parsed;
use serde_json::{Map, Value};

use super::{Cause, Finding, Untyped};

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
        let (resources, obstacles) = search::resources(&parsed, sent.as_str())?;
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
