//! Gives a workspace's packages and templates to AWS's tools. None of them can register a type without an account.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cfn_local::Document;
use serde_json::{Value, json};
use zip::ZipArchive;

use super::sam::Sam;
use super::{Lab, path_with};
use crate::python;
use crate::shell::{Run, expect};

/// What our role may have beyond that of `cfn generate`, which forgets `tagging.permissions`.
pub const TAGGING_ACTION: &str = "ssm:AddTagsToResource";

/// `Org::Svc::Res` as it stands in file names.
pub fn stem(type_name: &str) -> String {
    type_name.to_lowercase().replace("::", "-")
}

/// `types` are the folder and the name of each. Their packages have been built.
pub fn check(lab: &Lab, root: &Path, types: &[(&str, &str)]) -> Result<()> {
    let templates = [
        ("register.yml", "--workspace".to_owned()),
        ("from-s3.yml", "--workspace --from-s3".to_owned()),
        ("custom.yml", format!("--custom -p {}", types[0].1)),
    ];
    for (file, flags) in &templates {
        fs::write(root.join(file), lab.command(&lab.cli, &format!("template {flags}"), root).read()?)?;
    }
    lab.command(lab.cfn.join("cfn-lint"), "", root).args(templates.map(|(file, _)| file)).run()?;

    let boto = |code: &str| {
        let mut python = lab.command(lab.cfn.join("python"), "-c", root);
        python.arg(format!("import boto3, sys; s3 = boto3.client('s3'); {code}"));
        python
    };
    boto("s3.create_bucket(Bucket='packages')").run()?;
    let upload =
        "package -t register.yml --s3-bucket packages --output-template-file packaged.json --use-json";
    Sam::install(lab)?.command(lab, upload, root).arg("--no-progressbar").read()?;
    let packaged = read(&root.join("packaged.json"))?;

    let stock_cfn = python::STOCK.install()?.join("cfn");
    for (folder, type_name) in types {
        let project = root.join(folder);
        let package = project.join(stem(type_name) + ".zip");
        let properties = |kind: &str| {
            &packaged["Resources"][format!("{kind}Of{}", type_name.replace("::", ""))]["Properties"]
        };

        let url = properties("Version")["SchemaHandlerPackage"].as_str().unwrap_or_default();
        let key = url.strip_prefix("s3://packages/").context("SAM has not uploaded the package")?;
        boto("s3.download_file('packages', sys.argv[1], 'uploaded.zip')").arg(key).run()?;
        ensure!(fs::read(root.join("uploaded.zip"))? == fs::read(&package)?, "{url} is not the package");
        loads_without_our_plugin(lab, &stock_cfn, &package, type_name)?;

        // The second command replaces the package with the one that `cfn submit` would upload.
        for args in ["generate", "submit --dry-run"] {
            lab.cfn(args, &project).env("PATH", path_with(lab.scratch.path())?).run()?;
        }
        same_role(properties("ExecutionRole"), &read(&project.join("resource-role.yaml"))?)?;
        loads_without_our_plugin(lab, &stock_cfn, &package, type_name)?;
    }

    // That check can fail: this `cfn` does not load the project itself.
    let refusal = lab.command(&stock_cfn, "validate -vv", &root.join(types[0].0)).output()?;
    expect(&String::from_utf8([refusal.stdout, refusal.stderr].concat())?, &["KeyError: 'rust'"])
}

fn loads_without_our_plugin(lab: &Lab, stock_cfn: &Path, package: &Path, type_name: &str) -> Result<()> {
    let folder = tempfile::tempdir_in(lab.scratch.path())?;
    let folder = folder.path();
    ZipArchive::new(File::open(package)?)?.extract(folder)?;
    // Every package has the schema under one name, and `cfn` wants it under the type's.
    fs::rename(folder.join("schema.json"), folder.join(stem(type_name) + ".json"))?;
    lab.command(stock_cfn, "validate", folder).run()
}

/// Fails unless both roles trust the same, last as long and allow the same, but for tagging.
pub fn same_role(ours: &Value, template_of_cfn: &Value) -> Result<()> {
    let theirs = &template_of_cfn["Resources"]["ExecutionRole"]["Properties"];
    for key in ["AssumeRolePolicyDocument", "MaxSessionDuration"] {
        ensure!(
            !ours[key].is_null() && ours[key] == theirs[key],
            "{key} is {}, not {}",
            ours[key],
            theirs[key]
        );
    }

    let statements = |role: &Value| role["Policies"][0]["PolicyDocument"]["Statement"].clone();
    let mut expected = statements(theirs);
    let statement = &mut expected[0];
    if statement["Effect"] == "Deny" {
        // We write the one action without a list.
        statement["Action"] = statement["Action"][0].take();
    } else {
        let actions = statement["Action"].as_array_mut().context("the role of cfn has no actions")?;
        actions.insert(0, json!(TAGGING_ACTION));
    }
    ensure!(statements(ours) == expected, "the role has {}, not {expected}", statements(ours));
    Ok(())
}

pub fn read(file: &Path) -> Result<Value> {
    Ok(Document::read(file)?.into_value(&file.display().to_string())?)
}
