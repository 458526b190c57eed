//! The files that only a hook's project has, filled in from `cli/templates/hook/`.
//!
//! A function that is still to be written fails, so a project that is deployed too early approves nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use cfn_schema::{CHANGE_SET, HookAction, HookSchema, STACK};
use serde_json::{Map, Value, json};

use super::scaffold::{File, Scaffold, template};
use crate::output;
use crate::package::schema_text;
use crate::targets::{self, TargetSchema};

const STARTER_TARGET: &str = "AWS::SQS::Queue";
const INPUTS: &str = "inputs";

/// `Example::QueueRules::Hook` for the folder `queue-rules`.
pub fn name_after(folder: &Path) -> Result<String> {
    let folder = std::path::absolute(folder)?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let middle: String = words.map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    let derived = format!("Example::{middle}::Hook");
    Ok(if cfn_schema::is_type_name(&derived) { derived } else { "Example::Queue::Hook".into() })
}

/// Whether this is among the files that are taken from beside an existing schema.
pub fn is_copied(file: &File) -> bool {
    [HookSchema::TARGETS_FOLDER, INPUTS].iter().any(|folder| Path::new(&file.name).starts_with(folder))
}

/// A small hook that passes the contract suite. `source` has a schema of its target to use in place of ours.
pub fn starter_files(scaffold: &Scaffold, source: Option<&str>) -> Result<Vec<File>> {
    let fetched = source.map(|source| targets::fetch(source, &[STARTER_TARGET.into()])).transpose()?;
    let target = fetched.into_iter().flatten().next().map(|target| target.text);
    let main = main_source(scaffold, template!("hook/starter_rules.rs"), &["resource(queue)".into()], "");

    let queue = |seconds: u32| json!({ "DelaySeconds": seconds, "SqsManagedSseEnabled": true });
    let stack = |properties: &Value| {
        json!({ "Resources": { "Queue": { "Type": STARTER_TARGET, "Properties": properties } } }).to_string()
    };
    let unencrypted = json!({ "DelaySeconds": 0, "SqsManagedSseEnabled": false });
    let mut files = vec![
        File::new(scaffold.schema_name(), scaffold.fill(template!("hook/schema.json"))),
        File::new(targets::file_name(STARTER_TARGET), target.unwrap_or(template!("hook/queue.json").into())),
        File::new("src/main.rs", main),
    ];
    for (action, is_valid, properties) in [
        (HookAction::Create, true, queue(30)),
        (HookAction::Create, false, unencrypted),
        (HookAction::Update, true, queue(60)),
        (HookAction::Update, false, queue(900)),
    ] {
        let mut models = json!({
            STARTER_TARGET: { "resourceProperties": properties },
            STACK: { "template": stack(&properties) },
        });
        if action == HookAction::Update {
            models[STARTER_TARGET]["previousResourceProperties"] = queue(30);
            models[STACK]["previousTemplate"] = stack(&queue(30)).into();
        }
        files.push(input_file(action, is_valid, models));
    }
    Ok(files)
}

/// The user's schema with the targets and inputs beside it, and functions that are still to be written.
pub fn files_for_schema(scaffold: &Scaffold, hook: &HookSchema, source: Option<&str>) -> Result<Vec<File>> {
    let mut schemas = BTreeMap::new();
    let mut files = Vec::new();
    let present = hook.target_schemas()?;
    for target in &present {
        // It keeps its name, so that a project which is started around it gets no second copy.
        let name = target.files()[0].file_name().unwrap_or_default().to_string_lossy();
        let name = format!("{}/{name}", HookSchema::TARGETS_FOLDER);
        schemas.insert(target.schema().type_name.clone(), File::new(name, schema_text(target)?));
    }
    let missing = targets::missing(hook, &present);
    match source {
        _ if missing.is_empty() => {}
        Some(source) => {
            for TargetSchema { type_name, text } in targets::fetch(source, &missing)? {
                schemas.insert(type_name.clone(), File::new(targets::file_name(&type_name), text));
            }
        }
        None => output::warning(format_args!(
            "there is no schema of {}, so the functions for them are untyped. Give --target-schemas, or run \
             `cargo cfn targets` later",
            missing.join(", ")
        )),
    }

    let (rules, additions) = blank_rules(hook, &schemas.keys().map(String::as_str).collect());
    let ignore = "\n    #[ignore = \"until the rules and the inputs are written\"]";
    files.push(File::new(scaffold.schema_name(), schema_text(hook.provider())?));
    files.push(File::new("src/main.rs", main_source(scaffold, &rules, &additions, ignore)));
    files.extend(schemas.into_values());
    let copied = inputs_beside(hook)?;
    files.extend(if copied.is_empty() { blank_inputs(hook) } else { copied });
    Ok(files)
}

/// `additions` are the calls that add the functions in `rules` to the hook.
fn main_source(scaffold: &Scaffold, rules: &str, additions: &[String], ignore: &str) -> String {
    let additions: String = additions.iter().map(|call| format!(".{call}")).collect();
    // What comes from the user's schema goes in last, so that nothing in it is taken for a placeholder.
    let parts = [("ignore", ignore), ("rules", rules), ("additions", &additions)];
    scaffold.fill_with(template!("hook/main.rs"), &parts)
}

/// The source of a function for each target, and the calls that add them. `typed` are the types with a schema.
fn blank_rules(hook: &HookSchema, typed: &BTreeSet<&str>) -> (String, Vec<String>) {
    let names: BTreeSet<_> = HookAction::all().flat_map(|action| hook.targets(action)).collect();
    // The functions for resources judge those in templates and change sets too.
    let has_resources = names.iter().any(|name| ![STACK, CHANGE_SET].contains(name));

    let mut functions = BTreeMap::new();
    let mut additions = Vec::new();
    for name in names {
        let module = module_of(name);
        let (function, target, addition) = match name {
            STACK | CHANGE_SET if has_resources => continue,
            STACK => ("template", "cfn_handler::hook::Template".into(), "template(template)".into()),
            CHANGE_SET => {
                ("change_set", "cfn_handler::hook::ChangeSet".into(), "change_set(change_set)".into())
            }
            _ if typed.contains(name) => {
                (&*module, format!("model::{module}::ResourceModel"), format!("resource({module})"))
            }
            _ => ("untyped", "cfn_handler::hook::Untyped".into(), format!("untyped({name:?}, untyped)")),
        };
        let source =
            template!("hook/blank_rule.rs").replace("{{function}}", function).replace("{{target}}", &target);
        functions.insert(function.to_owned(), source);
        additions.push(addition);
    }
    let rules: Vec<_> = functions.into_values().collect();
    (rules.join("\n"), additions)
}

/// The name of a target's generated module.
fn module_of(type_name: &str) -> String {
    let name = type_name.to_lowercase().replace("::", "_");
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}

fn inputs_beside(hook: &HookSchema) -> Result<Vec<File>> {
    let folder = hook.provider().files()[0].with_file_name(INPUTS);
    let mut files = Vec::new();
    for entry in folder.read_dir().into_iter().flatten() {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("inputs_") && name.ends_with(".json") {
            let text = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
            files.push(File::new(format!("{INPUTS}/{name}"), text));
        }
    }
    // Those of a resource type in the same folder are not the hook's.
    let has_own = files.iter().any(|file| file.name.contains("_pre_"));
    Ok(if has_own { files } else { Vec::new() })
}

/// The files of `cfn test`, with an empty model for each target that is named in full.
fn blank_inputs(hook: &HookSchema) -> Vec<File> {
    let mut files = Vec::new();
    for action in HookAction::all().filter(|action| !hook.targets(*action).is_empty()) {
        let mut models = Map::new();
        for name in hook.targets(action).into_iter().filter(|name| !name.contains(['*', '?'])) {
            let model = match name {
                STACK => json!({ "template": "Resources: {}" }),
                CHANGE_SET => json!({ "template": "Resources: {}", "changedResources": [] }),
                _ if action == HookAction::Update => {
                    json!({ "resourceProperties": {}, "previousResourceProperties": {} })
                }
                _ => json!({ "resourceProperties": {} }),
            };
            models.insert(name.into(), model);
        }
        files.extend([true, false].map(|is_valid| input_file(action, is_valid, models.clone().into())));
    }
    files
}

fn input_file(action: HookAction, is_valid: bool, mut models: Value) -> File {
    models.sort_all_objects();
    let verdict = if is_valid { "" } else { "invalid_" };
    let name = format!("{INPUTS}/inputs_1_{verdict}pre_{}.json", action.to_string().to_lowercase());
    File::new(name, format!("{models:#}\n"))
}
