//! Ends a command at Ctrl-C, or at the SIGTERM with which scripts and CI end a process.
//!
//! A thread of its own listens for them, because the main thread may be blocked, as when it reads
//! standard input or waits for a build. The process ends in either case, and with status 1.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::sync::Notify;

/// How long the main thread has to end in good order, before the process ends without it.
const GRACE: Duration = Duration::from_millis(100);

/// Tells [`unless_interrupted`] to drop its work.
static END: Notify = Notify::const_new();
/// Resolves the future of [`to_clean_up`].
static CLEAN_UP: Notify = Notify::const_new();
/// Whether the command wants the first interruption for its clean-up.
static IS_CLEAN_UP_DUE: AtomicBool = AtomicBool::new(false);

/// Runs `work`, or drops it at an interruption. Dropping it ends the processes of its handlers.
pub async fn unless_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    listen()?;
    tokio::select! {
        outcome = work => outcome,
        () = END.notified() => bail!("interrupted"),
    }
}

/// Gives a command the chance to clean up: the first interruption resolves the returned future, and only
/// the second ends the command.
pub fn to_clean_up() -> impl Future<Output = ()> {
    IS_CLEAN_UP_DUE.store(true, Ordering::SeqCst);
    CLEAN_UP.notified()
}

/// Starts the thread that waits for signals.
fn listen() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    // The signals are registered before the thread is spawned, so that none is missed while it starts.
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
        // A main thread that is blocked never sees that notice, so the process is ended from here.
        std::thread::sleep(GRACE);
        std::process::exit(1);
    })?;
    Ok(())
}

/// Registers for SIGINT and SIGTERM. Each call of the result waits for the next of them.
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

/// Registers for Ctrl-C. Each call of the result waits for the next one.
#[cfg(windows)]
fn signals() -> Result<impl AsyncFnMut() + Send> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
    })
}
