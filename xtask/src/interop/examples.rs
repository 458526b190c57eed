//! The two examples, and a handler in Python, under both contract suites and in local stacks.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use cfn_local::contract::Suite;
use cfn_local::{Action, Bootstrap, Handler, Operation, ResourceType, Settings};
use cfn_schema::HookSchema;
use serde_json::json;

use super::Lab;
use crate::python;
use crate::shell::{self, Run, expect};

const LOG_GROUP_SCHEMA: &str = "examples/log-group/example-logs-loggroup.json";

/// A copy of an example's `cfn` project, since `cfn` leaves files behind.
pub struct Example {
    pub folder: PathBuf,
    /// Its debug build.
    pub handler: PathBuf,
    /// The `--type` flag that runs the example's handler.
    type_flag: String,
}

impl Example {
    pub fn copy(lab: &Lab, name: &str, schema: &str) -> Result<Self> {
        let folder = lab.folder(name)?;
        let handler = shell::build(&format!("example-{name}"))?;
        let original = shell::repository().join("examples").join(name);
        let targets = Some(HookSchema::TARGETS_FOLDER).filter(|folder| original.join(folder).exists());
        lab.command("cp", "-R .rpdk-config inputs", &original)
            .arg(schema)
            .args(targets)
            .arg(&folder)
            .run()?;
        let type_flag = format!("--type={schema}={}", shell::quoted(&handler));
        Ok(Self { folder, handler, type_flag })
    }

    /// A `cargo cfn` command that runs the example's handler.
    pub fn command(&self, lab: &Lab, args: &str) -> Command {
        let mut command = lab.command(&lab.cli, args, &self.folder);
        command.arg(&self.type_flag);
        command
    }
}

/// Both examples pass `cfn test` and our own suite.
pub fn contracts(lab: &Lab) -> Result<()> {
    // The instance skips two of AWS's tests, which apply only where the user chooses the identifier.
    let examples = [
        ("log-group", "example-logs-loggroup.json", "15 passed, 9 deselected"),
        ("instance", "example-compute-instance.json", "13 passed, 2 skipped"),
    ];
    for (name, schema, expected) in examples {
        let example = Example::copy(lab, name, schema)?;
        let summary = lab.cfn_test(&mut example.command(lab, "serve"), &example.folder)?;
        expect(&summary, &[expected])?;
        lab.command(&lab.cli, "validate --strict", &example.folder).run()?;
        example.command(lab, "test --max-delay 0").run()?;
    }
    Ok(())
}

/// The log and the metrics of a failed READ can be read back from moto.
pub async fn delivery(lab: &Lab) -> Result<()> {
    let endpoints = ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_CLOUDWATCH", "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS"];
    let mut bootstrap = Bootstrap::new(shell::build("example-log-group")?);
    for name in endpoints {
        bootstrap = bootstrap.env(name, lab.moto.url());
    }
    let resource =
        ResourceType::load(shell::repository().join(LOG_GROUP_SCHEMA), Handler::process(bootstrap))?;

    // moto's first answer for a service can take longer than delivery waits, so each is called once before.
    let warm_up =
        "import boto3; boto3.client('logs').describe_log_groups(); boto3.client('cloudwatch').list_metrics()";
    lab.command(lab.cfn.join("python"), "-c", lab.scratch.path()).arg(warm_up).run()?;

    Operation::new(Action::Read, json!({ "Name": "absent" }))
        .run(&resource, &Settings::default(), |call| print!("{}", call.log))
        .await?;

    let delivered = lab
        .command(lab.cfn.join("python"), "", lab.scratch.path())
        .arg(python::script("read_back.py"))
        .arg("example-logs-loggroup-logs")
        .read()?;
    let expected = [
        "READ failed with NotFound: There is no log group absent",
        "AWS/CloudFormation/Example/Logs/LogGroup HandlerInvocationDuration",
        "HandlerException",
    ];
    expect(&delivered, &expected)
}

/// A retained log group can be imported into another stack, but only once the first has let it go.
pub fn move_between_stacks(lab: &Lab) -> Result<()> {
    let example = Example::copy(lab, "log-group", "example-logs-loggroup.json")?;
    let folder = &example.folder;
    let template = |policy| {
        let group = json!({
            "Type": "Example::Logs::LogGroup",
            "DeletionPolicy": policy,
            "Properties": { "Name": "moving", "RetentionDays": 7 },
        });
        json!({ "Resources": { "Group": group } })
    };
    fs::write(folder.join("old.json"), template("Retain").to_string())?;
    fs::write(folder.join("new.json"), template("Delete").to_string())?;
    fs::write(folder.join("name.json"), json!({ "Name": "moving" }).to_string())?;
    let cli = |args| example.command(lab, args);
    let import = "stack deploy new --template new.json --import-existing";

    cli("stack deploy old --template old.json").run()?;
    ensure!(!cli(import).status()?.success(), "a log group was imported while another stack owned it");
    cli("stack delete old").run()?;
    cli(import).run()?;
    expect(&cli("stack drift new --json").read()?, &["IN_SYNC"])?;
    expect(&cli("invoke READ name.json --json").read()?, &["\"RetentionDays\": 7"])?;
    cli("stack delete new").run()?;
    let after_deletion = cli("invoke READ name.json --json").output()?;
    expect(&String::from_utf8(after_deletion.stdout)?, &["NotFound"])
}

/// Our suite judges a correct handler in another language fairly.
pub async fn python_peer(lab: &Lab) -> Result<()> {
    lab.command(&lab.cli, "new starter --type-name Interop::Python::Thing", lab.scratch.path()).read()?;
    let starter = lab.folder("starter")?;
    let folder = lab.folder("peer")?;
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
