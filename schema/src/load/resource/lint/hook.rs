//! The registry's rules for the schema of a hook. Its subschemas are judged like those of a resource type.

use serde_json::Value;

use super::report::Report;
use super::scrutiny::Scrutiny;
use super::{keywords, subschema, text, top_level, without_needless_advice};
use crate::load::document::subschemas::{self, entries, items};
use crate::load::resource::roots;
use crate::load::{HookSchema, Problem};
use crate::{CHANGE_SET, HookAction, STACK, child_pointer};

const TOP_LEVEL: &[&str] = &[
    "$id",
    "$schema",
    "additionalProperties",
    "allOf",
    "anyOf",
    "definitions",
    "deprecatedProperties",
    "description",
    "documentationUrl",
    "handlers",
    "oneOf",
    "required",
    "sourceUrl",
    "title",
    "type",
    "typeConfiguration",
    "typeName",
];
const HANDLERS: &[&str] = &["preCreate", "preUpdate", "preDelete"];
const HANDLER: &[&str] = &["permissions", "targetNames"];

impl HookSchema {
    /// What had to be ignored in order to load the schema, and everything that the registry would refuse or
    /// that cannot work. The schemas of the targets are somebody else's, so they only have to load.
    pub fn lint(&self) -> Vec<Problem> {
        let provider = self.provider();
        let document = provider.document();
        let mut report = Report::new(&provider.bundle, Scrutiny::Full);
        check_heading(document, &mut report);
        top_level::check_setting_names(document, &mut report);
        check_handlers(self, &mut report);

        let mut problems = report.into_problems();
        let settings = roots::CONFIGURATION.pointer;
        let walked = subschemas::walk("", document).into_iter().filter(|(pointer, _)| !pointer.is_empty());
        let of_settings =
            document.pointer(settings).into_iter().flat_map(|root| subschemas::walk(settings, root));
        for (pointer, schema) in walked.chain(of_settings) {
            problems.extend(subschema::problems(&provider.bundle, &pointer, schema));
        }
        // Unlike a resource type, a hook must have a configuration even if there is nothing to set.
        if document["typeConfiguration"]["properties"].as_object().is_some_and(|settings| settings.is_empty())
        {
            problems.retain(|problem| problem.pointer != "/typeConfiguration/properties");
        }
        problems.extend(provider.problems().iter().cloned());
        problems.extend(self.target_schemas().err().map(|error| error.problem().clone()));
        without_needless_advice(problems)
    }
}

fn check_heading(document: &Value, report: &mut Report) {
    if document.get("properties").is_some() {
        report.invalid(
            "/properties",
            "a hook has no properties of its own",
            "Move them to `typeConfiguration`",
        );
    }
    let known = [TOP_LEVEL, &["properties"]].concat();
    keywords::check("", document, &known, report);

    let closing = "Add \"additionalProperties\": false";
    let empty = "Add { \"properties\": {}, \"additionalProperties\": false }";
    keywords::require("", document, "description", "Add one", report);
    keywords::require("", document, "typeConfiguration", empty, report);
    keywords::require("", document, "additionalProperties", closing, report);
    if document.get("additionalProperties").is_some_and(|written| written != false) {
        report.invalid("/additionalProperties", "the registry allows only false here", "Write false");
    }
    if document.get("type").is_some_and(|written| written != "HOOK") {
        report.invalid("/type", "the root's `type` can only be HOOK", "Remove it");
    }

    let configuration = &document["typeConfiguration"];
    keywords::require("/typeConfiguration", configuration, "properties", "Add them, or {}", report);
    keywords::require("/typeConfiguration", configuration, "additionalProperties", closing, report);
}

fn check_handlers(hook: &HookSchema, report: &mut Report) {
    let handlers = &hook.provider().document()["handlers"];
    keywords::check("/handlers", handlers, HANDLERS, report);
    // `cfn` accepts these faults of targets, and only AWS's guide forbids them. So they are advice.
    if entries(handlers).next().is_none() {
        report.advice("/handlers", "a hook without handlers is never called", "Add `preCreate`");
    }

    for action in HookAction::all() {
        let Some(handler) = handlers.get(action.handler()) else { continue };
        let pointer = child_pointer("/handlers", action.handler());
        keywords::check(&pointer, handler, HANDLER, report);
        let remedy = "List the IAM actions that the handler needs, or []";
        keywords::require(&pointer, handler, "permissions", remedy, report);

        for (index, permission) in items(&handler["permissions"]).iter().enumerate() {
            let permission = permission.as_str().unwrap_or_default();
            if permission.contains("cloudformation:*") || permission == "cloudformation:RegisterType" {
                let place = format!("{pointer}/permissions/{index}");
                report.invalid(
                    &place,
                    "a hook may not have this permission",
                    "Name the actions that it needs",
                );
            }
        }

        let targets = hook.targets(action);
        if targets.is_empty() {
            report.advice(
                &format!("{pointer}/targetNames"),
                "there is no target",
                "Name one, or remove the handler",
            );
        }
        for (index, target) in targets.into_iter().enumerate() {
            check_target(&format!("{pointer}/targetNames/{index}"), target, action, report);
        }
    }
}

fn check_target(place: &str, target: &str, action: HookAction, report: &mut Report) {
    let is_pattern =
        target.contains(['*', '?']) && target.chars().all(|c| c.is_ascii_alphanumeric() || "*?:".contains(c));
    let is_custom = target.strip_prefix("Custom::").is_some_and(|name| !name.is_empty());
    if target.contains("*?") {
        report.invalid(place, "the registry does not allow `*?`", "Write `?*`");
    } else if target == CHANGE_SET && action != HookAction::Create {
        report.advice(place, "a change set is only ever created", "Keep CHANGE_SET under `preCreate` alone");
    } else if !is_pattern
        && !is_custom
        && !text::is_type_name(target)
        && ![STACK, CHANGE_SET].contains(&target)
    {
        let remedy = "Write a type's name, a pattern with * or ?, STACK or CHANGE_SET";
        report.advice(place, "no target has this name, so nothing is checked", remedy);
    }
}
