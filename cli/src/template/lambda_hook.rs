//! The template that deploys a Lambda hook, filled in from `templates/lambda_hook.yml.in`.
//!
//! A Lambda hook has no schema in the service, so filters take the place of its `targetNames`. AWS documents only
//! resource types as names in a filter. So templates and change sets get an activation of their own, which
//! filters on actions alone.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use cfn_schema::{HookAction, HookSchema};

use super::custom::TYPE_CONFIGURATION_VARIABLE;
use super::yaml::{self, indented};
use super::{Template, hook, role};
use crate::configuration::has_settings;
use crate::project::lambda_package_name;

/// The service's limit on each list of a filter.
const MOST_FILTERS: usize = 50;
/// The service's limit on each part of an alias.
const LONGEST_PART: usize = 64;
/// What ends the second activation's alias.
const SECOND_ALIAS: &str = "Stacks";

pub fn template(hook: &HookSchema) -> Result<Template> {
    let type_name = hook.type_name();
    let mut warnings = Vec::new();
    if type_name.to_lowercase().starts_with("aws") {
        warnings.push("the alias of a Lambda hook may not begin with AWS; change it in the template".into());
    }
    let actions = role::actions(hook.provider(), &hook::HANDLERS, &mut warnings);

    let text = format!(
        include_str!("../../templates/lambda_hook.yml.in"),
        type_name = type_name,
        zip = lambda_package_name(type_name),
        parameters = hook::parameters(hook, ""),
        // IAM refuses a statement without actions.
        permissions = if actions.is_empty() { String::new() } else { role::statement(&actions) },
        environment = if has_settings(hook.provider()) { TYPE_CONFIGURATION_VARIABLE } else { "" },
        activations = activations(hook)?,
    );
    Ok(Template { text, warnings })
}

fn activations(hook: &HookSchema) -> Result<String> {
    let (whole, resources): (BTreeSet<_>, BTreeSet<_>) =
        hook::targets(hook).into_iter().partition(|(_, name)| hook::is_whole(name));
    ensure!(
        !whole.is_empty() || !resources.is_empty(),
        "the schema has no targets, so the hook would never be called"
    );

    let mut text = String::new();
    let mut alias = hook.type_name().to_owned();
    if !resources.is_empty() {
        text +=
            &activation("ResourceHook", &alias, &hook::RESOURCE_OPERATIONS, &resource_filters(&resources)?);
        let last_part = alias.rsplit("::").next().unwrap_or_default().len();
        alias.truncate(alias.len() - (last_part + SECOND_ALIAS.len()).saturating_sub(LONGEST_PART));
        alias += SECOND_ALIAS;
    }
    if !whole.is_empty() {
        let operations: Vec<_> =
            hook::operations(hook).into_iter().filter(|name| hook::is_whole(name)).collect();
        text += &activation("StackHook", &alias, &operations, &[action_filter(&whole)]);
    }
    Ok(text)
}

fn activation(logical_id: &str, alias: &str, operations: &[&str], filters: &[String]) -> String {
    format!(
        "
  {logical_id}:
    Type: AWS::CloudFormation::LambdaHook
    Properties:
      Alias: {alias}
      LambdaFunction: !GetAtt HookFunction.Arn
      ExecutionRole: !GetAtt InvocationRole.Arn
      HookStatus: ENABLED
      FailureMode: !Ref FailureMode
      TargetOperations: [{}]
      TargetFilters:
{}",
        operations.join(", "),
        indented(8, filters)
    )
}

/// Without these every type would arrive, and the hook refuses those that it does not know.
///
/// They may admit an action that the schema has for another type only. The hook then passes that unseen.
fn resource_filters(targets: &BTreeSet<(HookAction, &str)>) -> Result<Vec<String>> {
    let names: BTreeSet<_> = targets.iter().map(|(_, name)| *name).collect();
    ensure!(
        names.len() <= MOST_FILTERS,
        "a Lambda hook's filter holds {MOST_FILTERS} types, and the schema has {}. Use wildcards, or register the hook",
        names.len()
    );
    let mut lines = vec![action_filter(targets), "TargetNames:".to_owned()];
    for name in names {
        ensure!(yaml::is_literal_key(name), "a template cannot hold the target {name}");
        lines.push(format!("  - {}", yaml::string(name)));
    }
    Ok(lines)
}

fn action_filter(targets: &BTreeSet<(HookAction, &str)>) -> String {
    let mut actions: Vec<_> = targets.iter().map(|(action, _)| action.to_string()).collect();
    actions.dedup();
    format!("Actions: [{}]", actions.join(", "))
}
