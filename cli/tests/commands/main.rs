//! `cargo cfn` as a process. `cargo xtask interop` covers what needs a project to be built.

mod bootstrap;
mod compat;
mod compat_releases;
mod containment;
mod custom;
mod custom_bootstrap;
mod docs;
mod hook_bootstrap;
mod hook_projects;
mod hooks;
mod http;
mod new;
mod operations;
mod projects;
mod references;
mod registration;
mod stack;
mod suite;
mod template;
mod workspace;

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

/// A working folder with the schema of `Test::Shop::Crate`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.0.path().join("crates")).unwrap();
        folder.write("crate.json", include_str!("crate.json"));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// `cargo cfn` with these arguments. A command that runs a handler gets the one in [`bootstrap`], or the
    /// one in [`custom_bootstrap`] if the folder has its file, unless it is a workspace with `types/`. The word
    /// `HOOK` runs the one in [`hook_bootstrap`] instead.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-cfn"));
        command.current_dir(&self.0).arg("cfn");
        command.args(
            line.split(' ').map(|word| if word == "HOOK" { hook_bootstrap::flag() } else { word.into() }),
        );
        // No cargo that it starts may use the network, or wait for the folder of these tests' own build.
        command.env("CARGO_NET_OFFLINE", "true").env("CARGO_TARGET_DIR", self.0.path().join("target"));
        let with_handler = ["invoke", "serve", "test", "stack deploy", "stack drift", "stack delete"];
        let has_own_handlers = self.0.path().join("types").exists() || line.contains(" HOOK");
        if !has_own_handlers && with_handler.iter().any(|name| line.starts_with(name)) {
            let program = std::env::current_exe().unwrap();
            let program = shlex::try_quote(program.to_str().unwrap()).unwrap();
            let speaks_both = self.0.path().join(custom_bootstrap::QUIRK).exists();
            let module = if speaks_both { "custom_bootstrap" } else { "bootstrap" };
            command
                .arg("--type")
                .arg(format!("crate.json={program} --ignored --nocapture --exact {module}::serve"));
        }
        command
    }

    /// Asserts whether the command succeeds, and returns its standard output and standard error.
    #[track_caller]
    fn run(&self, line: &str, succeeds: bool) -> [String; 2] {
        self.run_in(".", line, succeeds)
    }

    /// The same in a subfolder.
    #[track_caller]
    fn run_in(&self, subfolder: &str, line: &str, succeeds: bool) -> [String; 2] {
        let mut command = self.command(line);
        let Output { status, stdout, stderr } =
            command.current_dir(self.0.path().join(subfolder)).output().unwrap();
        let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.success(), succeeds, "{line}: {texts:#?}");
        texts
    }

    /// What a command that succeeds prints with `--json`.
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), true)[0]).unwrap()
    }

    /// A running `serve`, and its port.
    fn serve(&self) -> (Child, u16) {
        let mut command = self.command("serve --port 0");
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut greeting = String::new();
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
        let (_, port) = greeting.trim().split_once("http://127.0.0.1:").unwrap();
        (server, port.parse().unwrap())
    }

    /// How many resources exist.
    fn crates(&self) -> usize {
        fs::read_dir(self.0.path().join("crates")).unwrap().count()
    }
}

/// Invokes the handler behind `serve`, and returns the whole HTTP response.
fn post(port: u16, request: &Value) -> String {
    let body = request.to_string();
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let head =
        format!("POST /2015-03-31/functions/Any/invocations HTTP/1.0\r\nContent-Length: {}", body.len());
    write!(stream, "{head}\r\n\r\n{body}").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[cfg(unix)]
fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}
