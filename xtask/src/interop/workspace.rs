//! A vendor's repository: two types and a helper crate, from `new` to a release and the check of the next.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Lab, registration};
use crate::shell::{Run, expect};

/// The folder of each type, and its name.
const TYPES: [(&str, &str); 2] =
    [("types/gate", "Interop::Vendor::Gate"), ("types/wall", "Interop::Vendor::Wall")];
const GATE_SCHEMA: &str = "types/gate/interop-vendor-gate.json";

const HELPER_MANIFEST: &str = r#"[package]
name = "helper"
edition = "2024"

[dependencies]
cfn-handler.workspace = true

[build-dependencies]
cfn-codegen.workspace = true
"#;

const HELPER_BUILD: &str = r#"fn main() -> Result<(), cfn_codegen::Error> {
    cfn_codegen::Config::new().compile_definitions("common.json")
}
"#;

const HELPER_SOURCE: &str = r#"cfn_handler::include_resource!("common");

pub fn sum_of_ports(rules: &[Rule]) -> i64 {
    rules.iter().map(|rule| rule.port).sum()
}
"#;

pub fn run(lab: &Lab) -> Result<()> {
    let root = lab.folder("vendor")?;
    let cli = |args: &str| lab.command(&lab.cli, args, &root);
    fs::write(root.join("Cargo.toml"), "[workspace]\nresolver = \"3\"\nmembers = [\"helper\"]\n")?;
    fs::create_dir_all(root.join("helper/src"))?;
    fs::write(root.join("helper/build.rs"), HELPER_BUILD)?;
    fs::write(root.join("helper/src/lib.rs"), HELPER_SOURCE)?;
    fs::write(root.join("helper/Cargo.toml"), HELPER_MANIFEST)?;

    for (folder, type_name) in TYPES {
        let said = cli(&format!("new {folder} --type-name {type_name}")).read()?;
        expect(&said, &["a member of the workspace", "panic = \"unwind\""])?;
        share_the_rule(&root, folder, type_name)?;
    }
    give_permissions(&root.join(GATE_SCHEMA))?;

    cli("validate --workspace --strict").run()?;
    expect(&cli("test --workspace").read()?, &["2 of 2 types passed"])?;
    one_stack_of_both(lab, &root)?;
    cli("package --workspace").run()?;
    cli("docs --workspace").run()?;
    expect(&fs::read_to_string(root.join("types/wall/docs/README.md"))?, &["Interop::Vendor::Wall", "Port"])?;

    second_release(lab, &root)?;
    registration::check(lab, &root, &TYPES)
}

/// Moves a new project's definition to the helper crate, and has its handler pass the values there.
fn share_the_rule(root: &Path, folder: &str, type_name: &str) -> Result<()> {
    let project = root.join(folder);
    edit_json(&project.join(registration::stem(type_name) + ".json"), |schema| {
        let definitions = schema.as_object_mut().and_then(|keys| keys.remove("definitions"));
        schema["properties"]["Rules"]["items"]["$ref"] = json!("../../helper/common.json#/definitions/Rule");
        Ok(fs::write(root.join("helper/common.json"), json!({ "definitions": definitions }).to_string())?)
    })?;

    let sharing =
        r#"cfn_codegen::Config::new().shared_definitions("../../helper/common.json", "::helper").compile("#;
    replace(&project.join("build.rs"), "cfn_codegen::compile(", sharing)?;
    replace(&project.join("Cargo.toml"), "\nserde =", "\nhelper = { path = \"../../helper\" }\nserde =")?;
    let with_ports =
        "id, ports = helper::sum_of_ports(model.rules.as_deref().unwrap_or_default()), \"creating\"";
    replace(&project.join("src/main.rs"), "id, \"creating\"", with_ports)
}

/// One type gets permissions and a timeout of its own, and the other keeps none.
fn give_permissions(schema: &Path) -> Result<()> {
    edit_json(schema, |schema| {
        schema["handlers"]["create"] =
            json!({ "permissions": ["ssm:PutParameter", ""], "timeoutInMinutes": 200 });
        schema["handlers"]["list"]["permissions"] = json!(["ssm:Describe*"]);
        schema["tagging"]["permissions"] = json!([registration::TAGGING_ACTION]);
        Ok(())
    })
}

fn one_stack_of_both(lab: &Lab, root: &Path) -> Result<()> {
    let rules = json!([{ "Port": 400 }, { "Port": 43 }]);
    let template = json!({ "Resources": {
        "Gate": { "Type": TYPES[0].1, "Properties": { "Title": "Gate", "Rules": rules } },
        "Wall": { "Type": TYPES[1].1, "Properties": { "Title": { "Ref": "Gate" }, "Rules": rules } },
    }});
    fs::write(root.join("both.json"), template.to_string())?;

    let cli = |args: &str| lab.command(&lab.cli, args, root).read();
    cli("stack deploy both --template both.json")?;
    let drift = cli("stack drift both --json")?;
    ensure!(drift.matches("IN_SYNC").count() == 2, "{drift}");
    cli("stack delete both")?;
    expect(
        &cli("invoke CREATE types/wall/inputs/inputs_1_create.json -p interop-vendor-wall")?,
        &["ports=443"],
    )
}

/// A change to the shared file breaks both types, seen from a revision and from a package.
fn second_release(lab: &Lab, root: &Path) -> Result<()> {
    let commit =
        "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet -m first";
    for args in ["init --quiet", "add .", commit] {
        lab.command("git", args, root).run()?;
    }
    let comparisons =
        ["compat HEAD --workspace", "compat types/gate/interop-vendor-gate.zip -p interop-vendor-gate"];
    for args in comparisons {
        lab.command(&lab.cli, args, root).arg("--strict").run()?;
    }

    replace(&root.join("helper/common.json"), r#"["Port"]"#, r#"["Port","Open"]"#)?;
    for args in comparisons {
        let refusal = lab.command(&lab.cli, args, root).output()?;
        ensure!(refusal.status.code() == Some(1), "`{args}` found no break");
        expect(&String::from_utf8(refusal.stdout)?, &["Open", "common.json"])?;
    }
    lab.command("git", "checkout --quiet helper", root).run()
}

pub fn edit_json(file: &Path, edit: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
    let mut json = serde_json::from_slice(&fs::read(file)?)?;
    edit(&mut json)?;
    Ok(fs::write(file, format!("{json:#}"))?)
}

fn replace(file: &Path, old: &str, new: &str) -> Result<()> {
    let text = fs::read_to_string(file)?;
    expect(&text, &[old])?;
    Ok(fs::write(file, text.replace(old, new))?)
}
