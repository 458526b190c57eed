//! The thread that talks to CloudWatch. It goes on while a handler is busy, or blocks its own thread.

use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::runtime::logs;

type Errand = BoxFuture<'static, ()>;

/// Runs `errand` on the courier's thread, which the first errand starts. If it could not start, the errand is dropped.
pub(super) fn send(errand: Errand) {
    static ERRANDS: LazyLock<UnboundedSender<Errand>> = LazyLock::new(start);
    if ERRANDS.send(errand).is_err() {
        tracing::warn!("Logs and metrics are not delivered: their thread could not be started");
    }
}

fn start() -> UnboundedSender<Errand> {
    let (sender, errands) = unbounded_channel();
    // After a failure the channel is closed, and `send` reports that.
    let _ = std::thread::Builder::new().name("cfn-courier".into()).spawn(|| run(errands));
    sender
}

fn run(mut errands: UnboundedReceiver<Errand>) -> std::io::Result<()> {
    // The SDK logs each call at `debug`. If those lines were delivered, each batch would cause another.
    logs::only_print_on_this_thread();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        while let Some(errand) = errands.recv().await {
            tokio::spawn(errand);
        }
    });
    Ok(())
}
