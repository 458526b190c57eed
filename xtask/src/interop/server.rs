//! A server process that ends with its owner.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::{python, shell};

/// `cargo cfn serve` builds its project before it listens, which can take minutes.
const START_LIMIT: Duration = Duration::from_secs(900);

/// A process that listens. Dropping this ends it.
pub struct Server {
    child: Child,
    pub address: SocketAddr,
}

/// An address on `host` whose port was free a moment ago.
pub fn free_address(host: &str) -> Result<SocketAddr> {
    Ok(TcpListener::bind((host, 0))?.local_addr()?)
}

impl Server {
    /// Starts the command that `with_port` completes, and waits until it listens.
    pub fn start<'c>(host: &str, with_port: impl FnOnce(u16) -> &'c mut Command) -> Result<Self> {
        let address = free_address(host)?;
        let log = tempfile::NamedTempFile::new()?;
        let child = with_port(address.port()).stdout(Stdio::null()).stderr(log.reopen()?).spawn()?;
        let mut server = Self { child, address };

        let started = Instant::now();
        while TcpStream::connect(address).is_err() {
            let is_starting = server.child.try_wait()?.is_none() && started.elapsed() < START_LIMIT;
            ensure!(is_starting, "a server did not start:\n{}", std::fs::read_to_string(log.path())?);
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(server)
    }

    pub fn moto(host: &str) -> Result<Self> {
        let mut moto = shell::command(python::MOTO.install()?.join("moto_server"), ["-H", host]);
        Self::start(host, |port| moto.arg(format!("-p{port}")))
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // `Child::kill` sends SIGKILL. SIGTERM lets the server end its own children first.
        let _ = Command::new("sh").arg("-c").arg(format!("kill {}", self.child.id())).status();
        let _ = self.child.wait();
    }
}
