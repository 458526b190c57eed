//! A custom resource on AWS's crhelper, under AWS's runtime client, in our local stacks.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::Lab;
use crate::python;
use crate::shell::{self, Run, expect};

/// What `crhelper_notes.py` says of an empty text.
const REFUSAL: &str = "a note needs some text";

pub fn run(lab: &Lab) -> Result<()> {
    let stacks = Stacks { lab, folder: lab.folder("crhelper")? };
    fs::create_dir(stacks.folder.join("notes"))?;
    fs::copy(python::script("crhelper_notes.py"), stacks.folder.join("notes_handler.py"))?;

    println!("create");
    stacks.deploy("desk", &template("first", "a"), "CREATE_COMPLETE")?;
    stacks.expect_only("first", "aa")?;

    println!("update");
    stacks.deploy("desk", &template("first", "bc"), "UPDATE_COMPLETE")?;
    stacks.expect_only("first", "bcbc")?;

    println!("replacement");
    stacks.deploy("desk", &template("second", "d"), "UPDATE_COMPLETE")?;
    stacks.expect_only("second", "dd")?;

    let failing = [
        ("an update that fails", template("second", "")),
        ("an update that is undone", then_failing(template("second", "ef"))),
        ("a replacement that is undone", then_failing(template("third", "gh"))),
    ];
    for (step, template) in failing {
        println!("{step}");
        stacks.deploy("desk", &template, "UPDATE_ROLLBACK_COMPLETE")?;
        stacks.expect_only("second", "dd")?;
    }

    println!("a create that fails");
    stacks.deploy("shelf", &then_failing(template("fourth", "i")), "ROLLBACK_COMPLETE")?;
    stacks.expect_only("second", "dd")?;

    println!("delete");
    expect(&stacks.with_handler("stack delete desk --json").read()?, &["DELETE_COMPLETE"])?;
    ensure!(stacks.notes()? == json!({}), "a note is left after the stack's deletion");
    Ok(())
}

fn note(name: &str, text: &str) -> Value {
    let function = "arn:aws:lambda:us-east-1:123456789012:function:notes";
    json!({
        "Type": "Custom::Note",
        "Properties": { "ServiceToken": function, "Name": name, "Text": text, "Times": 2 },
    })
}

fn template(name: &str, text: &str) -> Value {
    json!({
        "Resources": { "Note": note(name, text) },
        "Outputs": {
            "Length": { "Value": { "Fn::GetAtt": ["Note", "Length"] } },
            "Name": { "Value": { "Ref": "Note" } },
        },
    })
}

/// Adds a resource that fails after the note has succeeded.
fn then_failing(mut template: Value) -> Value {
    template["Resources"]["Faulty"] = note("faulty", "");
    template["Resources"]["Faulty"]["DependsOn"] = "Note".into();
    template
}

/// A folder with local stacks, the handler and its notes.
struct Stacks<'l> {
    lab: &'l Lab,
    folder: PathBuf,
}

impl Stacks<'_> {
    fn with_handler(&self, args: &str) -> Command {
        let python = shell::quoted(&self.lab.cfn.join("python"));
        let mut command = self.lab.command(&self.lab.cli, args, &self.folder);
        command.arg(format!("--custom=Custom::Note={python} -m awslambdaric notes_handler.handler"));
        command
    }

    /// Fails unless the stack ends in `status`. A rollback must give the handler's reason.
    fn deploy(&self, name: &str, template: &Value, status: &str) -> Result<()> {
        fs::write(self.folder.join("template.json"), template.to_string())?;
        let output =
            self.with_handler(&format!("stack deploy {name} --template template.json --json")).output()?;
        let progress = String::from_utf8_lossy(&output.stderr);

        let described: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let stack = &described["Stacks"][0];
        ensure!(stack["StackStatus"] == status, "expected {status} after:\n{progress}");
        ensure!(!progress.contains("DELETE_FAILED"), "a clean-up has failed:\n{progress}");
        if status.contains("ROLLBACK") {
            expect(stack["StackStatusReason"].as_str().unwrap_or_default(), &[REFUSAL])?;
        }
        Ok(())
    }

    /// The text of each note that exists, by its name.
    fn notes(&self) -> Result<Value> {
        let mut notes = Map::new();
        for entry in fs::read_dir(self.folder.join("notes"))? {
            let entry = entry?;
            notes
                .insert(entry.file_name().to_string_lossy().into(), fs::read_to_string(entry.path())?.into());
        }
        Ok(notes.into())
    }

    /// Fails unless this is the only note, and the one that `Ref` and `Fn::GetAtt` give in the stack `desk`.
    fn expect_only(&self, name: &str, text: &str) -> Result<()> {
        let notes = self.notes()?;
        ensure!(
            notes == json!({ name: text }),
            "expected only the note {name} with {text:?}, but found {notes}"
        );

        let described = self.lab.command(&self.lab.cli, "stack describe desk --json", &self.folder).read()?;
        let described: Value = serde_json::from_str(&described)?;
        let outputs = &described["Stacks"][0]["Outputs"];
        let expected = json!([
            { "OutputKey": "Length", "OutputValue": text.len().to_string() },
            { "OutputKey": "Name", "OutputValue": name },
        ]);
        ensure!(*outputs == expected, "expected the outputs {expected}, but found {outputs}");
        Ok(())
    }
}
