//! The commands that run a hook.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::workspace::{manifest, workspace};
use crate::{Folder, hook_bootstrap};

const BUCKET: &str = "AWS::S3::Bucket";
const CHECK: &str = "stack deploy ci --dry-run --mock-others HOOK --template";

fn bucket(name: &str) -> String {
    format!("Resources:\n  Files:\n    Type: {BUCKET}\n    Properties: {{BucketName: !Sub '{name}'}}\n")
}

fn guarded() -> Folder {
    let folder = Folder::new();
    folder.write("guard.json", &hook_bootstrap::schema(&[BUCKET, "STACK"]).to_string());
    folder.write("good.yml", &bucket("fine"));
    folder.write("bad.yml", &bucket("forbidden"));
    folder
}

fn write_inputs(folder: &Folder, place: &str) {
    for (file, name) in
        [("pre_create", "a"), ("pre_update", "b"), ("pre_delete", "c"), ("invalid", "forbidden")]
    {
        let model = json!({ "resourceProperties": { "Name": name } });
        let models =
            json!({ BUCKET: model, "Test::Shop::Crate": model, "STACK": { "template": bucket(name) } });
        folder.write(&format!("{place}/inputs_1_{file}.json"), &models.to_string());
    }
}

fn wrapped(configuration: Value) -> String {
    json!({ "CloudFormationConfiguration": { "HookConfiguration": configuration } }).to_string()
}

#[test]
fn invoke_takes_a_template_an_input_file_or_properties() {
    let folder = guarded();
    write_inputs(&folder, "inputs");
    folder.write("properties.yml", "BucketName: forbidden");
    folder.write("word.json", r#"{ "Word": "fine" }"#);
    for (arguments, passes) in [
        ("CREATE good.yml", true),
        ("CREATE bad.yml", false),
        ("UPDATE good.yml --previous bad.yml", false),
        ("CREATE inputs/inputs_1_pre_create.json", true),
        ("DELETE inputs/inputs_1_invalid.json --target STACK", false),
        ("DELETE --target STACK", true),
        ("CREATE properties.yml --target AWS::S3::Bucket", false),
        ("CREATE good.yml --type-configuration word.json", false),
        ("CREATE good.yml --type-configuration word.json --lambda", false),
        ("CREATE bad.yml --type-configuration word.json --lambda", true),
    ] {
        let [shown, _] = folder.run(&format!("invoke {arguments} HOOK"), passes);
        let expected = if passes { "SUCCESS" } else { "HIGH  it is forbidden | Leave it" };
        assert!(shown.contains(expected), "{arguments}: {shown}");
    }
}

#[test]
fn invoke_refuses_what_it_would_have_to_guess() {
    let folder = guarded();
    folder.write("properties.yml", "BucketName: fine");
    for (line, cause) in [
        ("invoke CREATE properties.yml HOOK", "with --target"),
        ("invoke CREATE bad.yml --target AWS::S3::Bucket HOOK", "is a template"),
        ("invoke CREATE HOOK", "give the hook a FILE"),
        ("invoke READ good.yml HOOK", "never before READ"),
        ("invoke CREATE good.yml --custom HOOK", "use --lambda"),
        ("invoke CREATE properties.yml --lambda", "is a resource type"),
        ("invoke CREATE properties.yml --hook crate.json=unused", "one --hook"),
        ("test HOOK", "cannot be made up"),
    ] {
        let [_, error] = folder.run(line, false);
        assert!(error.contains(cause), "{line}: {error}");
    }
}

#[test]
fn test_runs_and_lists_the_checks_of_a_hook() {
    let folder = guarded();
    write_inputs(&folder, "inputs");
    let report = folder.json("test HOOK");
    let names: Vec<_> = report["checks"].as_array().unwrap().iter().map(|check| &check["name"]).collect();
    let [listed, _] = folder.run("test --list HOOK", true);
    assert_eq!(Vec::from_iter(listed.lines().filter_map(|line| line.split(' ').next())), names);
    assert_eq!(names.len(), 8);

    folder.write("word.json", r#"{ "Word": "unused" }"#);
    assert!(folder.run("test HOOK --type-configuration word.json", false)[0].contains("was approved"));
}

#[test]
fn a_dry_run_checks_any_template_and_fails_on_a_finding() {
    let folder = guarded();
    folder.run(&format!("{CHECK} good.yml"), true);
    let [shown, error] = folder.run(&format!("{CHECK} bad.yml"), false);
    assert!(shown.contains("CREATE ci/Files (AWS::S3::Bucket)\n    HIGH  it is forbidden"), "{shown}");
    assert!(error.contains("The following hook(s) failed: [Test::Shop::Guard]"), "{error}");

    folder.write("warn.json", &wrapped(json!({ "FailureMode": "WARN" })));
    let [_, warnings] = folder.run(&format!("{CHECK} bad.yml --type-configuration warn.json"), true);
    assert!(warnings.contains("not allowed"), "{warnings}");
    assert!(!folder.0.path().join(".cfn/stacks").exists());
}

/// Adds the hook to a workspace, in `types/guard`.
fn add_hook(folder: &Folder) {
    let write = |file: &str, text: String| folder.write(&format!("types/guard/{file}"), &text);
    write("test-shop-guard.json", hook_bootstrap::schema(&["Test::Shop::Crate"]).to_string());
    write(".rpdk-config", json!({ "artifact_type": "HOOK", "typeName": "Test::Shop::Guard" }).to_string());
    write("Cargo.toml", manifest("shop-guard"));
    write_inputs(folder, "types/guard/inputs");
    let start = format!(
        "std::process::Command::new({:?}).args({:?})",
        std::env::current_exe().unwrap(),
        hook_bootstrap::ARGUMENTS
    );
    write(
        "src/main.rs",
        format!("fn main() {{ let _ = std::os::unix::process::CommandExt::exec({start}); }}"),
    );
}

#[test]
fn a_workspace_runs_its_hook_and_never_leaves_it_out() {
    let folder = workspace();
    add_hook(&folder);
    let test = "test --workspace --only create_delete,hook_valid_input";
    assert!(folder.run(test, true)[0].ends_with("3 of 3 types passed\n"));

    // The file is for the hook, even in the folder of a resource type.
    folder.write("word.json", &wrapped(json!({ "Properties": { "Word": "Crate" } })));
    let deploy = "stack deploy shop --template ../../one.json";
    let [events, _] =
        folder.run_in("types/crate", &format!("{deploy} --type-configuration ../../word.json"), false);
    assert!(events.contains("HOOK_COMPLETE_FAILED") && folder.crates() == 0, "{events}");
    folder.run_in("types/crate", "stack delete shop", true);

    for file in ["src/main.rs", "type-configuration.json", "test-shop-guard.json", ".rpdk-config"] {
        add_hook(&folder);
        folder.write(&format!("types/guard/{file}"), "{ HOOK");
        let [_, error] = folder.run_in("types/crate", deploy, false);
        assert!(
            error.contains("types/guard") || error.contains("uard cannot run") || error.contains("../guard"),
            "{error}"
        );
        folder.write("types/guard/type-configuration.json", "{}");
    }
    assert_eq!(folder.crates(), 0);
    let [_, warning] = folder.run_in("types/crate", &format!("{deploy} -p shop-crate"), true);
    assert!(warning.contains("the hook shop-guard does not run"), "{warning}");
}
