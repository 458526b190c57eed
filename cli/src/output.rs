//! Printing. Results go to standard output and the rest to standard error; only a terminal gets colour.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTICE: Style = AnsiColor::Yellow.on_default().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const PLAIN: Style = Style::new();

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

/// Prints a line that is made of [`paint`]ed parts. A closed pipe is the reader's choice, not an error.
pub fn line(painted: impl Display) {
    let _ = writeln!(anstream::stdout(), "{painted}");
}

/// Prints a line of [`paint`]ed parts to standard error.
pub fn aside(painted: impl Display) {
    let _ = writeln!(anstream::stderr(), "{painted}");
}

pub fn json(value: &impl serde::Serialize) {
    let _ = writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(value).unwrap_or_default());
}

pub fn error(message: impl Display) {
    aside(format_args!("{} {}", paint(BAD, "error:"), paint(PLAIN, message)));
}

pub fn warning(message: impl Display) {
    aside(format_args!("{} {}", paint(NOTICE, "warning:"), paint(PLAIN, message)));
}
