//! Runs `cfn test` and our suite on the same handlers, sound and broken. Ours must be red wherever AWS's is.

mod cases;
mod service;

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use cfn_local::contract::{Report, Suite};
use cfn_local::{Handler, ResourceType, serve_invoke_api};
use serde_json::json;

use super::Lab;
use cases::{CASES, Case, Expected};
use service::Project;

const SCHEMA_FILE: &str = "interop-verdict-jar.json";
/// `cfn test` keeps one core busy.
const WORKERS: usize = 2;

pub fn run(lab: &Lab) -> Result<()> {
    let pending = Mutex::new(CASES.iter());
    let next_case = || pending.lock().ok()?.next();
    let work = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        while let Some(case) = next_case() {
            runtime.block_on(compare(lab, case)).with_context(|| format!("the case {}", case.name))?;
        }
        Ok(())
    };

    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..WORKERS).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().unwrap_or_else(|_| bail!("a case panicked")))
    })
}

async fn compare(lab: &Lab, case: &Case) -> Result<()> {
    let folder = lab.folder(&format!("verdicts/{}", case.name))?;
    let mut project = Project::usual();
    (case.change)(&mut project);
    write_project(&folder, &project)?;

    let resource = ResourceType::load(folder.join(SCHEMA_FILE), service::handler(&project, case.quirk))?;
    let ours = Suite::new(&resource).inputs(folder.join("inputs")).run().await?;
    let (is_theirs_green, printed) = cfn_test(lab, &folder, service::handler(&project, case.quirk)).await?;

    let colour = |is_green| if is_green { "green" } else { "red" };
    println!("{:<28} cfn test: {:<5} ours: {}", case.name, colour(is_theirs_green), colour(ours.passed()));
    ensure!(is_as_expected(case, is_theirs_green, &ours), "expected {:?}\n{ours}\n{printed}", case.expected);
    Ok(())
}

fn is_as_expected(case: &Case, is_theirs_green: bool, ours: &Report) -> bool {
    let has_failed = |name| ours.failures().any(|check| check.name == name);
    let has_warned = |name| ours.warnings.iter().any(|warning| warning.name == name);
    match case.expected {
        Expected::BothPass => is_theirs_green && ours.passed() && ours.warnings.is_empty(),
        Expected::BothFail(check) => !is_theirs_green && has_failed(check),
        Expected::OnlyOursWarns(check) => is_theirs_green && ours.passed() && has_warned(check),
        Expected::OnlyOursFails(check) => is_theirs_green && has_failed(check),
        Expected::OnlyTheirsFails(_) => !is_theirs_green && ours.passed(),
    }
}

fn write_project(folder: &Path, project: &Project) -> Result<()> {
    let config = json!({
        "typeName": project.schema["typeName"],
        "language": "rust",
        "runtime": "provided.al2023",
        "entrypoint": "bootstrap",
        "testEntrypoint": null,
        "settings": { "protocolVersion": "2.0.0" },
    });
    fs::write(folder.join(".rpdk-config"), config.to_string())?;
    fs::write(folder.join(SCHEMA_FILE), project.schema.to_string())?;

    fs::create_dir(folder.join("inputs"))?;
    fs::write(folder.join("inputs/inputs_1_create.json"), project.create.to_string())?;
    if !project.update.is_null() {
        fs::write(folder.join("inputs/inputs_1_update.json"), project.update.to_string())?;
    }
    Ok(())
}

/// Whether `cfn test` passes, and what it prints. It stops at its first failure.
async fn cfn_test(lab: &Lab, folder: &Path, handler: Handler) -> Result<(bool, String)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let endpoint = format!("http://{}", listener.local_addr()?);
    let pytest_flags = "-x -q --tb=line -p no:cacheprovider -o log_cli=false --disable-warnings";
    let mut command = lab.cfn(&format!("test --endpoint {endpoint} -- {pytest_flags}"), folder);

    let output = tokio::select! {
        Err(error) = serve_invoke_api(listener, handler, |_| ()) => return Err(error.into()),
        output = tokio::task::spawn_blocking(move || command.output()) => output??,
    };
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // A `cfn` that refuses the project is red too, but has not judged the handler.
    let has_tested = printed.contains(" deselected");
    ensure!(has_tested, "cfn test ran no test:\n{printed}");
    Ok((output.status.success(), printed))
}
