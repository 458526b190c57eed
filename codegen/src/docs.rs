//! Turns a schema's descriptions into doc comments that are only ever text: no link, tag or doctest.
//!
//! A description is not written as Markdown, and may come from a stranger. Left as it is, it could cause
//! warnings from rustdoc or clippy in the author's crate, or run as a test. Only web addresses stay links.

use proc_macro2::TokenStream;
use quote::quote;

/// The length in bytes at which a description is wrapped.
const WIDTH: usize = 92;

/// A description followed by notes of our own, which are Markdown already.
///
/// Each line of the description, and each note, becomes a paragraph.
pub(crate) fn comment(description: Option<&str>, notes: &[String]) -> TokenStream {
    let mut paragraphs: Vec<_> = description.unwrap_or_default().lines().map(wrap).collect();
    paragraphs.retain(|lines| !lines.is_empty());
    paragraphs.extend(notes.iter().map(|note| vec![note.clone()]));

    let mut lines = paragraphs.join(&String::new());
    for line in &mut lines {
        // This is the space after `///`.
        if !line.is_empty() {
            line.insert(0, ' ');
        }
    }
    quote! { #(#[doc = #lines])* }
}

/// A doc comment that is one sentence of our own.
pub(crate) fn note(markdown: String) -> TokenStream {
    comment(None, &[markdown])
}

/// The description, unless it has no letter or digit and so says nothing.
pub(crate) fn informative(description: Option<&str>) -> Option<&str> {
    description.filter(|text| text.contains(char::is_alphanumeric))
}

/// Any text as inline code. What could not be seen there, or would end it, is shown as a Rust string.
pub(crate) fn code(text: &str) -> String {
    if text.is_empty() || text.trim() != text || text.contains(|c| c == '`' || is_invisible(c)) {
        return format!("`{}`", format!("{text:?}").replace('`', "\\u{60}"));
    }
    format!("`{text}`")
}

/// Control characters, and those of no width or that turn the text's direction, which rustc refuses.
fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}')
}

/// The lines of one paragraph, with its words made inert.
fn wrap(paragraph: &str) -> Vec<String> {
    let words = paragraph.split(|c: char| c.is_whitespace() || is_invisible(c));
    let mut lines: Vec<String> = Vec::new();
    for word in words.filter(|word| !word.is_empty()).map(inert) {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(at_line_start(word)),
        }
    }
    lines
}

/// Keeps a word from opening a list, a heading or a quotation.
fn at_line_start(mut word: String) -> String {
    let digits = word.chars().take_while(char::is_ascii_digit).count();
    let is_list_number = digits > 0 && matches!(&word[digits..], "." | ")");
    if is_list_number || word.starts_with(['-', '+', '#', '>', '=', '|', ':']) {
        word.insert(digits, '\\');
    }
    word
}

/// A word that Markdown shows as it is written. A web address stays a link, and a word in backticks code.
fn inert(word: &str) -> String {
    if let Some(start) = ["http://", "https://"].iter().filter_map(|scheme| word.find(scheme)).min() {
        let address = word[start..].split(['<', '>', '"', '`', ')', ']', '\\']).next().unwrap_or_default();
        let address = address.trim_end_matches(['.', ',', ';', '\'']);
        // rustdoc would warn of a second address in the same word.
        let after = escaped(&word[start + address.len()..]).replace("://", ":\\/\\/");
        return format!("{}<{address}>{after}", escaped(&word[..start]));
    }
    let parts: Vec<_> = word.split('`').filter(|part| !part.is_empty()).collect();
    match parts[..] {
        [inner] if word.starts_with('`') && word.ends_with('`') => format!("`{inner}`"),
        [inner, after] if word.starts_with('`') && !word.ends_with('`') => {
            format!("`{inner}`{}", escaped(after))
        }
        _ => escaped(word),
    }
}

/// The text with a backslash before each character that Markdown could act on.
fn escaped(text: &str) -> String {
    let mut out = String::new();
    for (index, character) in text.char_indices() {
        let before = &text[..index];
        let after = &text[index + character.len_utf8()..];
        // An underscore between two letters starts no emphasis.
        let is_inside_word =
            before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        if "\\`[]<*~".contains(character) || (character == '_' && !is_inside_word) {
            out.push('\\');
        }
        out.push(character);
    }
    out
}
