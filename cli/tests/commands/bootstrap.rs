//! The handler of `Test::Shop::Crate`. This test program runs itself as its bootstrap.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;

use serde_json::{Value, json};

/// Keeps each resource as a file. The label `fail` fails, `hang` stops answering once, `slow` asks
/// for a callback in an hour, and `forgetful` asks for one that only the same process can answer.
fn handle(request: &Value) -> Value {
    let model = &request["requestData"]["resourceProperties"];
    let file = Path::new("crates").join(model["Name"].as_str().unwrap());
    let failed = |code| json!({ "status": "FAILED", "errorCode": code, "message": "no room\u{1b}[2J" });
    let process = request["callbackContext"]["process"].as_u64();
    println!("handling {} {model}", request["action"]);
    match (request["action"].as_str().unwrap(), std::fs::read(&file)) {
        ("CREATE", _) if process.is_some_and(|id| id != u64::from(std::process::id())) => {
            failed("InternalFailure")
        }
        ("CREATE", Ok(_)) if process.is_some() => json!({ "status": "SUCCESS", "resourceModel": model }),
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
            if request["action"] == "CREATE" && (model["Label"] == "slow" || model["Label"] == "forgetful") {
                let (context, delay) = (
                    json!({ "process": std::process::id() }),
                    if model["Label"] == "slow" { 3600 } else { 0 },
                );
                return json!({ "status": "IN_PROGRESS", "resourceModel": model, "callbackContext": context, "callbackDelaySeconds": delay });
            }
            json!({ "status": "SUCCESS", "resourceModel": model })
        }
    }
}

/// What a process can do besides answering. The crate `parent` starts a child that would outlive it.
fn misbehave(model: &Value) {
    #[cfg(unix)]
    if model["Name"] == "parent" {
        let mut alive = std::os::unix::net::UnixStream::connect("alive").unwrap();
        let inherited = std::os::fd::OwnedFd::from(alive.try_clone().unwrap());
        std::mem::forget(std::process::Command::new("sleep").arg("100").stdin(inherited).spawn());
        alive.write_all(b"!").unwrap();
        std::mem::forget(alive);
    }
    if model["Label"] == "crash" {
        std::process::exit(3);
    }
    if model["Label"] == "flood" {
        println!("{}the last line", format!("{}\n", "x".repeat(99)).repeat(100_000));
    }
}

#[test]
#[ignore = "the handler's process, which the other tests start"]
fn serve() {
    let Ok(address) = std::env::var("AWS_LAMBDA_RUNTIME_API") else { return };
    let send = |method: &str, path: &str, body: &str| {
        let (mut stream, mut response) = (TcpStream::connect(&address).ok()?, String::new());
        let head = format!(
            "{method} /2018-06-01/runtime/invocation/{path} HTTP/1.0\r\nContent-Length: {}",
            body.len()
        );
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok()?;
        stream.read_to_string(&mut response).ok()?;
        Some(response)
    };
    while let Some((head, body)) =
        send("GET", "next", "").as_ref().and_then(|next| next.split_once("\r\n\r\n"))
    {
        let id = head.lines().find_map(|line| line.strip_prefix("lambda-runtime-aws-request-id: ")).unwrap();
        let request: Value = serde_json::from_str(body).unwrap();
        let model = &request["requestData"]["resourceProperties"];
        let answer = handle(&request);
        misbehave(model);
        if model["Label"] == "stray" || model["Label"] == "misdirected" {
            send("POST", "another-id/response", r#"{ "status": "FAILED" }"#);
        }
        if !answer.is_null() && model["Label"] != "misdirected" {
            send("POST", &format!("{id}/response"), &answer.to_string());
        }
    }
}
