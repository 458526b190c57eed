//! One resource's life, through `cargo cfn invoke`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::shell::{self, Run};

pub fn run() -> Result<()> {
    shell::cargo("build --locked --package cargo-cfn --package example-instance").run()?;
    let (project, scratch) = (shell::repository().join("examples/instance"), tempfile::tempdir()?);
    let [cli, handler] =
        ["cargo-cfn", "example-instance"].map(|name| shell::target_dir().join("debug").join(name));
    let invoke = |action: &str, properties: &Value| -> Result<Value> {
        let file = scratch.path().join("properties.json");
        std::fs::write(&file, properties.to_string())?;
        println!("\n$ cargo cfn invoke {action} {properties}");
        let mut command = shell::command(&cli, ["invoke", action, "--json", "--type"]);
        command.arg(format!("example-compute-instance.json={}", shell::quoted(&handler))).arg(file);
        let event: Value = serde_json::from_str(
            &command.current_dir(&project).env("INSTANCE_STORE", scratch.path().join("store")).read()?,
        )?;
        println!("{event}");
        Ok(event)
    };
    let input = |name: &str| {
        anyhow::Ok(serde_json::from_slice::<Value>(&std::fs::read(
            project.join(format!("inputs/inputs_1_{name}.json")),
        )?)?)
    };

    let id = invoke("CREATE", &input("create")?)?["resourceModel"]["Id"].take();
    let (identifier, mut changed) = (json!({ "Id": id }), input("update")?);
    changed["Id"] = id;
    for (action, properties) in
        [("READ", &identifier), ("UPDATE", &changed), ("LIST", &json!({})), ("DELETE", &identifier)]
    {
        invoke(action, properties)?;
    }
    Ok(())
}
