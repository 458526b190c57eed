//! Takes one resource of `examples/instance` through its life, with `cargo cfn invoke`.
//!
//! The instance is kept in a temporary folder, so nothing is left behind.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::shell::{self, Run};

pub fn run() -> Result<()> {
    shell::cargo("build --locked --package cargo-cfn --package example-instance").run()?;
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();

    let created = invoke(scratch, "CREATE", &input("create")?)?;
    let id = &created["resourceModel"]["Id"];
    let identifier = json!({ "Id": id });
    let mut changed = input("update")?;
    changed["Id"] = id.clone();

    invoke(scratch, "READ", &identifier)?;
    invoke(scratch, "UPDATE", &changed)?;
    invoke(scratch, "LIST", &json!({}))?;
    invoke(scratch, "DELETE", &identifier)?;
    Ok(())
}

fn project() -> PathBuf {
    shell::repository().join("examples/instance")
}

/// The properties that the contract suite uses to `create` or `update` an instance.
fn input(name: &str) -> Result<Value> {
    let file = project().join(format!("inputs/inputs_1_{name}.json"));
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}

/// Runs one operation, and prints and returns its last event.
fn invoke(scratch: &Path, action: &str, properties: &Value) -> Result<Value> {
    let file = scratch.join("properties.json");
    fs::write(&file, properties.to_string())?;
    println!("\n$ cargo cfn invoke {action} {properties}");

    let built = shell::target_dir().join("debug");
    let handler = shell::quoted(&built.join("example-instance"));
    let printed = shell::command(built.join("cargo-cfn"), ["invoke", action, "--json", "--type"])
        .arg(format!("example-compute-instance.json={handler}"))
        .arg(file)
        .current_dir(project())
        .env("INSTANCE_STORE", scratch.join("store"))
        .read()?;

    let event: Value = serde_json::from_str(&printed)?;
    println!("{event}");
    Ok(event)
}
