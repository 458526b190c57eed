//! What both templates of a hook have: its parameters and its operations. Also what switches a registered one on.

use cfn_schema::{CHANGE_SET, HookAction, HookSchema, STACK};

use crate::configuration::{has_required_settings, has_settings};

pub const HANDLERS: [&str; 3] = ["preCreate", "preUpdate", "preDelete"];

/// A resource that is made through Cloud Control would otherwise get past the hook.
pub const RESOURCE_OPERATIONS: [&str; 2] = ["RESOURCE", "CLOUD_CONTROL"];

/// Each target of each action, in the order of the schema.
pub fn targets(hook: &HookSchema) -> Vec<(HookAction, &str)> {
    let of_action = |action| hook.targets(action).into_iter().map(move |name| (action, name));
    HookAction::all().flat_map(of_action).collect()
}

/// Whether a target is a whole template or change set. Its name is then that of its operation too.
pub fn is_whole(target: &str) -> bool {
    [STACK, CHANGE_SET].contains(&target)
}

/// The `TargetOperations` that the hook's targets need.
pub fn operations(hook: &HookSchema) -> Vec<&'static str> {
    let names: Vec<_> = targets(hook).into_iter().map(|(_, name)| name).collect();
    let mut operations: Vec<_> =
        [STACK, CHANGE_SET].into_iter().filter(|whole| names.contains(whole)).collect();
    if names.iter().any(|name| !is_whole(name)) {
        operations.extend(RESOURCE_OPERATIONS);
    }
    operations
}

/// `FailureMode`, and `TypeConfiguration` if there is anything to set. `suffix` ends their names.
pub fn parameters(hook: &HookSchema, suffix: &str) -> String {
    let name = hook.type_name();
    let mut text = format!(
        "  FailureMode{suffix}:
    Description: FAIL stops what {name} refuses. WARN only reports it.
    Type: String
    AllowedValues: [FAIL, WARN]
    Default: FAIL
"
    );
    if !has_settings(hook.provider()) {
        return text;
    }

    text += &format!(
        "  TypeConfiguration{suffix}:
    Description: The settings of {name}, as a JSON object.
    Type: String
    NoEcho: true
"
    );
    if !has_required_settings(hook.provider().schema()) {
        text += "    Default: \"{}\"\n";
    }
    text
}

/// The resource without which a registered hook is never called. `id` ends the logical ids of the hook's own.
pub fn activation(hook: &HookSchema, id: &str, warnings: &mut Vec<String>) -> String {
    let operations = operations(hook);
    if operations.is_empty() {
        warnings.push("the schema has no targets, so the hook would never be called".into());
    }
    let is_configurable = has_settings(hook.provider());
    let properties = if is_configurable { format!("${{TypeConfigurationOf{id}}}") } else { "{}".into() };
    format!(
        include_str!("../../templates/registry_hook.yml.in"),
        id = id,
        operations = serde_json::json!(operations),
        properties = properties,
    )
}
