//! Finds the resources in each kind of target, so that one function can judge them all.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use crate::hook::protocol::{entry, has_key};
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
    let known = |side: Option<Value>| side.map_or(Untyped::unknown(Cause::Withheld), Untyped::properties);

    let (properties, previous) = match subject.action {
        // AWS's sources disagree on which of the two a deletion fills.
        Action::Delete => {
            let is_filled =
                desired.as_ref().and_then(Value::as_object).is_some_and(|entries| !entries.is_empty());
            (known(if is_filled { desired } else { previous.or(desired) }), None)
        }
        // A resource without properties may have `null` for them, but an answer from somewhere else lacks the key.
        _ if !has_key(&model, "resourceProperties") => {
            return Err("the request has no `resourceProperties`".into());
        }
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
            (Action::Update, Some(old)) => {
                add(Action::Update, Some(old.properties().clone()));
                if previous.is_some_and(|previous| may_lose((template, resource), (previous, old))) {
                    add(Action::Create, None);
                }
            }
            (Action::Update, None) if is_past_known => add(Action::Create, None),
            (Action::Update, None) => {
                add(Action::Create, None);
                add(Action::Update, Some(Untyped::unknown(Cause::Withheld)));
            }
            _ => add(action, None),
        }
    }

    let kept: HashMap<_, _> = now.iter().map(|resource| (identity(resource), resource)).collect();
    let may_go = |old: &&TemplateResource| match (kept.get(&identity(old)), previous) {
        (Some(new), Some(previous)) => may_lose((previous, old), (template, new)),
        _ => true,
    };
    for removed in before.iter().filter(may_go) {
        let mut resource = declared(removed, Action::Delete, None);
        // That line is in the previous template, which the user no longer has before them.
        resource.subject.line = None;
        resources.push(resource);
    }
    resources
}

/// Whether a resource that both templates declare may exist under the first and not under the second, since its
/// condition or a loop around it is written differently. What a changed parameter does to those cannot be seen.
fn may_lose(first: (&Template, &TemplateResource), second: (&Template, &TemplateResource)) -> bool {
    let [before, after] = [first, second].map(|(template, resource)| template.condition_of(resource));
    let keeps_items =
        |(before, after): (&Arc<Value>, &Arc<Value>)| match (before.as_array(), after.as_array()) {
            (Some(before), Some(after)) => before.iter().all(|item| after.contains(item)),
            _ => before == after,
        };
    let loops = (&first.1.loops, &second.1.loops);
    let keeps_loops = loops.0.len() == loops.1.len() && loops.0.iter().zip(loops.1).all(keeps_items);
    (after.is_some() && after != before) || !keeps_loops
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
