//! Ctrl-C, and the signal with which scripts and CI end a process.
//!
//! A thread of its own listens for them, because the main thread may be blocked, as when it reads
//! standard input or waits for a build.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::sync::Notify;

/// How long the main thread has to end in good order, before the process ends without it.
const GRACE: Duration = Duration::from_millis(100);

static END: Notify = Notify::const_new();
static CLEAN_UP: Notify = Notify::const_new();
static IS_CLEAN_UP_DUE: AtomicBool = AtomicBool::new(false);

/// Runs `work` until it is interrupted. Dropping it ends the handlers' processes.
pub async fn unless_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    listen()?;
    tokio::select! {
        outcome = work => outcome,
        () = END.notified() => bail!("interrupted"),
    }
}

/// Makes the next interruption resolve the returned future instead. The one after it ends the command.
pub fn to_clean_up() -> impl Future<Output = ()> {
    IS_CLEAN_UP_DUE.store(true, Ordering::SeqCst);
    CLEAN_UP.notified()
}

fn listen() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    // The signals are registered here and now, so that none is missed while the thread starts.
    let mut next_signal = {
        let _context = runtime.enter();
        signals()?
    };
    std::thread::Builder::new().spawn(move || {
        runtime.block_on(next_signal());
        if IS_CLEAN_UP_DUE.load(Ordering::SeqCst) {
            CLEAN_UP.notify_one();
            runtime.block_on(next_signal());
        }
        END.notify_one();
        std::thread::sleep(GRACE);
        std::process::exit(1);
    })?;
    Ok(())
}

#[cfg(unix)]
fn signals() -> Result<impl AsyncFnMut() + Send> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signals() -> Result<impl AsyncFnMut() + Send> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
    })
}
