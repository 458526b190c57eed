//! Hooks under AWS's `cfn`: the example, one in Python, and new projects.

use std::fs::{self, File};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zip::ZipArchive;

use super::examples::Example;
use super::workspace::edit_json;
use super::{Lab, path_with, registration};
use crate::python;
use crate::shell::{self, Run, expect};

const SCHEMA: &str = "example-storage-encrypted.json";
/// The two that are skipped are for wildcards.
const CFN_TEST_PASSES: &str = "5 passed, 2 skipped";

pub fn run(lab: &Lab) -> Result<()> {
    let example = Example::copy(lab, "encrypted-storage", SCHEMA)?;
    expect(&lab.cfn_test(&mut example.command(lab, "serve"), &example.folder)?, &[CFN_TEST_PASSES])?;
    example.command(lab, "test --strict").run()?;
    careless_peer(lab, &example)?;
    through_the_plugin(lab)?;
    from_a_schema(lab)
}

/// A hook that takes `"false"` for true passes `cfn test`, and fails our suite for just that.
fn careless_peer(lab: &Lab, example: &Example) -> Result<()> {
    let folder = &example.folder;
    fs::copy(python::script("careless_hook.py"), folder.join("careless.py"))?;
    // It judges no templates.
    edit_json(&folder.join(SCHEMA), |schema| {
        for handler in ["preCreate", "preUpdate"] {
            schema["handlers"][handler]["targetNames"] = json!(["AWS::EC2::Volume", "AWS::EFS::FileSystem"]);
        }
        Ok(())
    })?;
    let peer = |args: &str| {
        let mut command = lab.command(&lab.cli, args, folder);
        let python = shell::quoted(&lab.cfn.join("python"));
        command.arg(format!("--hook={SCHEMA}={python} -m awslambdaric careless.hook"));
        command
    };
    expect(&lab.cfn_test(&mut peer("serve"), folder)?, &[CFN_TEST_PASSES])?;

    let output = peer("test --json --no-log-group").output()?;
    let report: Value = serde_json::from_slice(&output.stdout)?;
    let checks = report["checks"].as_array().into_iter().flatten();
    let failed: Vec<_> =
        checks.filter(|check| check["status"] == "failed").map(|check| &check["name"]).collect();
    ensure!(failed == ["hook_strings"] && output.status.code() == Some(1), "{report:#}");
    println!("Our suite fails it in hook_strings.");
    Ok(())
}

/// `cfn init` makes the project of `new --hook`, which passes untouched. Its package and its role are those of `cfn`.
fn through_the_plugin(lab: &Lab) -> Result<()> {
    let project = lab.folder("hook-by-cfn")?;
    let path = path_with(lab.scratch.path())?;
    let init = "init --artifact-type HOOK --type-name Interop::Plugin::Guard rust";
    for args in [init, "validate", "generate"] {
        lab.cfn(args, &project).env("PATH", &path).run()?;
    }
    lab.command("cargo", "fmt --check", &project).run()?;
    expect(&lab.command("cargo", "test --quiet", &project).read()?, &["1 passed; 0 failed"])?;

    for (file, args) in [("register.yml", "template"), ("lambda-hook.yml", "template --lambda")] {
        fs::write(project.join(file), lab.command(&lab.cli, args, &project).read()?)?;
    }
    lab.command(lab.cfn.join("cfn-lint"), "register.yml lambda-hook.yml", &project).run()?;
    let resources = &registration::read(&project.join("register.yml"))?["Resources"];
    let role = &resources["ExecutionRoleOfInteropPluginGuard"]["Properties"];
    registration::same_role(role, &registration::read(&project.join("hook-role.yaml"))?)?;

    lab.cfn("submit --dry-run", &project).env("PATH", &path).run()?;
    let unpacked = project.join("unpacked");
    ZipArchive::new(File::open(project.join("interop-plugin-guard.zip"))?)?.extract(&unpacked)?;
    ZipArchive::new(File::open(unpacked.join("handler.zip"))?)?.extract(&unpacked)?;
    expect(&fs::read_to_string(unpacked.join("target-info.json"))?, &["SqsManagedSseEnabled"])?;
    lab.command(&lab.cli, "test --strict --hook schema.json=./bootstrap", &unpacked).run()
}

/// A project around an existing hook is formatted and builds.
fn from_a_schema(lab: &Lab) -> Result<()> {
    let root = lab.folder("hook-from-a-schema")?;
    let schema = shell::repository().join("tests/hooks/example-queue-guard.json");
    lab.command(&lab.cli, "new guard --schema", &root).arg(schema).run()?;
    let project = root.join("guard");
    lab.command("cargo", "fmt --check", &project).run()?;
    expect(&lab.command("cargo", "test --quiet --locked", &project).read()?, &["0 failed; 1 ignored"])
}
