//! A server process that ends with its owner.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::{python, shell};

pub struct Server {
    child: Child,
    pub address: SocketAddr,
}

pub fn free_address(host: &str) -> Result<SocketAddr> {
    Ok(TcpListener::bind((host, 0))?.local_addr()?)
}

impl Server {
    /// Starts the command that `with_port` completes, and waits until it listens.
    pub fn start<'c>(host: &str, with_port: impl FnOnce(u16) -> &'c mut Command) -> Result<Self> {
        let (address, log) = (free_address(host)?, tempfile::NamedTempFile::new()?);
        let child = with_port(address.port()).stdout(Stdio::null()).stderr(log.reopen()?).spawn()?;
        let (mut server, started) = (Self { child, address }, Instant::now());
        while TcpStream::connect(address).is_err() {
            // `cargo cfn serve` builds its project first.
            let is_starting =
                server.child.try_wait()?.is_none() && started.elapsed() < Duration::from_secs(900);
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
        // SIGTERM, so that it can end its own children.
        let _ = Command::new("sh").arg("-c").arg(format!("kill {}", self.child.id())).status();
        let _ = self.child.wait();
    }
}
