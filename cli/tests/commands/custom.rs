//! `invoke --custom`, and the checks of `test` that take a handler as a custom resource.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::Folder;
use crate::custom_bootstrap::QUIRK;

/// A folder whose handler speaks both protocols, with this quirk. `Count` is an attribute here.
fn folder_with(quirk: &str) -> Folder {
    let folder = Folder::new();
    let mut schema: Value = serde_json::from_slice(&folder.read("crate.json")).unwrap();
    schema["readOnlyProperties"] = json!(["/properties/Count"]);
    folder.write("crate.json", &schema.to_string());
    folder.write(QUIRK, quirk);
    folder.write("a.json", r#"{ "Name": "a", "Code": "hunter2" }"#);
    folder.write("b.json", r#"{ "Name": "b" }"#);
    folder.write("inputs/inputs_1_create.json", r#"{ "Name": "a", "Label": "old" }"#);
    folder.write("inputs/inputs_1_update.json", r#"{ "Name": "a", "Label": "new" }"#);
    folder
}

/// The report's entries for the checks `custom_*`.
fn custom_checks(folder: &Folder) -> Vec<Value> {
    let output = folder.command("test --json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["leftBehind"], json!([]));

    let mut checks = report["checks"].as_array().unwrap().clone();
    checks.retain(|check| check["name"].as_str().unwrap().starts_with("custom_"));
    assert_eq!(checks.len(), 6);
    checks
}

#[track_caller]
fn assert_skipped(check: &Value, reason: &str) {
    assert!(check["status"] == "skipped" && check["reason"].as_str().unwrap().contains(reason), "{check}");
}

#[test]
fn invoke_takes_a_custom_resource_through_its_life() {
    let folder = folder_with("");
    let [shown, _] = folder.run("invoke --custom CREATE a.json", true);
    assert!(
        shown.contains("CREATE Custom::Crate") && shown.contains(r#""PhysicalResourceId": "a""#),
        "{shown}"
    );
    assert!(
        shown.contains("received") && !shown.contains("hunter2") && !shown.contains("Signature"),
        "{shown}"
    );

    let [shown, _] = folder.run("invoke --custom UPDATE a.json", true);
    assert!(shown.contains("READ, for the previous") && !shown.contains("hunter2"), "{shown}");
    let [_, warned] = folder.run("invoke --custom UPDATE b.json --physical-id a --previous a.json", true);
    assert!(warned.contains("the physical id has changed"), "{warned}");

    assert_eq!(folder.json("invoke --custom DELETE --physical-id a")["Status"], "SUCCESS");
    assert_eq!(folder.json("invoke --custom DELETE b.json")["PhysicalResourceId"], "b");
    assert_eq!(folder.crates(), 0);
}

#[test]
fn an_id_that_no_echo_data_repeats_is_not_taken_for_a_new_one() {
    let folder = folder_with("hides its data");
    folder.write("long.json", r#"{ "Name": "a-long-name" }"#);
    folder.run("invoke --custom CREATE long.json", true);
    let [_, warned] = folder.run("invoke --custom UPDATE long.json", true);
    assert!(!warned.contains("has changed"), "{warned}");
}

#[test]
fn the_suite_never_deletes_a_stranger_that_an_answer_names() {
    let folder = folder_with("has a constant id");
    folder.write("crates/constant", r#"{"Name":"constant"}"#);
    let output = folder.command("test --json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["leftBehind"].to_string().contains("perhaps constant"), "{report}");
    assert_eq!((folder.read("crates/constant"), folder.crates()), (br#"{"Name":"constant"}"#.into(), 1));
}

#[test]
fn the_printed_template_runs_in_a_local_stack_as_its_header_says() {
    let folder = folder_with("");
    let mut schema: Value = serde_json::from_slice(&folder.read("crate.json")).unwrap();
    schema["required"] = json!(["Name"]);
    folder.write("crate.json", &schema.to_string());
    let [template, _] = folder.run("template --custom crate.json", true);
    folder.write("custom.yml", &template);

    let joined = template.replace("\\\n#", "");
    let line = joined.lines().find_map(|line| line.strip_prefix("#   cargo cfn stack")).unwrap();
    let words: Vec<&str> = line.split_whitespace().collect();
    folder.run(&format!("stack {}", words.join(" ")), true);
    assert_eq!(folder.crates(), 1);
}

#[test]
fn invoke_refuses_what_a_custom_resource_does_not_have() {
    let folder = folder_with("");
    for (line, expected) in [
        ("--custom READ a.json", "never sends READ"),
        ("--custom LIST", "never sends LIST"),
        ("--custom DELETE", "--physical-id ID"),
        ("--custom CREATE a.json --physical-id a", "takes no --physical-id"),
        ("DELETE --physical-id a", "--custom"),
    ] {
        let [_, error] = folder.run(&format!("invoke {line}"), false);
        assert!(error.contains(expected), "{line}: {error}");
    }
}

#[test]
fn a_function_may_invoke_itself_or_exit_after_its_answer_but_not_loop() {
    for quirk in ["invokes itself", "exits"] {
        assert_eq!(folder_with(quirk).json("invoke --custom CREATE a.json")["Data"]["Count"], "1");
    }
    let [shown, _] = folder_with("loops").run("invoke --custom CREATE a.json", false);
    assert!(shown.contains("more than 16 invocations") && shown.contains("would wait for"), "{shown}");
}

#[test]
fn a_call_to_another_function_is_refused_or_goes_to_the_users_endpoint() {
    let folder = folder_with("invokes another");
    let run = |endpoint: &str| {
        let mut command = folder.command("invoke --custom DELETE a.json");
        let output = command.env("AWS_ENDPOINT_URL", endpoint).env_remove("AWS_ENDPOINT_URL_LAMBDA").output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let shown = run("");
    assert!(shown.contains("403 Forbidden") && shown.contains("only lets it invoke itself"), "{shown}");

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let mock = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut request = Vec::new();
        // The body is `{}`.
        BufReader::new(&stream).read_until(b'}', &mut request).unwrap();
        stream.write_all(b"HTTP/1.0 200 OK\r\nContent-Length: 13\r\n\r\nfrom the mock").unwrap();
        String::from_utf8(request).unwrap()
    });
    let shown = run(&endpoint);
    assert!(shown.contains("from the mock"), "{shown}");
    assert!(mock.join().unwrap().starts_with("POST /2015-03-31/functions/Another/invocations"));
}

#[test]
fn the_function_gets_the_settings_in_its_environment_and_keeps_its_roots() {
    let folder = folder_with("shows its environment");
    folder.write("configuration.json", r#"{ "Key": "open-sesame" }"#);
    folder.write("roots.pem", "the user's roots");
    let flags = "--region eu-west-1 --max-delay 0.5 --type-configuration configuration.json";
    let mut command = folder.command(&format!("invoke --custom CREATE a.json {flags}"));
    let shown =
        String::from_utf8(command.env("SSL_CERT_FILE", "roots.pem").output().unwrap().stdout).unwrap();

    assert_eq!(folder.read("environment"), br#"DUMMYCALLERKEY eu-west-1 0.5 {"Key":"open-sesame"}"#);
    assert!(shown.contains(r#"**** eu-west-1 0.5 {"Key":"****"}"#), "{shown}");
    let trusted = folder.read("trusted");
    assert!(trusted.starts_with(b"-----BEGIN CERTIFICATE") && trusted.ends_with(b"\nthe user's roots"));
}

#[test]
fn a_sound_custom_resource_passes_every_check() {
    for quirk in ["", "invokes itself"] {
        let folder = folder_with(quirk);
        for check in custom_checks(&folder) {
            assert_eq!(check["status"], "passed", "{check}");
        }
        assert_eq!(folder.crates(), 0);
    }
}

#[test]
fn each_custom_check_catches_its_bug_and_cleans_up() {
    for (name, quirk, message) in [
        ("custom_create_delete", "gives no data", "Fn::GetAtt"),
        ("custom_create_delete", "fails on what is gone", "A Delete of what is gone"),
        ("custom_create_delete", "answers twice", "two different answers"),
        ("custom_update", "changes the id", "Update changed the physical id"),
        ("custom_replacement", "deletes the old one early", "which a rollback needs"),
        ("custom_replacement", "panics in a replacement", "The replacement should succeed"),
        ("custom_create_rollback", "fails with the name", "this Create had not made"),
        ("custom_invented_id", "deletes by properties", "went by the properties"),
        ("custom_replace_rollback", "fails with the name", "The failed Update changed"),
        ("custom_replace_rollback", "replaces in a rollback", "rollback should succeed"),
    ] {
        let folder = folder_with(quirk);
        let check = custom_checks(&folder).into_iter().find(|check| check["name"] == name).unwrap();
        assert!(check["message"].as_str().is_some_and(|text| text.contains(message)), "{quirk}: {check}");
        assert_eq!(folder.crates(), 0, "{quirk}");
    }
}

#[test]
fn what_does_not_fit_a_custom_resource_is_skipped_with_the_reason() {
    let without_protocol = Folder::new();
    without_protocol.write("inputs/inputs_1_create.json", r#"{ "Name": "a" }"#);
    for (folder, reason) in [
        (without_protocol, "does not answer"),
        (folder_with("is too large"), "4096 bytes"),
        (folder_with("invokes another"), "Lambda's API"),
    ] {
        for check in custom_checks(&folder) {
            assert_skipped(&check, reason);
        }
        assert_eq!(folder.crates(), 0);
    }
}

#[test]
fn a_replacement_leaves_a_name_alone_that_is_somebodys() {
    let folder = folder_with("");
    folder.write("crates/ax", r#"{"Name":"ax"}"#);
    let checks = custom_checks(&folder);
    assert_skipped(&checks[2], "may be somebody's");
    assert_skipped(&checks[5], "may be somebody's");
    assert_eq!((folder.read("crates/ax"), folder.crates()), (br#"{"Name":"ax"}"#.into(), 1));
}
