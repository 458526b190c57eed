//! Printing. Results go to standard output and the rest to standard error; only a terminal gets colour.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTICE: Style = AnsiColor::Yellow.on_default().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const PLAIN: Style = Style::new();

/// The first failure to write a result.
static WRITE_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Takes the outcome of a write to standard output.
///
/// A failure does not stop the command, which may be in the middle of a deployment, but makes it fail
/// at its end. A closed pipe is the reader's choice, as with `head`, and no failure.
pub fn note_write(outcome: io::Result<()>) {
    if let Err(error) = outcome.and_then(|()| io::stdout().flush())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        WRITE_FAILURE.get_or_init(|| error);
    }
}

pub fn write_failure() -> Option<&'static io::Error> {
    WRITE_FAILURE.get()
}

/// Text in a style. Control characters, which could come from any file or handler, are spelled out.
pub fn paint(style: Style, text: impl Display) -> String {
    let mut shown = String::new();
    for c in text.to_string().replace("\r\n", "\n").chars() {
        let redirects = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        if redirects || (c.is_control() && c != '\n' && c != '\t') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    format!("{style}{shown}{style:#}")
}

/// Each line of `text`, indented and painted.
pub fn block(style: Style, indent: &str, text: impl Display) -> Vec<String> {
    text.to_string().lines().map(|line| paint(style, format_args!("{indent}{line}"))).collect()
}

/// Prints a line that is made of [`paint`]ed parts.
pub fn line(painted: impl Display) {
    note_write(writeln!(anstream::stdout(), "{painted}"));
}

/// Prints a line of [`paint`]ed parts to standard error.
pub fn aside(painted: impl Display) {
    let _ = writeln!(anstream::stderr(), "{painted}");
}

pub fn json(value: &impl serde::Serialize) {
    note_write(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value).unwrap_or_default()));
}

pub fn error(message: impl Display) {
    aside(format_args!("{} {}", paint(BAD, "error:"), paint(PLAIN, message)));
}

pub fn warning(message: impl Display) {
    aside(format_args!("{} {}", paint(NOTICE, "warning:"), paint(PLAIN, message)));
}
