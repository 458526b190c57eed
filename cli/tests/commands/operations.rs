//! `invoke`, `serve` and `test`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::Folder;

#[test]
fn invoke_stringifies_follows_callbacks_and_shows_the_log_but_no_secret() {
    let folder = Folder::new();
    folder.write("crate.yaml", "Name: a\nCount: 8\nLabel: slow\nCode: hunter2\n");
    let [shown, _] = folder.run("invoke create crate.yaml --max-delay 0", true);
    for part in ["IN_PROGRESS, callback in 3600s", "| handling \"CREATE\"", "SUCCESS", "\"Count\": \"8\""] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    assert!(!shown.contains("hunter2") && !shown.contains('\u{1b}'), "{shown}");

    folder.write(
        "for-cfn.json",
        r#"{ "desiredResourceState": { "Name": "a", "Label": "new" }, "previousResourceState": null }"#,
    );
    assert_eq!(
        folder.json("invoke UPDATE for-cfn.json")["resourceModel"],
        json!({ "Name": "a", "Label": "new" })
    );
    assert!(folder.run("invoke CREATE crate.yaml", false)[0].contains("FAILED (AlreadyExists)"));
}

#[test]
fn invoke_explains_a_handler_that_hangs_and_a_file_that_is_wrong() {
    let folder = Folder::new();
    folder.write("hang.yaml", "{Name: a, Label: hang}");
    assert!(folder.run("invoke CREATE hang.yaml --timeout 1", false)[1].contains("did not answer within 1s"));
    folder.write("list.yaml", "- Name: a");
    assert!(folder.run("invoke CREATE list.yaml", false)[1].contains("list.yaml: expected an object"));
    let refusal =
        folder.command("invoke READ --real-credentials").env_remove("AWS_ACCESS_KEY_ID").output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("needs AWS_ACCESS_KEY_ID"));
}

fn interrupt(child: &Child) {
    assert!(
        Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap().success()
    );
}

#[cfg(unix)]
#[test]
fn serve_offers_the_invoke_api_on_loopback() {
    let folder = Folder::new();
    let mut server =
        folder.command("serve --port 0").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut greeting, mut response) = (String::new(), String::new());
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
    let port: u16 = greeting.trim().split_once("http://127.0.0.1:").unwrap().1.parse().unwrap();

    let body =
        json!({ "action": "READ", "requestData": { "resourceProperties": { "Name": "a" } } }).to_string();
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    write!(
        stream,
        "POST /2015-03-31/functions/Any/invocations HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
    stream.read_to_string(&mut response).unwrap();
    interrupt(&server);
    server.wait().unwrap();
    assert!(response.contains("200 OK") && response.contains("NotFound"), "{response}");
}

#[test]
fn test_catches_a_handler_that_needs_the_same_process() {
    let folder = Folder::new();
    folder.write("inputs/inputs_1_create.json", r#"{ "Name": "a", "Label": "forgetful" }"#);
    let report: Value = serde_json::from_str(&folder.run("test --json", false)[0]).unwrap();
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "failed");
    // The crate knows nothing of tokens either.
    assert_eq!(
        failed.clone().map(|check| &check["name"]).collect::<Vec<_>>(),
        ["fresh_process", "create_repeated"]
    );
    assert!(failed.into_iter().all(|check| check["log"].as_str().unwrap().contains("handling")));
    assert_eq!(folder.crates(), 0);

    let [shown, _] = folder.run("test --skip fresh_process --skip create_repeated", true);
    assert!(
        shown.contains("skipped (on request)")
            && shown.contains("skipped (the schema declares no list handler)"),
        "{shown}"
    );
}

#[cfg(unix)]
#[test]
fn test_cleans_up_after_ctrl_c() {
    let folder = Folder::new();
    folder.write("inputs/inputs_1_create.json", r#"{ "Name": "a", "Label": "slow" }"#);
    let mut run = folder.command("test").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while folder.crates() == 0 {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    interrupt(&run);
    assert_eq!((run.wait().unwrap().code(), folder.crates()), (Some(1), 0));
}
