//! A change set: what would happen to each resource, with the values that are known by now.

use std::sync::Arc;

use cfn_schema::{child_pointer, scalar_text};
use serde_json::Value;

use super::protocol::{entry, has_key};
use super::{Action, Cause, Finding, Template, Untyped};

/// The target CHANGE_SET. A clone shares it.
#[derive(Clone, Debug)]
pub struct ChangeSet {
    changes: Arc<[Change]>,
    template: Result<Template, Finding>,
}

/// What a change set does to one resource.
#[derive(Clone, Debug)]
pub struct Change {
    logical_id: String,
    type_name: String,
    action: Result<Action, Finding>,
    pub(super) line: Option<usize>,
    pub(super) before: Untyped,
    pub(super) after: Untyped,
}

impl ChangeSet {
    /// The resources that it adds, changes or removes.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The template that it leads to. It is a finding if that cannot be read.
    pub fn template(&self) -> Result<&Template, Finding> {
        self.template.as_ref().map_err(Clone::clone)
    }

    /// The error says what is wrong, and quotes no value.
    pub(super) fn read(payload: &Value) -> Result<Self, String> {
        let items = match entry(payload, "changedResources") {
            Value::Array(items) => items.as_slice(),
            Value::Null if has_key(payload, "changedResources") => &[],
            _ => return Err("it has no `changedResources`".into()),
        };
        let read =
            |(index, item)| Change::read(item).map_err(|fault| format!("/changedResources/{index} {fault}"));
        let changes = items.iter().enumerate().map(read).collect::<Result<_, _>>()?;

        let template =
            Template::read(entry(payload, "template")).and_then(|sent| sent.ok_or("it was not sent".into()));
        let template =
            template.map_err(|fault| Finding::new("", format!("the template cannot be checked: {fault}")));
        Ok(Self { changes, template })
    }
}

impl Change {
    /// The resource's name in the template.
    pub fn logical_id(&self) -> &str {
        &self.logical_id
    }

    /// The resource's type.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// What happens to it. It is a finding if that is none of the three actions.
    pub fn action(&self) -> Result<Action, Finding> {
        self.action.clone()
    }

    /// Its properties now, unless it is created.
    pub fn before(&self) -> Option<&Untyped> {
        (self.action != Ok(Action::Create)).then_some(&self.before)
    }

    /// Its properties afterwards, unless it is removed.
    pub fn after(&self) -> Option<&Untyped> {
        (self.action != Ok(Action::Delete)).then_some(&self.after)
    }

    fn read(item: &Value) -> Result<Self, String> {
        let text =
            |key| entry(item, key).as_str().filter(|text| !text.is_empty()).ok_or(format!("has no `{key}`"));
        let logical_id = text("logicalResourceId")?;
        let pointer = child_pointer("/Resources", logical_id);
        // An imported resource is new to its stack.
        let written_action = text("action")?.to_uppercase().replace("IMPORT", "CREATE");
        let action = Action::ALL.into_iter().find(|action| action.to_string() == written_action);
        let unknown =
            || Finding::new(&pointer, "cannot be checked, since its action is not CREATE, UPDATE or DELETE");

        let properties_pointer = child_pointer(&pointer, "Properties");
        Ok(Self {
            logical_id: logical_id.into(),
            type_name: text("resourceType")?.into(),
            action: action.ok_or_else(unknown),
            line: scalar_text(entry(item, "lineNumber")).and_then(|line| line.parse().ok()),
            before: properties(item, "beforeContext", "previousResourceProperties")?
                .moved_to(&properties_pointer),
            after: properties(item, "afterContext", "resourceProperties")?.moved_to(properties_pointer),
        })
    }
}

/// The properties of one side. AWS's guide has them within a context, and its Java library under a key of their own.
fn properties(item: &Value, context_key: &str, own_key: &str) -> Result<Untyped, String> {
    if let Some(context) = object_at(item, context_key)? {
        return Ok(Untyped::properties(entry(&context, "Properties").clone()));
    }
    Ok(object_at(item, own_key)?.map_or(Untyped::unknown(Cause::Withheld), Untyped::properties))
}

/// An object, which may be sent as JSON text.
fn object_at(item: &Value, key: &str) -> Result<Option<Value>, String> {
    let found = match entry(item, key) {
        Value::String(text) if text.is_empty() => Value::Null,
        Value::String(text) => {
            serde_json::from_str(text).map_err(|error| format!("has no JSON in `{key}` ({error})"))?
        }
        other => other.clone(),
    };
    match found {
        Value::Null => Ok(None),
        Value::Object(_) => Ok(Some(found)),
        _ => Err(format!("has no object in `{key}`")),
    }
}
