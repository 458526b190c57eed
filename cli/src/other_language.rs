//! Tells the author of a project in another language how to run its handler here.

use anyhow::{Result, bail};

use crate::project::{Project, hyphenated};

/// Fails with the `--type` flag to use, if the project is not for cargo to build.
pub fn refuse(project: &Project) -> Result<()> {
    let language = project.config["language"].as_str().unwrap_or("rust");
    // Without our plugin, a Rust project may borrow another language's name to get past `cfn`.
    if language == "rust" || project.root.join("Cargo.toml").exists() {
        return Ok(());
    }

    let entrypoint = quoted(project.config["entrypoint"].as_str().unwrap_or("ENTRYPOINT"));
    let (preparation, command) = if language.starts_with("python") {
        (
            "`pip install awslambdaric -r requirements.txt`",
            format!("env PYTHONPATH=src python3 -m awslambdaric {entrypoint}"),
        )
    } else if language == "java" {
        let client = "com.amazonaws.services.lambda.runtime.api.client.AWSLambda";
        (
            "`mvn package`, with aws-lambda-java-runtime-interface-client among the dependencies",
            format!("java -cp target/* {client} {entrypoint}"),
        )
    } else if language == "typescript" {
        ("`npm install aws-lambda-ric` and `npm run build`", format!("npx aws-lambda-ric {entrypoint}"))
    } else if language == "go" {
        ("`make`", "bin/bootstrap".into())
    } else {
        ("its own build", "COMMAND".into())
    };

    let flag = quoted(&format!("{}.json={command}", hyphenated(&project.type_name)));
    let name = if project.is_hook() { "--hook" } else { "--type" };
    bail!(
        "this is a {language} project, which cargo cannot build. Name its handler with {name} SCHEMA_FILE=COMMAND. \
         After {preparation}, add this in the project's folder:\n  --no-log-group {name} {flag}"
    )
}

/// The text as one word of a shell's command.
fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}
