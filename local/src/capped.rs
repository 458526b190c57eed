//! A log that keeps its beginning and its end, however much is written to it.
//!
//! Its memory is bounded, and it is cut only between lines: the masker would not recognise half a secret.

/// How much is kept of the beginning, and how much of the end.
const KEPT_BYTES: usize = 512 << 10;

#[derive(Clone, Default)]
pub(crate) struct CappedLog {
    /// The beginning, followed at once by the most recent bytes.
    bytes: Vec<u8>,
    /// How many bytes have been removed from between the two.
    dropped: usize,
}

impl CappedLog {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        // The middle is removed only once it has grown large, so that the end is not moved for every line.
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

        let (beginning, rest) = self.bytes.split_at(KEPT_BYTES);
        let beginning = without_partial_last_line(beginning);
        let end = without_first_line(&rest[rest.len().saturating_sub(KEPT_BYTES)..]);
        let left_out = self.dropped + self.bytes.len() - beginning.len() - end.len();
        format!(
            "{}[{left_out} bytes are left out here, past the limit of 1 MiB]\n{}",
            String::from_utf8_lossy(beginning),
            String::from_utf8_lossy(end)
        )
    }
}

fn without_partial_last_line(bytes: &[u8]) -> &[u8] {
    match bytes.iter().rposition(|byte| *byte == b'\n') {
        Some(last_break) => &bytes[..=last_break],
        None => &[],
    }
}

/// The first line goes even if it is whole, since nothing shows whether the cut fell inside it.
fn without_first_line(bytes: &[u8]) -> &[u8] {
    match bytes.iter().position(|byte| *byte == b'\n') {
        Some(first_break) => &bytes[first_break + 1..],
        None => &[],
    }
}
