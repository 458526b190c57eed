//! The commands that start, describe and package a hook. `cargo xtask interop hooks` builds such projects.
#![cfg(unix)]

use std::io::Write;

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::projects::write_static_program;
use crate::registration::parsed;
use crate::workspace::unzipped;
use crate::{Folder, hook_bootstrap};

const CRATE: &str = "Test::Shop::Crate";
const SCHEMA: &str = "test-shop-guard.json";

/// A project for the hook with these targets, and no schema of any.
fn project(targets: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.write(SCHEMA, &hook_bootstrap::schema(targets).to_string());
    folder.run(&format!("new . --schema {SCHEMA}"), true);
    folder
}

#[test]
fn the_starter_is_named_after_its_folder_and_is_valid() {
    let folder = Folder::new();
    folder.run("new queue-rules --hook", true);
    assert!(folder.text("queue-rules/.rpdk-config").contains(r#""typeName": "Example::QueueRules::Hook""#));
    folder.run_in("queue-rules", "validate --strict", true);
    assert!(folder.run_in("queue-rules", "generate", true)[0].contains("pub mod aws_sqs_queue"));
    assert!(folder.run("new other --hook --schema crate.json", false)[1].contains("is a resource type"));
}

#[test]
fn an_existing_hook_gets_a_function_for_each_target() {
    let folder = Folder::new();
    folder.write("old/hook.json", &hook_bootstrap::schema(&[CRATE, "AWS::S3::*", "STACK"]).to_string());
    folder.write("old/inputs/inputs_1_pre_create.json", "{}");
    folder.run("new made --hook --schema old/hook.json --target-schemas .", true);

    assert_eq!(folder.read("made/target-schemas/test-shop-crate.json"), folder.read("crate.json"));
    assert_eq!(folder.text("made/inputs/inputs_1_pre_create.json"), "{}");
    let main = folder.text("made/src/main.rs");
    assert!(
        main.contains(r#".untyped("AWS::S3::*", untyped)"#) && main.contains(".resource(test_shop_crate)"),
        "{main}"
    );
}

#[test]
fn targets_come_from_a_zip_and_replace_nothing_unasked() {
    let folder = project(&[CRATE, "Custom::Seed"]);
    let mut zip = zip::ZipWriter::new(std::fs::File::create(folder.0.path().join("all.zip")).unwrap());
    let barrel = folder.text("crate.json").replace("Crate", "Barrel");
    for (name, text) in [("../1.json", folder.text("crate.json")), ("2.json", barrel), ("3.json", "[".into())]
    {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();

    let [_, error] = folder.run("targets --from all.zip Test::Shop::Crate Test::Shop::Sack", false);
    assert!(
        error.contains("no schema of Test::Shop::Sack") && error.contains("such as 3.json: EOF"),
        "{error}"
    );
    assert!(!folder.0.path().join("target-schemas").exists());

    let file = "target-schemas/test-shop-crate.json";
    assert_eq!(folder.run("targets --from all.zip", true)[0], format!("Wrote {file}\n"));
    let edited = folder.text(file) + "\n";
    folder.write(file, &edited);
    assert!(folder.run("targets --from all.zip Test::*", true)[0].contains("test-shop-barrel.json"));
    assert_eq!(folder.text(file), edited);
    folder.run("targets --from all.zip --replace", true);
    assert_eq!(folder.read(file), folder.read("crate.json"));
}

#[test]
fn a_package_has_the_targets_and_a_lambda_hook_only_its_function() {
    let folder = project(&[CRATE, "STACK"]);
    write_static_program(&folder);
    assert!(folder.run("package --bootstrap program", true)[1].contains("no schema of Test::Shop::Crate"));
    folder.run("targets --from .", true);
    assert_eq!(folder.run("package --bootstrap program", true)[1], "");

    let entry = |name: &str| unzipped(folder.read("test-shop-guard.zip"), name);
    let json = |name: &str| serde_json::from_slice::<Value>(&entry(name)).unwrap();
    assert_eq!(json(".rpdk-config")["artifact_type"], "HOOK");
    assert_eq!(json("target-info.json")[CRATE]["Schema"], json("target-schemas/test-shop-crate.json"));
    assert_eq!(json("configuration-schema.json")["typeName"], "Test::Shop::Guard");

    folder.run("package --lambda --bootstrap program", true);
    assert_eq!(unzipped(folder.read("test-shop-guard-lambda.zip"), "bootstrap"), folder.read("program"));
    assert!(folder.run("package --custom --bootstrap program", false)[1].contains("use --lambda"));
}

#[test]
fn the_template_registers_the_hook_and_switches_it_on() {
    let folder = project(&[CRATE, "STACK"]);
    let template = parsed(&folder.run("template", true)[0]);
    let resource = |kind: &str| &template["Resources"][format!("{kind}OfTestShopGuard")];
    assert_eq!(resource("Version")["Type"], "AWS::CloudFormation::HookVersion");
    assert_eq!(resource("DefaultVersion")["Type"], "AWS::CloudFormation::HookDefaultVersion");

    let text = resource("Configuration")["Properties"]["Configuration"]["Fn::Sub"].as_str().unwrap();
    let filled: Value =
        serde_json::from_str(&text.replace("${TypeConfigurationOfTestShopGuard}", "{}")).unwrap();
    let configuration = &filled["CloudFormationConfiguration"]["HookConfiguration"];
    assert_eq!(configuration["TargetOperations"], json!(["STACK", "RESOURCE", "CLOUD_CONTROL"]));
    assert_eq!(template["Parameters"]["TypeConfigurationOfTestShopGuard"]["NoEcho"], true);
}

#[test]
fn a_lambda_hook_is_filtered_to_the_targets_of_its_schema() {
    let folder = project(&["AWS::S3::*", "STACK"]);
    let template = parsed(&folder.run("template --lambda", true)[0]);
    let activation = |id: &str| {
        let properties = &template["Resources"][id]["Properties"];
        json!([properties["Alias"], properties["TargetOperations"], properties["TargetFilters"]])
    };
    let actions = ["CREATE", "UPDATE", "DELETE"];
    let filters = json!({ "Actions": actions, "TargetNames": ["AWS::S3::*"] });
    assert_eq!(
        activation("ResourceHook"),
        json!(["Test::Shop::Guard", ["RESOURCE", "CLOUD_CONTROL"], filters])
    );
    assert_eq!(
        activation("StackHook"),
        json!(["Test::Shop::GuardStacks", ["STACK"], { "Actions": actions }])
    );
    assert!(folder.run("template --lambda crate.json", false)[1].contains("is a resource type"));
}

#[test]
fn docs_and_compat_know_targets_and_settings() {
    let folder = project(&["AWS::S3::*"]);
    folder.run("docs", true);
    let page = folder.text("docs/README.md");
    assert!(page.contains("### Before DELETE\n\n- `AWS::S3::*`") && page.contains("### `Word`"), "{page}");
    assert!(!page.contains("Return values"), "{page}");

    let mut next = hook_bootstrap::schema(&["AWS::S3::*"]);
    next["handlers"]["preDelete"] = json!({ "targetNames": ["STACK"], "permissions": ["s3:ListBucket"] });
    folder.write("next.json", &next.to_string());
    let report = folder.json(&format!("compat {SCHEMA} next.json"));
    let messages: Vec<_> = report["warnings"].as_array().unwrap().iter().map(|one| &one["message"]).collect();
    let expected = [
        "AWS::S3::* is no longer a target of preDelete",
        "STACK is a new target of preDelete",
        "the preDelete handler needs further permissions: s3:ListBucket",
    ];
    assert_eq!(messages, expected);

    next["typeConfiguration"]["required"] = json!(["Word"]);
    folder.write("next.json", &next.to_string());
    assert!(folder.run(&format!("compat {SCHEMA} next.json"), false)[0].contains("Word"));
    folder.run(&format!("compat {SCHEMA} crate.json"), false);
}
