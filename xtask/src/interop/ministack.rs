//! Both examples as custom resources on MiniStack, a CloudFormation that owes nothing to ours.
//!
//! This file takes a user's path to an uploaded template. `on_ministack.py` then deploys it and checks it.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::examples::Example;
use super::server::Server;
use super::{Lab, sam};
use crate::python;
use crate::shell::Run;

pub fn run(lab: &Lab) -> Result<()> {
    let ministack = start(lab)?;
    let sam = sam::Sam::install(lab)?;
    let on_ministack = |mut command: Command| {
        command.env("AWS_ENDPOINT_URL", ministack.url());
        command
    };
    let python = |folder| on_ministack(lab.command(lab.cfn.join("python"), "-u", folder));
    let make_bucket = "import boto3; boto3.client('s3').create_bucket(Bucket='code')";
    python(lab.scratch.path()).args(["-c", make_bucket]).run()?;

    let examples = [
        ("instance", Example::copy(lab, "instance", "example-compute-instance.json")?),
        ("log-group", Example::copy(lab, "log-group", "example-logs-loggroup.json")?),
    ];
    for (name, Example { folder, handler, .. }) in &examples {
        println!("-- {name}");
        fs::write(folder.join("custom.yml"), lab.command(&lab.cli, "template --custom", folder).read()?)?;
        lab.command(lab.cfn.join("cfn-lint"), "custom.yml", folder).run()?;
        lab.command(&lab.cli, "package --custom --bootstrap", folder).arg(handler).run()?;

        let upload = "package -t custom.yml --s3-bucket code --output-template-file packaged.json --use-json";
        on_ministack(sam.command(lab, upload, folder)).arg("--no-progressbar").read()?;
        python(folder).arg(python::script("on_ministack.py")).arg(name).run()?;
    }
    Ok(())
}

fn start(lab: &Lab) -> Result<Server> {
    let program = python::MINISTACK.install()?.join("ministack");
    let mut ministack = lab.command(program, "", &lab.folder("ministack")?);
    // By default it listens on every interface, and removes Docker containers that it takes for its own.
    ministack.envs([
        ("BIND_HOST", "127.0.0.1"),
        ("MINISTACK_HOST", "127.0.0.1"),
        ("DOCKER_HOST", "unix:///nonexistent"),
        // This second listener would ignore BIND_HOST.
        ("IOT_MTLS_ENABLED", "0"),
    ]);
    Server::start("127.0.0.1", |port| {
        // Its functions inherit the endpoint, without which their calls would go to AWS.
        let endpoint = format!("http://127.0.0.1:{port}");
        ministack.env("GATEWAY_PORT", port.to_string()).env("AWS_ENDPOINT_URL", endpoint)
    })
}
