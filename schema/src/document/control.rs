//! Carries control characters past the YAML parser.
//!
//! The specification forbids them outside escapes, and the parser refuses them even in a comment. Files that
//! have one must stay readable, so each is swapped for a private-use character and swapped back afterwards.

/// The stand-in for a control character is this far above it, at the end of Unicode's last private-use area.
const OFFSET: u32 = 0x10_FF00;

/// The text with a stand-in for each forbidden character. `None` if it needs none.
pub(super) fn hide(text: &str) -> Option<String> {
    // A stand-in that the file has of its own could not be told from ours.
    let has_stand_in = text.chars().any(|character| hidden_by(character).is_some());
    if has_stand_in || !text.chars().any(is_forbidden) {
        return None;
    }
    Some(text.chars().map(|character| stand_in_for(character).unwrap_or(character)).collect())
}

/// Undoes [`hide`] in a part of its text.
pub(super) fn reveal(text: &str) -> String {
    text.chars().map(|character| hidden_by(character).unwrap_or(character)).collect()
}

/// NUL is left for the parser to refuse, since a file that has one is not text.
fn is_forbidden(character: char) -> bool {
    character.is_control() && !matches!(character, '\0' | '\t' | '\n' | '\r' | '\u{85}')
}

fn stand_in_for(character: char) -> Option<char> {
    if is_forbidden(character) { char::from_u32(u32::from(character) + OFFSET) } else { None }
}

fn hidden_by(stand_in: char) -> Option<char> {
    let code = u32::from(stand_in).checked_sub(OFFSET)?;
    char::from_u32(code).filter(|character| is_forbidden(*character))
}
