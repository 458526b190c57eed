//! `cargo cfn stack` as a process, with this test program as the handler's bootstrap.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

/// Keeps each resource as a file. The label `fail` fails, and `hang` stops answering once.
fn handle(request: &Value) -> Value {
    let model = &request["requestData"]["resourceProperties"];
    let file = Path::new("crates").join(model["Name"].as_str().unwrap());
    let failed = |code| json!({ "status": "FAILED", "errorCode": code, "message": "no room\u{1b}[2J" });
    match (request["action"].as_str().unwrap(), std::fs::read(&file)) {
        ("CREATE", Ok(_)) => failed("AlreadyExists"),
        ("READ" | "UPDATE" | "DELETE", Err(_)) => failed("NotFound"),
        ("READ", Ok(stored)) => {
            json!({ "status": "SUCCESS", "resourceModel": serde_json::from_slice::<Value>(&stored).unwrap() })
        }
        ("DELETE", _) => std::fs::remove_file(file).map(|()| json!({ "status": "SUCCESS" })).unwrap(),
        _ if model["Label"] == "fail" => failed("ServiceLimitExceeded"),
        _ => {
            std::fs::write(file, model.to_string()).unwrap();
            if model["Label"] == "hang" {
                std::fs::write("hanging", "").unwrap();
                return Value::Null;
            }
            json!({ "status": "SUCCESS", "resourceModel": model })
        }
    }
}

#[test]
#[ignore = "the handler's process, which the other tests start"]
fn bootstrap() {
    let Ok(address) = std::env::var("AWS_LAMBDA_RUNTIME_API") else { return };
    let send = |method: &str, path: &str, body: &str| {
        let (mut stream, mut response) = (TcpStream::connect(&address).ok()?, String::new());
        let head = format!(
            "{method} /2018-06-01/runtime/invocation/{path} HTTP/1.0\r\nContent-Length: {}",
            body.len()
        );
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok()?;
        stream.read_to_string(&mut response).ok()?;
        serde_json::from_str::<Value>(response.split_once("\r\n\r\n")?.1).ok()
    };
    while let Some(request) = send("GET", "next", "") {
        let answer = handle(&request);
        if !answer.is_null() {
            send("POST", "id/response", &answer.to_string());
        }
    }
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("crates")).unwrap();
        std::fs::write(folder.path().join("crate.json"), include_str!("stack/crate.json")).unwrap();
        let template = "Parameters: {Label: {Type: String, Default: plain}}\nResources:\n  \
                        A: {Type: Test::Shop::Crate, Properties: {Name: a}}\n  \
                        B: {Type: Test::Shop::Crate, Properties: {Name: b, Label: !Ref Label}}\n";
        std::fs::write(folder.path().join("t.yml"), template).unwrap();
        Self(folder)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-cfn"));
        command.current_dir(&self.0).arg("stack").args(line.split(' '));
        if ["deploy", "drift", "delete"].iter().any(|name| line.starts_with(name)) {
            let program = std::env::current_exe().unwrap();
            let program = shlex::try_quote(program.to_str().unwrap()).unwrap();
            command.arg("--type").arg(format!("crate.json={program} --ignored --exact bootstrap"));
        }
        command
    }

    /// Standard output and standard error.
    fn run(&self, line: &str, succeeds: bool) -> [String; 2] {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.success(), succeeds, "{line}: {texts:#?}");
        texts
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), true)[0]).unwrap()
    }

    fn crates(&self) -> usize {
        std::fs::read_dir(self.0.path().join("crates")).unwrap().count()
    }
}

#[test]
fn every_command_prints_the_shape_of_the_api() {
    let folder = Folder::new();
    let stack = folder.json("deploy shop --template t.yml --tag team=a=b")["Stacks"][0].take();
    assert_eq!(
        (&stack["StackStatus"], &stack["Tags"]),
        (&json!("CREATE_COMPLETE"), &json!([{ "Key": "team", "Value": "a=b" }]))
    );
    assert_eq!(folder.json("describe shop")["Stacks"][0], stack);
    assert_eq!(folder.json("list")["StackSummaries"][0]["StackId"], stack["StackId"]);
    assert_eq!(folder.json("events shop")["StackEvents"][0]["ResourceStatus"], "CREATE_COMPLETE");
    assert_eq!(folder.json("resources shop")["StackResourceSummaries"][1]["PhysicalResourceId"], "b");
    assert_eq!(folder.json("resources shop --logical-id A")["StackResourceDetail"]["StackName"], "shop");
    assert_eq!(folder.json("drift shop")["StackResourceDrifts"][0]["StackResourceDriftStatus"], "IN_SYNC");

    let update = "deploy shop --template t.yml --parameter Label=new";
    assert_eq!(
        folder.json(&format!("{update} --dry-run"))["Changes"][0]["ResourceChange"]["Action"],
        "Modify"
    );
    let [shown, _] = folder.run(update, true);
    assert!(
        shown.contains("/Properties/Label: plain -> new") && shown.contains("UPDATE_COMPLETE"),
        "{shown}"
    );
    assert_eq!(folder.json("delete shop")["Stacks"][0]["StackStatus"], "DELETE_COMPLETE");
    assert_eq!(folder.run("describe shop", false)[1], "error: Stack with id shop does not exist\n");
}

#[test]
fn a_failure_ends_with_the_stack_id_and_the_first_cause() {
    let folder = Folder::new();
    let [events, errors] =
        folder.run("deploy shop --template t.yml --parameter Label=fail --on-failure delete", false);
    let id = folder.json("list")["StackSummaries"][0]["StackId"].as_str().unwrap().to_owned();
    let ending: Vec<_> = errors.lines().rev().take(2).collect();
    assert!(ending[1].contains(&id) && ending[0].contains("B (Test::Shop::Crate) CREATE_FAILED"), "{errors}");
    assert!(events.contains(r"no room\u{1b}[2J") && !(events + &errors).contains('\u{1b}'));
    assert!(folder.run(&format!("events {id}"), true)[0].contains("ServiceLimitExceeded"));
    assert_eq!(folder.crates(), 0);
}

#[test]
fn a_killed_deployment_holds_no_lock_and_loses_no_resource() {
    let folder = Folder::new();
    let mut deployment = folder
        .command("deploy shop --template t.yml --parameter Label=hang")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while !folder.0.path().join("hanging").exists() {
        assert!(deployment.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    let refusal = folder.command("delete shop").output().unwrap();
    deployment.kill().unwrap();
    deployment.wait().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("CREATE_IN_PROGRESS"));
    assert_eq!(folder.crates(), 2);
    folder.run("delete shop", true);
    assert_eq!(folder.crates(), 0);
}
