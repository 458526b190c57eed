//! Collects what a handler prints, in bounded memory and with no file.
//!
//! Standard output and standard error share one pipe, so their lines keep their order. A handler never
//! blocks on that pipe for long, and all that it printed before it answered belongs to that invocation.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};

use tokio::sync::mpsc;

use crate::capped::CappedLog;

/// A line without an end is taken in pieces of this size.
const PIECE_BYTES: u64 = 64 << 10;

/// The pipe behind a process's standard output and standard error. A thread empties it at all times.
pub(super) struct Output {
    writer: PipeWriter,
    /// A line that we write ourselves. When the thread reads it, it has read all that came before.
    marker: String,
    /// What the thread read between one marker and the next.
    logs: mpsc::UnboundedReceiver<String>,
}

impl Output {
    pub fn open() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let (sender, logs) = mpsc::unbounded_channel();
        let marker = format!("{}\n", uuid::Uuid::new_v4());
        let awaited = marker.clone();
        std::thread::Builder::new().spawn(move || collect(reader, &awaited, &sender))?;
        Ok(Self { writer, marker, logs })
    }

    /// An end of the pipe for the process to write to.
    pub fn writer(&self) -> io::Result<PipeWriter> {
        self.writer.try_clone()
    }

    /// All that was printed since the last call.
    pub async fn take(&mut self) -> String {
        match self.write_marker() {
            Ok(()) => self.logs.recv().await.unwrap_or_default(),
            Err(error) => format!("[the handler's output cannot be read: {error}]\n"),
        }
    }

    fn write_marker(&mut self) -> io::Result<()> {
        loop {
            match self.writer.write_all(self.marker.as_bytes()) {
                // Node.js makes its output non-blocking, and our end of the pipe shares that setting.
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::yield_now(),
                outcome => return outcome,
            }
        }
    }
}

/// Sends what it has read each time that the marker comes. Runs until the last writer is gone.
fn collect(reader: PipeReader, marker: &str, logs: &mpsc::UnboundedSender<String>) {
    let mut reader = BufReader::new(reader);
    let mut log = CappedLog::default();
    let mut line = Vec::new();
    loop {
        let read = reader.by_ref().take(PIECE_BYTES).read_until(b'\n', &mut line);
        if matches!(read, Ok(0) | Err(_)) {
            return;
        }

        log.push(&line);
        line.clear();
        if log.strip_ending(marker.as_bytes()) {
            let _ = logs.send(std::mem::take(&mut log).text());
        }
    }
}
