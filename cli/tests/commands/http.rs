//! The HTTP client of the handlers that tests run.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

/// Sends one request, and returns the whole response. Each of `headers` ends in CRLF.
pub fn send(method: &str, url: &str, headers: &str, body: &Value) -> String {
    let (host, target) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let body = body.to_string();
    let head = format!("{method} /{target} HTTP/1.0\r\n{headers}Content-Length: {}", body.len());

    let mut stream = TcpStream::connect(host).unwrap();
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}
