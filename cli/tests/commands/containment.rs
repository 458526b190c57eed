//! A hosted handler stays within bounds, and the command ends as it should.
#![cfg(unix)]

use std::fs;
use std::io::Read;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use crate::{Folder, post, signal};

#[test]
fn a_handler_ends_with_its_children_however_the_command_ends() {
    for (label, ending) in
        [("crash", None), ("hang", Some("KILL")), ("hang", Some("HUP")), ("hang", Some("INT"))]
    {
        let folder = Folder::new();
        folder.write("p.yaml", &format!("{{Name: parent, Label: {label}}}"));
        // The handler and its child both hold this connection, so it closes once both have ended.
        let listener = UnixListener::bind(folder.0.path().join("alive")).unwrap();
        let mut command = folder.command("invoke CREATE p.yaml");
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let (mut connection, _) = listener.accept().unwrap();
        connection.read_exact(&mut [0]).unwrap();
        if let Some(name) = ending {
            signal(&run, name);
        }
        assert!(!run.wait().unwrap().success());
        connection.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        assert_eq!(connection.read(&mut [0]).ok(), Some(0), "{label} {ending:?}");
    }
}

#[test]
fn a_flood_of_output_is_capped_and_leaves_no_file() {
    let folder = Folder::new();
    folder.write("p.yaml", "{Name: a, Label: flood}");
    let temporary = tempfile::tempdir().unwrap();
    let output = folder.command("invoke CREATE p.yaml").env("TMPDIR", temporary.path()).output().unwrap();
    let shown = String::from_utf8(output.stdout).unwrap();
    assert!(shown.len() < 2 << 20 && shown.contains("bytes are left out here"), "{} bytes", shown.len());
    assert!(shown.contains("| handling") && shown.contains("| the last line") && shown.contains("SUCCESS"));
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn an_answer_counts_only_under_the_id_of_its_request() {
    let folder = Folder::new();
    folder.write("stray.yaml", "{Name: a, Label: stray}");
    assert_eq!(folder.json("invoke CREATE stray.yaml")["resourceModel"]["Name"], "a");
    folder.write("lost.yaml", "{Name: b, Label: misdirected}");
    assert!(folder.run("invoke CREATE lost.yaml", false)[1].contains("posted under another id"));
}

#[test]
fn ctrl_c_ends_a_command_that_waits_for_input() {
    let folder = Folder::new();
    let pipe = folder.0.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut run = folder.command("invoke CREATE pipe").stderr(Stdio::null()).spawn().unwrap();
    // Opening returns once the command has opened its end, from which it then reads.
    let _writer = fs::OpenOptions::new().write(true).open(&pipe).unwrap();
    signal(&run, "INT");
    assert_eq!(run.wait().unwrap().code(), Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_written_is_a_failure() {
    let folder = Folder::new();
    for line in ["generate crate.json", "stack list --json", "validate crate.json", "--help"] {
        let full = fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
        let output = folder.command(line).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}");
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"),
            "{line}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn serve_outlives_running_out_of_descriptors() {
    let folder = Folder::new();
    let (mut server, port) = folder.serve();
    let limit = Command::new("prlimit").arg(format!("--pid={}", server.id())).arg("--nofile=48").status();
    assert!(limit.unwrap().success());
    let held: Vec<_> = (0..64).map(|_| std::net::TcpStream::connect(("127.0.0.1", port)).unwrap()).collect();
    while fs::read_dir(format!("/proc/{}/fd", server.id())).unwrap().count() < 48 {
        assert!(server.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    drop(held);
    let response = post(
        port,
        &serde_json::json!({ "action": "READ", "requestData": { "resourceProperties": { "Name": "a" } } }),
    );
    signal(&server, "INT");
    server.wait().unwrap();
    assert!(response.contains("200 OK"), "{response}");
}
