//! Finds the resources in each kind of target, so that one function can judge them all.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::hook::protocol::entry;
use crate::hook::request::Subject;
use crate::hook::{Action, Cause, Change, Template, TemplateResource, Untyped};

/// A resource that is about to be created, updated or deleted.
pub(super) struct Resource {
    pub subject: Subject,
    pub properties: Untyped,
    /// Only for an update.
    pub previous: Option<Untyped>,
}

/// The one resource of a request for a type.
pub(super) fn of_request(subject: &Subject, model: Value) -> Result<Resource, String> {
    let side = |key| match entry(&model, key) {
        Value::Null => Ok(None),
        properties @ Value::Object(_) => Ok(Some(properties.clone())),
        _ => Err(format!("`{key}` is not an object")),
    };
    let desired = side("resourceProperties")?;
    let previous = side("previousResourceProperties")?;
    // A resource without properties may have `null` for them, but an answer from somewhere else lacks the key.
    let has_key = |key: &str| {
        model.as_object().is_some_and(|entries| entries.keys().any(|one| one.eq_ignore_ascii_case(key)))
    };
    let known = |side: Option<Value>| side.map_or(Untyped::unknown(Cause::Withheld), Untyped::properties);

    let (properties, previous) = match subject.action {
        // AWS's sources disagree on which of the two a deletion fills.
        Action::Delete => {
            let is_filled =
                desired.as_ref().and_then(Value::as_object).is_some_and(|entries| !entries.is_empty());
            (known(if is_filled { desired } else { previous.or(desired) }), None)
        }
        _ if !has_key("resourceProperties") => return Err("the request has no `resourceProperties`".into()),
        Action::Create => (Untyped::properties(desired.unwrap_or_default()), None),
        Action::Update => (Untyped::properties(desired.unwrap_or_default()), Some(known(previous))),
    };
    Ok(Resource { subject: subject.clone(), properties, previous })
}

/// Each resource of a template, changed or not, and then those that only the previous one has.
pub(super) fn of_template(template: &Template, previous: Option<&Template>, action: Action) -> Vec<Resource> {
    let now = template.readable_resources();
    let before = previous.map_or(&[][..], Template::readable_resources);
    let earlier: HashMap<_, _> = before.iter().map(|resource| (identity(resource), resource)).collect();
    // If the previous template cannot be read in full, any resource may have been in it.
    let is_past_known = previous.is_some_and(|previous| previous.obstacles().is_empty());

    let mut resources = Vec::new();
    for resource in now {
        let mut add = |action, previous| resources.push(declared(resource, action, previous));
        match (action, earlier.get(&identity(resource))) {
            (Action::Update, Some(old)) => add(Action::Update, Some(old.properties().clone())),
            (Action::Update, None) if is_past_known => add(Action::Create, None),
            (Action::Update, None) => {
                add(Action::Create, None);
                add(Action::Update, Some(Untyped::unknown(Cause::Withheld)));
            }
            _ => add(action, None),
        }
    }

    let kept: HashSet<_> = now.iter().map(identity).collect();
    for removed in before.iter().filter(|resource| !kept.contains(&identity(resource))) {
        let mut resource = declared(removed, Action::Delete, None);
        // That line is in the previous template, which the user no longer has before them.
        resource.subject.line = None;
        resources.push(resource);
    }
    resources
}

fn identity(resource: &TemplateResource) -> (&str, &str) {
    (resource.logical_id(), resource.type_name())
}

fn declared(resource: &TemplateResource, action: Action, previous: Option<Untyped>) -> Resource {
    let subject = Subject {
        target_name: resource.type_name().into(),
        logical_id: resource.logical_id().into(),
        action,
        line: resource.line,
    };
    Resource { subject, properties: resource.properties().clone(), previous }
}

pub(super) fn of_change(change: &Change, action: Action) -> Resource {
    let subject = Subject {
        target_name: change.type_name().into(),
        logical_id: change.logical_id().into(),
        action,
        line: change.line,
    };
    let properties = if action == Action::Delete { &change.before } else { &change.after };
    Resource {
        subject,
        properties: properties.clone(),
        previous: (action == Action::Update).then(|| change.before.clone()),
    }
}
