//! Builds a batch of generated models into one program, which echoes instances through them.
//!
//! Each diagnostic is blamed on its schema. If the build fails, it is repeated without the schemas blamed,
//! so one bad schema does not hide the results of the others.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::report::Report;
use super::subject::{Role, Subject, TARGET_MODULE};
use crate::shell::{self, Run};

/// What the program does with an instance of a resource type.
const ECHO_RESOURCE: &str = r#"
fn echo<M: cfn_handler::Resource>(sent: &Value) -> Value {
    match M::from_properties(sent.clone()) {
        Ok(model) => json!({ "model": model }),
        Err(error) => json!({ "error": error.to_string() }),
    }
}
"#;

/// A target has no way back to JSON, but it shows each value that it could not read.
const ECHO_TARGET: &str = r#"
fn echo<T: cfn_handler::hook::Target>(sent: &Value) -> Value {
    let shown = format!("{:?}", T::from_properties(sent.clone()));
    let before = shown.split_once("Unresolved(Unreadable)").map(|(before, _)| before.rsplit(", ").next());
    json!({ "error": before })
}
"#;

/// The rest of the program that is the same for every batch. [`write_crate`] adds the modules and `MODELS`.
const MAIN: &str = r#"
use cfn_handler::serde_json::{self, Value, json};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let inputs: Vec<Vec<Value>> = serde_json::from_slice(&std::fs::read("instances.json")?)?;
    let outputs = MODELS.iter().zip(&inputs).map(|(echo, sent)| sent.iter().map(echo).collect::<Value>());
    println!("{}", outputs.collect::<Value>());
    Ok(())
}
"#;

/// Lints, builds, documents and runs a batch, and adds what goes wrong to `report`.
pub fn check(batch: &[Subject], role: Role, report: &mut Report) -> Result<()> {
    let folder = shell::target_dir().join("corpus");
    let mut subjects: Vec<_> = batch.iter().collect();
    loop {
        write_crate(&folder, &subjects, role)?;
        // With clippy as the compiler, one pass both lints and builds.
        let mut build = shell::cargo("build");
        build.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver");
        let diagnosis = diagnose(&mut build, &folder, &subjects, report)?;
        if diagnosis.has_succeeded {
            break;
        }
        subjects.retain(|subject| !diagnosis.blamed.contains(&subject.name));
    }
    diagnose(&mut shell::cargo("doc --no-deps"), &folder, &subjects, report)?;

    let program = shell::target_dir().join("debug/corpus-batch");
    let printed = Command::new(program).current_dir(&folder).read()?;
    let outputs: Vec<Vec<Value>> = serde_json::from_str(&printed)?;
    for (subject, outputs) in subjects.iter().zip(outputs) {
        report_first_fault(subject, &outputs, role, report);
    }
    Ok(())
}

/// Reports the first instance of a schema that did not come back whole.
fn report_first_fault(subject: &Subject, outputs: &[Value], role: Role, report: &mut Report) {
    for (instance, output) in subject.instances.iter().zip(outputs) {
        if let Some(error) = output["error"].as_str() {
            report.fail("instance does not decode", &subject.name, error);
            return;
        }
        if role == Role::Resource
            && let Some(pointer) = subject.loss(instance, &output["model"])
        {
            report.fail("instance comes back different", &subject.name, pointer);
            return;
        }
    }
}

/// Writes a crate with the module `m0`, `m1` and so on for each subject, and the instances to send.
fn write_crate(folder: &Path, subjects: &[&Subject], role: Role) -> Result<()> {
    let (features, module, echo) = match role {
        Role::Resource => ("[]", "".into(), ECHO_RESOURCE),
        Role::Target => ("[\"hook\"]", format!("::{TARGET_MODULE}"), ECHO_TARGET),
    };
    fs::create_dir_all(folder.join("src"))?;
    let handler = json!(shell::repository().join("handler"));
    let manifest = format!(
        "[package]\nname = \"corpus-batch\"\nedition = \"2024\"\n[workspace]\n[profile.dev]\ndebug = false\nincremental = false\n\
         [dependencies]\ncfn-handler = {{ path = {handler}, default-features = false, features = {features} }}\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    // This fixes the versions. `--locked` would refuse it, since cargo must add this crate to it.
    fs::copy(shell::repository().join("Cargo.lock"), folder.join("Cargo.lock"))?;

    let mut main = String::from("//! A batch of the corpus.\n#![warn(missing_docs)]\n");
    let mut models = String::new();
    let mut inputs = Vec::new();
    for (index, subject) in subjects.iter().enumerate() {
        fs::write(folder.join(format!("src/m{index}.rs")), &subject.source)?;
        writeln!(main, "/// A schema.\npub mod m{index} {{ include!(\"m{index}.rs\"); }}")?;
        write!(models, "echo::<m{index}{module}::ResourceModel>,")?;
        let sent: Vec<_> = subject.instances.iter().map(|instance| &instance.sent).collect();
        inputs.push(sent);
    }
    write!(main, "const MODELS: &[fn(&Value) -> Value] = &[{models}];{echo}{MAIN}")?;
    fs::write(folder.join("src/main.rs"), main)?;
    fs::write(folder.join("instances.json"), json!(inputs).to_string())?;
    Ok(())
}

/// How a cargo command went.
struct Diagnosis {
    has_succeeded: bool,
    /// The names of the schemas that have an error or a warning.
    blamed: Vec<String>,
}

/// Runs cargo, and reports the first diagnostic of each schema.
fn diagnose(
    cargo: &mut Command,
    folder: &Path,
    subjects: &[&Subject],
    report: &mut Report,
) -> Result<Diagnosis> {
    let output = cargo.args(["--quiet", "--message-format=json"]).current_dir(folder).output()?;
    let mut blamed = Vec::new();
    let mut unexplained = String::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let message = serde_json::from_str::<Value>(line).unwrap_or_default()["message"].take();
        // A message that points at no code only sums up the others.
        let points_at_code = message["spans"].get(0).is_some();
        let rendered = match message["rendered"].as_str() {
            Some(rendered) if points_at_code => rendered,
            _ => continue,
        };
        let Some(subject) = module_number(rendered).and_then(|number| subjects.get(number)) else {
            unexplained += rendered;
            continue;
        };
        if !blamed.contains(&subject.name) {
            let level = message["level"].as_str().unwrap_or_default();
            let code = message["code"]["code"].as_str().unwrap_or_default();
            report.fail(&format!("{level} {code}"), &subject.name, rendered);
            blamed.push(subject.name.clone());
        }
    }
    if blamed.is_empty() && (!output.status.success() || !unexplained.is_empty()) {
        bail!(
            "cargo complained of no schema in particular:\n{unexplained}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    Ok(Diagnosis { has_succeeded: output.status.success(), blamed })
}

/// The number in the first path such as `src/m12.rs` that a diagnostic names.
fn module_number(diagnostic: &str) -> Option<usize> {
    diagnostic.split("src/m").skip(1).find_map(|rest| {
        let (number, _) = rest.split_once(".rs")?;
        number.parse().ok()
    })
}
