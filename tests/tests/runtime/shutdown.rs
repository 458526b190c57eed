//! How a bootstrap ends when the Runtime API goes away.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Output, Stdio};

/// Reads one request, body and all.
fn read_request(connection: &mut BufReader<TcpStream>) {
    let mut length = 0;
    for line in connection.lines().map(Result::unwrap).take_while(|line| !line.is_empty()) {
        if let Some(value) = line.strip_prefix("content-length: ") {
            length = value.parse().unwrap();
        }
    }
    connection.read_exact(&mut vec![0; length]).unwrap();
}

/// Gives so many replies, and then hangs up on the request that is open, as an emulator does when it ends.
///
/// The bootstrap asks for work and posts its answer in turns, so after an odd number an answer is lost.
fn hang_up_after(replies: usize) -> Output {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let process = Command::new(env!("CARGO_BIN_EXE_misbehaving-shelf"))
        .env("AWS_LAMBDA_RUNTIME_API", listener.local_addr().unwrap().to_string())
        .envs(["NAME", "MEMORY_SIZE", "VERSION"].map(|name| (format!("AWS_LAMBDA_FUNCTION_{name}"), "1")))
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let headers = "lambda-runtime-aws-request-id: 1\r\nlambda-runtime-deadline-ms: 1\r\nconnection: close";
    for served in 0..=replies {
        let mut connection = BufReader::new(listener.accept().unwrap().0);
        read_request(&mut connection);
        if served < replies {
            write!(connection.get_mut(), "HTTP/1.1 200 OK\r\n{headers}\r\ncontent-length: 2\r\n\r\n{{}}")
                .unwrap();
        }
    }
    drop(listener);
    process.wait_with_output().unwrap()
}

#[test]
fn it_ends_quietly_between_two_requests() {
    let Output { status, stderr, .. } = hang_up_after(2);
    assert!(status.success() && stderr.is_empty(), "{}", String::from_utf8_lossy(&stderr));
}

#[test]
fn it_fails_before_the_first_request_and_when_an_answer_is_lost() {
    for replies in [0, 1, 3] {
        let Output { status, stderr, .. } = hang_up_after(replies);
        assert!(
            !status.success() && String::from_utf8_lossy(&stderr).contains("Runtime API failed"),
            "{replies}"
        );
    }
}
