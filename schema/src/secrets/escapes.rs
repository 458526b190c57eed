//! Reads a text with its escapes undone, so that a secret is found however it was quoted.
//!
//! Each language escapes other characters, and in other ways. Undoing them in the text covers them all,
//! which a list of spellings for each secret could not.

use std::ops::Range;

/// How many levels of escapes are undone. JSON inside a `Debug` string inside a JSON log line has three.
const MAX_LEVELS: usize = 3;

/// Reads the escape at the start of a text: the number of its bytes, and what it stands for.
type Decoder = fn(&[u8]) -> Option<(usize, Decoded)>;

/// What an escape stands for. A percent escape gives one byte, which may be part of a character.
enum Decoded {
    Char(char),
    Byte(u8),
}

/// A text with one level of escapes undone.
pub(super) struct Reading<'r> {
    bytes: Vec<u8>,
    /// The position after each undone escape, here and in the text that was read.
    escape_ends: Vec<(usize, usize)>,
    /// The reading that was read, unless that was the original text.
    source: Option<&'r Reading<'r>>,
}

/// Calls `visit` with each other way to read `text`. A text without escapes has none.
pub(super) fn for_each_reading(text: &[u8], mut visit: impl FnMut(&Reading)) {
    visit_levels(text, None, MAX_LEVELS, &mut visit);
}

/// Undoes percent escapes and backslash escapes in every order, up to `levels` times in a row.
fn visit_levels(text: &[u8], source: Option<&Reading>, levels: usize, visit: &mut dyn FnMut(&Reading)) {
    if levels == 0 {
        return;
    }
    for (sign, decode) in [(b'%', percent_escape as Decoder), (b'\\', backslash_escape)] {
        if let Some(reading) = Reading::new(text, source, sign, decode) {
            visit(&reading);
            visit_levels(&reading.bytes, Some(&reading), levels - 1, visit);
        }
    }
}

impl<'r> Reading<'r> {
    /// `None` if `text` has no escape that begins with `sign`.
    fn new(text: &[u8], source: Option<&'r Reading<'r>>, sign: u8, decode: Decoder) -> Option<Self> {
        if !text.contains(&sign) {
            return None;
        }
        let mut reading = Self { bytes: Vec::with_capacity(text.len()), escape_ends: Vec::new(), source };
        let mut read = 0;
        while let Some(&byte) = text.get(read) {
            let escape = if byte == sign { decode(&text[read..]) } else { None };
            let Some((length, decoded)) = escape else {
                reading.bytes.push(byte);
                read += 1;
                continue;
            };
            match decoded {
                Decoded::Char(character) => {
                    reading.bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes())
                }
                Decoded::Byte(byte) => reading.bytes.push(byte),
            }
            read += length;
            reading.escape_ends.push((reading.bytes.len(), read));
        }
        (!reading.escape_ends.is_empty()).then_some(reading)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The stretch of the original text from which `range` was read.
    pub fn in_original(&self, range: Range<usize>) -> Range<usize> {
        let in_source = self.position_in_source(range.start)..self.position_in_source(range.end);
        match self.source {
            Some(source) => source.in_original(in_source),
            None => in_source,
        }
    }

    /// Between two escapes both texts have the same bytes, so this counts on from the last escape before.
    fn position_in_source(&self, position: usize) -> usize {
        let escapes_before = self.escape_ends.partition_point(|(here, _)| *here <= position);
        match self.escape_ends[..escapes_before].last() {
            Some((here, there)) => there + (position - here),
            None => position,
        }
    }
}

/// The escape of URLs and form posts, such as `%2F`.
fn percent_escape(text: &[u8]) -> Option<(usize, Decoded)> {
    let byte = u8::try_from(hexadecimal(text.get(1..3)?)?).ok()?;
    Some((3, Decoded::Byte(byte)))
}

/// The escapes of JSON, Rust, Python, Go and Java.
fn backslash_escape(text: &[u8]) -> Option<(usize, Decoded)> {
    let (length, code) = match *text.get(1)? {
        b'u' if text.get(2) == Some(&b'{') => {
            // Rust's `\u{1f600}`, with at most six digits.
            let digits = text[3..].iter().take(7).position(|byte| *byte == b'}')?;
            (digits + 4, hexadecimal(&text[3..3 + digits])?)
        }
        b'u' => utf16_escape(text)?,
        b'U' => (10, hexadecimal(text.get(2..10)?)?),
        b'x' => (4, hexadecimal(text.get(2..4)?)?),
        b'0' => (2, 0),
        b'b' => (2, 0x08),
        b't' => (2, 0x09),
        b'n' => (2, 0x0A),
        b'f' => (2, 0x0C),
        b'r' => (2, 0x0D),
        itself @ (b'"' | b'\'' | b'/' | b'\\') => (2, itself.into()),
        _ => return None,
    };
    Some((length, Decoded::Char(char::from_u32(code)?)))
}

/// `\u00e9`, or the two halves of a character such as `\ud83d\ude00`.
fn utf16_escape(text: &[u8]) -> Option<(usize, u32)> {
    const LENGTH: usize = r"\u0000".len();
    let unit_at = |start: usize| {
        let digits = text.get(start..start + LENGTH)?.strip_prefix(br"\u")?;
        u16::try_from(hexadecimal(digits)?).ok()
    };
    let units = [0, LENGTH].into_iter().map_while(unit_at);
    let decoded = char::decode_utf16(units).next()?.ok()?;
    Some((decoded.len_utf16() * LENGTH, decoded.into()))
}

fn hexadecimal(digits: &[u8]) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
