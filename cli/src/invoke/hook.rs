//! `cargo cfn invoke` for a hook: asks it about each target of a file, and shows what it says.
//!
//! A file whose form is not clear is refused, since a hook may well approve properties that mean nothing to it.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cfn_local::hook::{Hook, HookAction, Request};
use cfn_local::{Action, Settings, Status};
use cfn_schema::{CHANGE_SET, STACK};
use serde_json::{Map, Value, json};

use super::Args;
use super::file::InputFile;
use crate::call;
use crate::output::{self, Format, PLAIN, paint};
use crate::workspace::wrong_kind;

/// The keys by which a target's model is told from a resource's properties.
const MODEL_KEYS: [&str; 4] =
    ["resourceProperties", "previousResourceProperties", "template", "changedResources"];

pub(super) async fn run(
    args: &Args,
    mut hook: Hook,
    settings: &Settings,
    file: Option<InputFile>,
    previous: Option<InputFile>,
) -> Result<ExitCode> {
    if args.custom {
        return Err(wrong_kind("--custom", hook.schema().type_name()));
    }
    let action = match args.action {
        Action::Create => HookAction::Create,
        Action::Update => HookAction::Update,
        Action::Delete => HookAction::Delete,
        other => bail!("a hook is called before CREATE, UPDATE and DELETE, but never before {other}"),
    };
    let mut models = match (file, args.target.as_deref()) {
        (Some(file), target) => models_in(file, target)?,
        // The service sends no template when it deletes a stack.
        (None, Some(STACK)) if action == HookAction::Delete => Map::from_iter([(STACK.into(), json!({}))]),
        (None, _) => {
            bail!("give the hook a FILE to judge: a template, or with --target a resource's properties")
        }
    };
    if let Some(previous) = previous {
        ensure!(action == HookAction::Update, "--previous is for UPDATE");
        add_previous(&mut models, previous)?;
    }
    if args.lambda {
        hook = hook.into_lambda_hook(settings);
    }
    // The order of a file's keys depends on a feature of serde_json.
    models.sort_keys();

    let format = Format::from_json_flag(args.json);
    let mut answers = Vec::new();
    for (target, model) in models {
        format.progress().line(paint(PLAIN, format_args!("{action} {target}")));
        if !hook.applies_to(action, &target, "local") {
            output::warning("a stack would not ask this: the schema or the configuration leaves it out");
        }
        let request = Request::new(action, &target, model);
        let answer = request.run(&hook, settings, |ended| call::print_hook(ended, format.progress())).await?;
        answers.push((target, answer));
    }

    let refusal = answers.iter().find(|(_, answer)| answer.status() != Status::Success);
    if format == Format::Json {
        let (_, deciding) = refusal.or(answers.last()).context("there is no target")?;
        let mut result = deciding.json().clone();
        result["targets"] =
            answers.iter().map(|(target, answer)| (target.clone(), answer.json().clone())).collect();
        output::json(&result);
    }
    Ok(if refusal.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The model of each target in a file, or only that of `wanted`. There is at least one.
fn models_in(file: InputFile, wanted: Option<&str>) -> Result<Map<String, Value>> {
    let InputFile { name, value, text } = file;
    let is_target = |key: &String| key.contains("::") || [STACK, CHANGE_SET].contains(&key.as_str());
    let entries = value.as_object().cloned().unwrap_or_default();
    let is_template = value["Resources"].is_object();

    let mut models = match (wanted, value["targetName"].as_str()) {
        // An input file of `cfn test`.
        _ if !entries.is_empty() && entries.keys().all(is_target) => entries,
        // A request file of `cfn invoke`.
        (_, Some(target)) if value["targetModel"].is_object() => {
            Map::from_iter([(target.into(), value["targetModel"].clone())])
        }
        (None | Some(STACK), _) if is_template => {
            Map::from_iter([(STACK.into(), json!({ "template": text }))])
        }
        (Some(target), _) if MODEL_KEYS.iter().any(|key| entries.contains_key(*key)) => {
            Map::from_iter([(target.into(), value.clone())])
        }
        (Some(STACK), _) => bail!("{name} has no `Resources`, so it is no template"),
        (Some(CHANGE_SET), _) => {
            bail!(
                "{name} has no `changedResources`. `cargo cfn stack deploy --dry-run` makes a change set of a template"
            )
        }
        (Some(target), _) => {
            ensure!(target.contains("::"), "--target takes a resource type, STACK or CHANGE_SET");
            let is_typed = |entry: &Value| entry["Type"].as_str().is_some_and(|name| name.contains("::"));
            let has_resources = value["Resources"].as_object().is_some_and(|all| all.values().any(is_typed));
            ensure!(
                !has_resources,
                "{name} is a template. Leave out --target, and the hook judges all of it"
            );
            Map::from_iter([(target.into(), json!({ "resourceProperties": value }))])
        }
        (None, _) => {
            bail!(
                "{name} is neither a template nor an input file of `cfn test`. Say whose properties it has with --target"
            )
        }
    };

    if let Some(wanted) = wanted {
        models.retain(|target, _| target == wanted);
        ensure!(!models.is_empty(), "{name} has nothing for the target {wanted}");
    }
    for (target, model) in &models {
        ensure!(model.is_object(), "{name}: the input for {target} is not an object");
    }
    Ok(models)
}

fn add_previous(models: &mut Map<String, Value>, previous: InputFile) -> Result<()> {
    ensure!(models.len() == 1, "--previous is for one target: choose it with --target");
    for (target, model) in models {
        match target.as_str() {
            STACK => model["previousTemplate"] = previous.text.as_str().into(),
            CHANGE_SET => bail!("a change set takes no --previous"),
            _ => model["previousResourceProperties"] = previous.value.clone(),
        }
    }
    Ok(())
}
