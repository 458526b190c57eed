//! The two examples, and a handler in Python, under both contract suites and in local stacks.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use cfn_local::contract::Suite;
use cfn_local::{Action, Bootstrap, Handler, Operation, ResourceType, Settings};
use serde_json::json;

use super::Lab;
use crate::python;
use crate::shell::{self, Run, expect};

const LOG_GROUP_SCHEMA: &str = "examples/log-group/example-logs-loggroup.json";

/// A copy of an example's `cfn` project, since `cfn` leaves files behind, and its `--type` flag.
fn copy_of(lab: &Lab, name: &str, schema: &str) -> Result<(PathBuf, String)> {
    let (folder, handler) = (lab.folder(name)?, shell::build(&format!("example-{name}"))?);
    let mut copy =
        lab.command("cp", "-R .rpdk-config inputs", &shell::repository().join("examples").join(name));
    copy.arg(schema).arg(&folder).run()?;
    Ok((folder, format!("--type={schema}={}", shell::quoted(&handler))))
}

pub fn contracts(lab: &Lab) -> Result<()> {
    // Two of the tests apply only where the user chooses the identifier.
    let examples = [
        ("log-group", "example-logs-loggroup.json", "15 passed, 9 deselected"),
        ("instance", "example-compute-instance.json", "13 passed, 2 skipped"),
    ];
    for (name, schema, summary) in examples {
        let (project, flag) = copy_of(lab, name, schema)?;
        expect(&lab.cfn_test(lab.command(&lab.cli, "serve", &project).arg(&flag), &project)?, &[summary])?;
        lab.command(&lab.cli, "validate --strict", &project).run()?;
        lab.command(&lab.cli, "test --max-delay 0", &project).arg(&flag).run()?;
    }
    Ok(())
}

pub async fn delivery(lab: &Lab) -> Result<()> {
    let endpoints = ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_CLOUDWATCH", "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS"];
    let bootstrap =
        endpoints.iter().fold(Bootstrap::new(shell::build("example-log-group")?), |bootstrap, name| {
            bootstrap.env(name, lab.moto.url())
        });
    let resource =
        ResourceType::load(shell::repository().join(LOG_GROUP_SCHEMA), Handler::process(bootstrap))?;
    // moto's first answer for a service can take longer than delivery waits.
    let read_back = || {
        lab.command(lab.cfn.join("python"), "", lab.scratch.path())
            .arg(python::script("read_back.py"))
            .arg("example-logs-loggroup-logs")
            .read()
    };
    let warm_up =
        "import boto3; boto3.client('logs').describe_log_groups(); boto3.client('cloudwatch').list_metrics()";
    lab.command(lab.cfn.join("python"), "-c", lab.scratch.path()).arg(warm_up).run()?;

    Operation::new(Action::Read, json!({ "Name": "absent" }))
        .run(&resource, &Settings::default(), |call| print!("{}", call.log))
        .await?;
    let lines = "READ failed with NotFound: There is no log group absent";
    expect(
        &read_back()?,
        &[lines, "AWS/CloudFormation/Example/Logs/LogGroup HandlerInvocationDuration", "HandlerException"],
    )
}

pub fn move_between_stacks(lab: &Lab) -> Result<()> {
    let (folder, flag) = copy_of(lab, "log-group", "example-logs-loggroup.json")?;
    let template = |policy| json!({ "Resources": { "Group": { "Type": "Example::Logs::LogGroup", "DeletionPolicy": policy, "Properties": { "Name": "moving", "RetentionDays": 7 } } } });
    fs::write(folder.join("old.json"), template("Retain").to_string())?;
    fs::write(folder.join("new.json"), template("Delete").to_string())?;
    fs::write(folder.join("name.json"), json!({ "Name": "moving" }).to_string())?;
    let cli = |args| {
        let mut command = lab.command(&lab.cli, args, &folder);
        command.arg(&flag);
        command
    };
    let import = "stack deploy new --template new.json --import-existing";

    cli("stack deploy old --template old.json").run()?;
    ensure!(!cli(import).status()?.success(), "a log group was imported while another stack owned it");
    cli("stack delete old").run()?;
    cli(import).run()?;
    expect(&cli("stack drift new --json").read()?, &["IN_SYNC"])?;
    expect(&cli("invoke READ name.json --json").read()?, &["\"RetentionDays\": 7"])?;
    cli("stack delete new").run()?;
    expect(&String::from_utf8(cli("invoke READ name.json --json").output()?.stdout)?, &["NotFound"])
}

pub async fn python_peer(lab: &Lab) -> Result<()> {
    lab.command(&lab.cli, "new starter --type-name Interop::Python::Thing", lab.scratch.path()).read()?;
    let (starter, folder) = (lab.folder("starter")?, lab.folder("peer")?);
    let schema = starter.join("interop-python-thing.json");
    let bootstrap = python::peer_project(&folder, &schema, &python::script("sound_handlers.py"))?
        .env("AWS_ENDPOINT_URL", lab.moto.url());
    let resource = ResourceType::load(schema, Handler::process(bootstrap))?;
    let report = Suite::new(&resource).inputs(starter.join("inputs")).run().await?;
    // The library drops an empty list of objects, whatever the handler does.
    ensure!(report.failures().map(|check| check.name).eq(["update_empty_arrays"]), "{report}");
    println!("Only update_empty_arrays fails, which is the library's fault.");
    Ok(())
}
