//! Compares what a schema says of the type as a whole: its name, handlers, role, tags, replacement and transforms.

use cfn_schema::{Provider, child_pointer};

use super::change::{Change, Place};
use crate::reading::paths::declared;

const HANDLERS: [&str; 5] = ["create", "read", "update", "delete", "list"];

pub fn compare(old: &Provider, new: &Provider) -> Vec<Change> {
    let permissions = |old: &Provider, new: &Provider| permissions(old, new, &HANDLERS);
    [name, handlers, permissions, list_filter, tagging, replacement, transforms]
        .iter()
        .flat_map(|rule| rule(old, new))
        .collect()
}

pub fn name(old: &Provider, new: &Provider) -> Vec<Change> {
    let before = &old.schema().type_name;
    let now = &new.schema().type_name;
    if before == now {
        return Vec::new();
    }
    let message = format!("the type is named {now}, and was {before}");
    let remedy = "Keep the name, since a resource in a stack cannot change its type";
    vec![Change::error(Place::New("/typeName".into()), message, remedy)]
}

fn handlers(old: &Provider, new: &Provider) -> Vec<Change> {
    let mut changes = Vec::new();
    for handler in HANDLERS.into_iter().filter(|handler| old.has_handler(handler)) {
        let pointer = format!("/handlers/{handler}");
        if !new.has_handler(handler) {
            let message = format!("the {handler} handler is removed");
            changes.push(Change::error(Place::Old(pointer), message, "Keep the handler"));
            continue;
        }

        let before = old.timeout_minutes(handler);
        let now = new.timeout_minutes(handler);
        if now < before {
            let message = format!("the {handler} handler has {now} minutes, and had {before}");
            let place = Place::New(format!("{pointer}/timeoutInMinutes"));
            changes.push(Change::warning(place, message, "Check that the slowest operation ends in time"));
        }
    }
    changes
}

/// One role has the permissions of all handlers and of tagging, so an action may move between them.
pub fn permissions(old: &Provider, new: &Provider, handlers: &[&str]) -> Vec<Change> {
    let mut granted = old.tagging_permissions();
    granted.extend(handlers.iter().flat_map(|handler| old.permissions(handler)));

    let of_handlers = handlers.iter().map(|handler| {
        (format!("the {handler} handler"), format!("/handlers/{handler}"), new.permissions(handler))
    });
    let of_tagging = ("tagging".to_owned(), "/tagging".to_owned(), new.tagging_permissions());

    let mut changes = Vec::new();
    for (user, pointer, mut added) in of_handlers.chain([of_tagging]) {
        // Many schemas use the empty string for "none".
        added.retain(|action| !action.is_empty() && !granted.iter().any(|other| grants(other, action)));
        if !added.is_empty() {
            let message = format!("{user} needs further permissions: {}", added.join(", "));
            let remedy =
                "Add them to the execution role in every account, before this release becomes the default";
            changes.push(Change::warning(Place::New(format!("{pointer}/permissions")), message, remedy));
        }
    }
    changes
}

/// Whether an IAM action, which may end in `*`, includes another. IAM ignores case.
fn grants(granted: &str, action: &str) -> bool {
    match granted.strip_suffix('*') {
        Some(start) => action.to_lowercase().starts_with(&start.to_lowercase()),
        None => granted.eq_ignore_ascii_case(action),
    }
}

fn list_filter(old: &Provider, new: &Provider) -> Vec<Change> {
    const POINTER: &str = "/handlers/list/handlerSchema/required";
    let required = |provider: &Provider| provider.document().pointer(POINTER)?.as_array().cloned();
    let before = required(old).unwrap_or_default();
    let added =
        required(new).into_iter().flatten().filter(|name| old.has_handler("list") && !before.contains(name));
    let remedy = "Keep it optional, if anyone lists resources without it";
    added
        .map(|name| Change::warning(Place::New(POINTER.into()), format!("LIST now requires {name}"), remedy))
        .collect()
}

fn takes_tags(provider: &Provider) -> bool {
    provider.schema().tag_property.is_some() || provider.tagging().is_declared()
}

/// These are warnings, since a template stays valid. The loss of the tags' property is an error of its own.
fn tagging(old: &Provider, new: &Provider) -> Vec<Change> {
    let warning = |key: &str, message: &str| {
        let remedy = "Keep it as it was, if anyone's policies or costs depend on the tags of a stack";
        Change::warning(Place::New(format!("/tagging/{key}")), message, remedy)
    };
    if !takes_tags(old) {
        return Vec::new();
    }
    if !new.tagging().is_taggable() {
        return vec![warning("taggable", "the type is no longer taggable")];
    }

    let mut changes = Vec::new();
    if old.tagging().is_updatable() && !new.tagging().is_updatable() {
        changes.push(warning("tagUpdatable", "tags can no longer be updated"));
    }
    for key in ["tagOnCreate", "cloudFormationSystemTags"] {
        let is_on = |provider: &Provider| provider.document()["tagging"][key] != false;
        if is_on(old) && !is_on(new) {
            changes.push(warning(key, &format!("`{key}` is turned off")));
        }
    }
    if let Some(before) = &old.schema().tag_property
        && new.schema().tag_property.as_ref() != Some(before)
    {
        changes.push(warning("tagProperty", &format!("the tags are no longer in {before}")));
    }
    changes
}

fn replacement(old: &Provider, new: &Provider) -> Vec<Change> {
    let message = match (old.deletes_before_replacing(), new.deletes_before_replacing()) {
        (false, true) => "a replacement now deletes the old resource before the new one exists",
        (true, false) => "a replacement now creates the new resource while the old one exists",
        _ => return Vec::new(),
    };
    vec![Change::warning(
        Place::New("/replacementStrategy".into()),
        message,
        "Check that users can live with that order",
    )]
}

fn transforms(old: &Provider, new: &Provider) -> Vec<Change> {
    let now = new.transforms();
    let mut changes = Vec::new();
    for transform in old.transforms() {
        let (path, _) = &transform;
        if !now.contains(&transform) && declared(new.schema(), path.segments()).is_some() {
            let place = Place::Old(child_pointer("/propertyTransform", format!("/properties{path}")));
            let message = format!("the transform of {path} is changed or removed, so it may show as drifted");
            changes.push(Change::warning(place, message, "Check that it still covers what READ returns"));
        }
    }
    changes
}
