//! A loopback server that answers each request with the next bytes of a script, however wrong they are.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

/// In a script: the connection is closed without an answer.
pub const HANG_UP: &str = "hang up";
/// In a script: no answer ever comes.
pub const SILENCE: &str = "silence";

/// An answer. Each of `headers` ends in a line break.
pub fn reply(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

#[derive(Default)]
struct State {
    script: VecDeque<String>,
    requests: Vec<String>,
    connections: usize,
}

pub struct Scripted {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Scripted {
    /// The script's last answer is given to all further requests too.
    pub async fn start(script: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let script = script.iter().map(|answer| answer.to_string()).collect();
        let state = Arc::new(Mutex::new(State { script, ..State::default() }));
        let shared = state.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                shared.lock().unwrap().connections += 1;
                tokio::spawn(serve(BufReader::new(stream), shared.clone()));
            }
        });
        Self { url, state }
    }

    /// Each request so far, with its head and its body.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn connections(&self) -> usize {
        self.state.lock().unwrap().connections
    }
}

async fn serve(mut stream: BufReader<TcpStream>, state: Arc<Mutex<State>>) -> Option<()> {
    loop {
        // A TLS handshake begins with this byte, and gets the script's answer in plain text.
        let is_tls = stream.fill_buf().await.ok()?.first() == Some(&0x16);
        let request = if is_tls { String::new() } else { read_request(&mut stream).await? };
        let answer = {
            let mut state = state.lock().unwrap();
            state.requests.push(request);
            if state.script.len() > 1 { state.script.pop_front()? } else { state.script[0].clone() }
        };
        match answer.as_str() {
            HANG_UP => return None,
            SILENCE => std::future::pending().await,
            bytes => stream.write_all(bytes.as_bytes()).await.ok()?,
        }
        if is_tls {
            std::future::pending::<()>().await;
        }
    }
}

async fn read_request(stream: &mut BufReader<TcpStream>) -> Option<String> {
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") {
        stream.read_line(&mut request).await.ok().filter(|length| *length > 0)?;
    }
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.take(length.unwrap_or(0)).read_to_string(&mut request).await.ok()?;
    Some(request)
}
