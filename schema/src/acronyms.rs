//! Prepares a property's name for being split into words, for Rust's names and for a service's keys alike.
//!
//! Generated names depend on the result, so it must never change.

/// `SubnetIDs` as `SubnetIds` and `IPv6` as `Ipv6`, which would otherwise split before the last capital.
pub fn with_plain_acronyms(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for end in 2..bytes.len() {
        let next = bytes.get(end + 1);
        let is_plural = bytes[end] == b's' && next.is_none_or(|next| !next.is_ascii_lowercase());
        let is_version = bytes[end] == b'v' && next.is_some_and(u8::is_ascii_digit);
        if is_plural || is_version {
            let capitals = bytes[..end].iter().rev().take_while(|c| c.is_ascii_uppercase()).count();
            // The first capital stays, since it begins the word.
            let to_lower = capitals.saturating_sub(1);
            bytes[end - to_lower..end].make_ascii_lowercase();
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
