//! A log that keeps its beginning and its end, however much is written to it.

/// How much is kept of each.
const KEPT_BYTES: usize = 512 << 10;

#[derive(Default)]
pub(crate) struct CappedLog {
    /// The beginning, followed at once by the most recent bytes.
    bytes: Vec<u8>,
    dropped: usize,
}

impl CappedLog {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        // The slack spares us moving the end for every line.
        if self.bytes.len() > 3 * KEPT_BYTES {
            let middle = KEPT_BYTES..self.bytes.len() - KEPT_BYTES;
            self.dropped += middle.len();
            self.bytes.drain(middle);
        }
    }

    /// Removes `ending` if the log ends with it, and says whether it did.
    pub fn strip_ending(&mut self, ending: &[u8]) -> bool {
        let is_there = self.bytes.ends_with(ending);
        if is_there {
            self.bytes.truncate(self.bytes.len() - ending.len());
        }
        is_there
    }

    /// The log, with a line in place of what was dropped.
    pub fn text(&self) -> String {
        if self.dropped == 0 && self.bytes.len() <= 2 * KEPT_BYTES {
            return String::from_utf8_lossy(&self.bytes).into_owned();
        }
        // Only whole lines stay, since half of a secret would not be recognised.
        let is_newline = |byte: &u8| *byte == b'\n';
        let (beginning, rest) = self.bytes.split_at(KEPT_BYTES);
        let end = &rest[rest.len().saturating_sub(KEPT_BYTES)..];
        let beginning = &beginning[..beginning.iter().rposition(is_newline).map_or(0, |last| last + 1)];
        let end = &end[end.iter().position(is_newline).map_or(end.len(), |first| first + 1)..];
        let left_out = self.dropped + self.bytes.len() - beginning.len() - end.len();
        format!(
            "{}[{left_out} bytes are left out here, past the limit of 1 MiB]\n{}",
            String::from_utf8_lossy(beginning),
            String::from_utf8_lossy(end)
        )
    }
}
