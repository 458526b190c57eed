//! `invoke`, `serve` and `test`.

use std::process::Stdio;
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

#[test]
fn invoke_masks_a_model_that_repeats_a_secret() {
    let folder = Folder::new();
    folder.write("p.yaml", "{Name: a, Code: hunter2, Label: 'u:hunter2@h?key=key-of-the-api'}");
    folder.write("c.yaml", "{ApiKey: key-of-the-api}");
    let event = folder.json("invoke CREATE p.yaml --type-configuration c.yaml");
    assert_eq!(event["resourceModel"]["Label"], "u:****@h?key=****");
}

#[test]
fn invoke_sends_no_update_after_a_failed_read() {
    let folder = Folder::new();
    folder.write("p.yaml", "{Name: absent}");
    let [event, progress] = folder.run("invoke UPDATE p.yaml --json", false);
    assert!(event.contains("NotFound") && progress.contains("--previous"), "{progress}");
    assert!(!progress.contains(r#"handling "UPDATE""#), "{progress}");
}

#[cfg(unix)]
#[test]
fn serve_offers_the_invoke_api_on_loopback_and_prints_no_secret() {
    let folder = Folder::new();
    let (server, port) = folder.serve();
    let request = |action, model| json!({ "action": action, "requestData": { "resourceProperties": model } });
    let created = crate::post(port, &request("CREATE", json!({ "Name": "a", "Code": "hunter2" })));
    // This request does not say that its label is a secret, but the one before did.
    let read = crate::post(port, &request("READ", json!({ "Name": "b", "Label": "hunter2" })));
    crate::signal(&server, "INT");
    let shown = String::from_utf8(server.wait_with_output().unwrap().stdout).unwrap();
    assert!(created.contains("hunter2") && read.contains("200 OK") && read.contains("NotFound"), "{read}");
    assert!(shown.contains(r#"handling "READ""#) && !shown.contains("hunter2"), "{shown}");
}

#[test]
fn test_catches_a_handler_that_needs_the_same_process() {
    let folder = Folder::new();
    folder.write("inputs/inputs_1_create.json", r#"{ "Name": "a", "Label": "forgetful" }"#);
    folder.write("inputs/inputs_1_update.json", r#"{ "Name": "a", "Label": "forgetful" }"#);
    let report: Value = serde_json::from_str(&folder.run("test --json", false)[0]).unwrap();
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "failed");
    assert_eq!(failed.clone().map(|check| &check["name"]).collect::<Vec<_>>(), ["fresh_process"]);
    assert!(failed.into_iter().all(|check| check["log"].as_str().unwrap().contains("handling")));
    assert_eq!(folder.crates(), 0);

    let [shown, _] = folder.run("test --skip fresh_process", true);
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
    crate::signal(&run, "INT");
    assert_eq!((run.wait().unwrap().code(), folder.crates()), (Some(1), 0));
}
