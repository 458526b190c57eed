//! Turns a schema's descriptions into doc comments that are only ever text: no link, tag or doctest.

use proc_macro2::TokenStream;
use quote::quote;

const WIDTH: usize = 92;

/// A description followed by notes of our own, which are Markdown already.
pub(crate) fn comment(description: Option<&str>, notes: &[String]) -> TokenStream {
    let described = description.into_iter().flat_map(str::lines).map(wrap);
    let paragraphs: Vec<_> = described
        .filter(|lines| !lines.is_empty())
        .chain(notes.iter().map(|note| vec![note.clone()]))
        .collect();
    let lines = paragraphs
        .join(&String::new())
        .into_iter()
        .map(|line| if line.is_empty() { line } else { format!(" {line}") });
    quote! { #(#[doc = #lines])* }
}

/// Any text as inline code.
pub(crate) fn code(text: &str) -> String {
    if text.is_empty() || text.trim() != text || text.contains(|c| c == '`' || is_invisible(c)) {
        return format!("`{}`", format!("{text:?}").replace('`', "\\u{60}"));
    }
    format!("`{text}`")
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}')
}

fn wrap(paragraph: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph
        .split(|c: char| c.is_whitespace() || is_invisible(c))
        .filter(|word| !word.is_empty())
        .map(inert)
    {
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
    if word.starts_with(['-', '+', '#', '>', '=', '|', ':'])
        || (digits > 0 && matches!(&word[digits..], "." | ")"))
    {
        word.insert(digits, '\\');
    }
    word
}

fn inert(word: &str) -> String {
    if let Some(start) = ["http://", "https://"].iter().filter_map(|scheme| word.find(scheme)).min() {
        let address = word[start..].split(['<', '>', '"', '`', ')', ']', '\\']).next().unwrap_or_default();
        let address = address.trim_end_matches(['.', ',', ';', '\'']);
        let after = escaped(&word[start + address.len()..]).replace("://", ":\\/\\/");
        return format!("{}<{address}>{after}", escaped(&word[..start]));
    }
    match word.split('`').filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] {
        [inner] if word.starts_with('`') && word.ends_with('`') => format!("`{inner}`"),
        [inner, after] if word.starts_with('`') && !word.ends_with('`') => {
            format!("`{inner}`{}", escaped(after))
        }
        _ => escaped(word),
    }
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    for (index, c) in text.char_indices() {
        let is_alphanumeric = |c: char| c.is_alphanumeric();
        let is_inside_word = text[..index].ends_with(is_alphanumeric)
            && text[index + c.len_utf8()..].starts_with(is_alphanumeric);
        if "\\`[]<*~".contains(c) || (c == '_' && !is_inside_word) {
            out.push('\\');
        }
        out.push(c);
    }
    out
}
