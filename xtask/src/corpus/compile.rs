//! Builds a batch of generated models into one program, which echoes instances through them.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::{Report, Subject};
use crate::shell::{self, Run};

const ECHO: &str = r#"
use cfn_handler::Resource;
use cfn_handler::serde_json::{self, Value, json};

fn echo<M: Resource>(sent: &Value) -> Value {
    match M::from_properties(sent.clone()) {
        Ok(model) => json!({ "model": model }),
        Err(error) => json!({ "error": error.to_string() }),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let inputs: Vec<Vec<Value>> = serde_json::from_slice(&std::fs::read("instances.json")?)?;
    let outputs = MODELS.iter().zip(&inputs).map(|(echo, sent)| sent.iter().map(echo).collect::<Value>());
    println!("{}", outputs.collect::<Value>());
    Ok(())
}
"#;

pub fn check(batch: &[Subject], report: &mut Report) -> Result<()> {
    let folder = shell::target_dir().join("corpus");
    let mut subjects: Vec<_> = batch.iter().collect();
    loop {
        write_crate(&folder, &subjects)?;
        // With clippy as the compiler, one pass both lints and builds.
        let mut build = shell::cargo("build");
        let (built, blamed) =
            diagnose(build.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver"), &folder, &subjects, report)?;
        if built {
            break;
        }
        subjects.retain(|subject| !blamed.contains(&subject.name));
    }
    diagnose(&mut shell::cargo("doc --no-deps"), &folder, &subjects, report)?;

    let program = shell::target_dir().join("debug/corpus-batch");
    let outputs: Vec<Vec<Value>> = serde_json::from_str(&Command::new(program).current_dir(&folder).read()?)?;
    for (subject, outputs) in subjects.iter().zip(outputs) {
        let fault =
            subject.instances.iter().zip(outputs).find_map(|(instance, output)| {
                match output["error"].as_str() {
                    Some(error) => Some(("instance does not decode", error.to_owned())),
                    None => {
                        Some(("instance comes back different", subject.loss(instance, &output["model"])?))
                    }
                }
            });
        fault.into_iter().for_each(|(cause, detail)| report.fail(cause, &subject.name, detail));
    }
    Ok(())
}

fn write_crate(folder: &Path, subjects: &[&Subject]) -> Result<()> {
    fs::create_dir_all(folder.join("src"))?;
    let handler = json!(shell::repository().join("handler"));
    let manifest = format!(
        "[package]\nname = \"corpus-batch\"\nedition = \"2024\"\n[workspace]\n[profile.dev]\ndebug = false\nincremental = false\n\
         [dependencies]\ncfn-handler = {{ path = {handler}, default-features = false }}\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    // This fixes the versions. `--locked` would refuse it, since cargo must add this crate to it.
    fs::copy(shell::repository().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let (mut main, mut models) =
        (String::from("//! A batch of the corpus.\n#![warn(missing_docs)]\n"), String::new());
    for (index, subject) in subjects.iter().enumerate() {
        fs::write(folder.join(format!("src/m{index}.rs")), &subject.source)?;
        writeln!(main, "/// A schema.\npub mod m{index} {{ include!(\"m{index}.rs\"); }}")?;
        write!(models, "echo::<m{index}::ResourceModel>,")?;
    }
    fs::write(
        folder.join("src/main.rs"),
        format!("{main}const MODELS: &[fn(&Value) -> Value] = &[{models}];{ECHO}"),
    )?;
    let inputs = subjects
        .iter()
        .map(|subject| subject.instances.iter().map(|instance| instance.sent.clone()).collect::<Value>());
    Ok(fs::write(folder.join("instances.json"), inputs.collect::<Value>().to_string())?)
}

/// Runs cargo and reports each diagnostic against its schema. Returns its success and the schemas blamed.
fn diagnose(
    cargo: &mut Command,
    folder: &Path,
    subjects: &[&Subject],
    report: &mut Report,
) -> Result<(bool, Vec<String>)> {
    let output = cargo.args(["--quiet", "--message-format=json"]).current_dir(folder).output()?;
    let (mut blamed, mut unexplained) = (Vec::new(), String::new());
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let message = serde_json::from_str::<Value>(line).unwrap_or_default()["message"].take();
        let Some(rendered) = message["rendered"].as_str().filter(|_| message["spans"].get(0).is_some())
        else {
            continue;
        };
        let index =
            rendered.split("src/m").skip(1).find_map(|rest| rest.split_once(".rs")?.0.parse::<usize>().ok());
        let Some(subject) = index.and_then(|index| subjects.get(index)) else {
            unexplained += rendered;
            continue;
        };
        let cause = format!(
            "{} {}",
            message["level"].as_str().unwrap_or_default(),
            message["code"]["code"].as_str().unwrap_or_default()
        );
        if !blamed.contains(&subject.name) {
            report.fail(&cause, &subject.name, rendered);
            blamed.push(subject.name.clone());
        }
    }
    if blamed.is_empty() && (!output.status.success() || !unexplained.is_empty()) {
        bail!(
            "cargo complained of no schema in particular:\n{unexplained}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    Ok((output.status.success(), blamed))
}
