//! Rust names for types, fields and variants. A name depends on what it names and on what collides
//! with it, never on order or on a counter. These rules are public API: see `docs/models.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hasher;

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

/// The catch-all variant of a string enum.
pub(crate) const UNLISTED: &str = "Unlisted";

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final \
    fn for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try \
    type typeof unsafe unsized use virtual where while yield";

/// One thing that wants a name.
pub(crate) struct Claim {
    /// The names that it would like, best first. The last must be its own.
    wishes: Vec<String>,
    /// Of those that want the same name, the one with the lowest rank gets it. A tie leaves it unused.
    rank: usize,
}

impl Claim {
    /// A type, named by the definition and property names that lead to it.
    pub fn for_type(words: &[String], pointer: &str) -> Self {
        let name = starting_with_letter("Type", words.iter().map(|word| pascal(word)).collect());
        let is_definition = pointer.starts_with("/definitions/") && words.len() == 1;
        let suffix = if is_definition { "Definition" } else { "Property" };
        let unique = format!("{name}{}", fingerprint(&format!("{pointer} {words:?}")).to_uppercase());
        let rank = if is_definition {
            usize::from(words[0] != name)
        } else {
            2 * words.len() + usize::from(!pointer.starts_with("/definitions/"))
        };
        Self { wishes: vec![name.clone(), name + suffix, unique], rank }
    }

    pub fn for_field(key: &str) -> Self {
        let mut name = starting_with_letter("n", with_plain_acronyms(&legible(key)).to_snake_case());
        // These cannot be raw identifiers.
        if ["crate", "self", "super"].contains(&name.as_str()) {
            name.push('_');
        }
        let stem = name.trim_end_matches('_');
        let wishes = vec![
            name.clone(),
            format!("{stem}_{}", manner(key).to_snake_case()),
            format!("{stem}_{}", fingerprint(key)),
        ];
        Self { wishes, rank: usize::from(pascal(key) != key) }
    }

    /// The map of undeclared properties, which gives way to a declared one of its name.
    pub fn for_others() -> Self {
        let wishes = ["additional_properties", "undeclared_properties"];
        Self { wishes: wishes.map(String::from).into(), rank: usize::MAX }
    }

    pub fn for_variant(value: &str) -> Self {
        let name = starting_with_letter("V", pascal(value));
        let has_symbols = value.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_ ".contains(c));
        let second = if has_symbols {
            starting_with_letter("V", pascal(&spelled(value)))
        } else {
            format!("{name}{}", manner(value))
        };
        let second = if value == name { format!("{name}Value") } else { second };
        let unique = format!("{name}{}", fingerprint(value).to_uppercase());
        Self { rank: usize::from(value != name), wishes: vec![name, second, unique] }
    }
}

/// Grants each claim a name that is its own and not `reserved`.
pub(crate) fn allocate(claims: &[Claim], reserved: &[&str]) -> Vec<Ident> {
    let mut taken: BTreeSet<String> = reserved.iter().map(|name| (*name).into()).collect();
    let mut granted = vec![None; claims.len()];
    for round in 0..3 {
        let mut contests = BTreeMap::<&String, Vec<(usize, usize)>>::new();
        for (index, claim) in claims.iter().enumerate().filter(|(index, _)| granted[*index].is_none()) {
            if let Some(wish) = claim.wishes.get(round) {
                contests.entry(wish).or_default().push((claim.rank, index));
            }
        }
        for (wish, mut rivals) in contests {
            rivals.sort_unstable();
            if taken.insert(wish.clone()) && rivals.get(1).is_none_or(|second| second.0 > rivals[0].0) {
                granted[rivals[0].1] = Some(wish.clone());
            }
        }
    }
    let finish = |(claim, granted): (&Claim, Option<String>)| {
        // Only a schema that is built to collide gets this far without a name.
        let mut longer = (1..).map(|zeros| format!("{}{}", claim.wishes[0], "0".repeat(zeros)));
        ident(&granted.or_else(|| longer.find(|name| taken.insert(name.clone()))).unwrap_or_default())
    };
    claims.iter().zip(granted).map(finish).collect()
}

pub(crate) fn ident(name: &str) -> Ident {
    match KEYWORDS.split(' ').any(|keyword| keyword == name) {
        true => Ident::new_raw(name, Span::call_site()),
        false => Ident::new(name, Span::call_site()),
    }
}

/// `ssl-v1.2` as `SslV1_2`: two numbers stay apart.
fn pascal(text: &str) -> String {
    let mut name = String::new();
    for word in with_plain_acronyms(&legible(text)).split(|c: char| !c.is_ascii_alphanumeric()) {
        let is_digit = |c: char| c.is_ascii_digit();
        if name.ends_with(is_digit) && word.starts_with(is_digit) {
            name.push('_');
        }
        name += &word.to_upper_camel_case();
    }
    name
}

fn starting_with_letter(prefix: &str, name: String) -> String {
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("{prefix}{name}") }
}

/// ASCII text with at least one letter or digit.
fn legible(text: &str) -> String {
    if text.is_empty() {
        "Empty".into()
    } else if text.contains(|c: char| c.is_ascii_alphanumeric()) {
        text.chars().map(|c| if c.is_ascii() { c.into() } else { symbol(c) }).collect()
    } else {
        text.chars().map(symbol).collect()
    }
}

/// `SubnetIDs` as `SubnetIds` and `IPv6` as `Ipv6`, which would otherwise split before the last capital.
fn with_plain_acronyms(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for end in 2..bytes.len() {
        let next = bytes.get(end + 1);
        let is_plural = bytes[end] == b's' && next.is_none_or(|next| !next.is_ascii_lowercase());
        if is_plural || (bytes[end] == b'v' && next.is_some_and(u8::is_ascii_digit)) {
            let capitals = bytes[..end].iter().rev().take_while(|c| c.is_ascii_uppercase()).count();
            bytes[end + 1 - capitals.max(1)..end].make_ascii_lowercase();
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn spelled(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_ascii_alphanumeric() || "-_ ".contains(c) { c.into() } else { symbol(c) })
        .collect()
}

fn symbol(c: char) -> String {
    const NAMES: &str = "!Not \"Quote #Hash $Dollar %Percent &And 'Apostrophe (Open )Close *Star +Plus ,Comma -Minus \
        .Dot /Slash :Colon ;Semicolon <Less =Equal >Greater ?Question @At \\Backslash ^Caret _Underscore |Pipe ~Tilde";
    match NAMES.split(' ').find_map(|entry| entry.strip_prefix(c)) {
        Some(name) => format!(" {name} "),
        None if c == ' ' => " Space ".into(),
        None => format!(" U{:04x} ", c as u32),
    }
}

/// How a name is written, to tell it from another spelling of the same words.
fn manner(text: &str) -> &'static str {
    match text {
        _ if text.contains('-') => "Kebab",
        _ if text.contains(' ') => "Spaced",
        _ if !text.contains(|c: char| c.is_ascii_lowercase()) => "Upper",
        _ if text.contains('_') => "Snake",
        _ if !text.contains(|c: char| c.is_ascii_uppercase()) => "Lower",
        _ if text.starts_with(|c: char| c.is_ascii_lowercase()) => "Camel",
        _ => "Pascal",
    }
}

fn fingerprint(text: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    let hash = hasher.finish();
    format!("x{:06x}", (hash ^ (hash >> 32)) & 0xFF_FFFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(claim: fn(&str) -> Claim, reserved: &[&str], texts: &[&str]) -> Vec<String> {
        let claims: Vec<_> = texts.iter().map(|text| claim(text)).collect();
        allocate(&claims, reserved).iter().map(Ident::to_string).collect()
    }

    #[test]
    fn fields_follow_rust_conventions() {
        let keys = [
            "WebACLId",
            "SubnetIDs",
            "IPv6Address",
            "vCpu",
            "Type",
            "Self",
            "3D",
            "a-b",
            "é",
            "S3Key",
            "Gen",
        ];
        let expected = [
            "web_acl_id",
            "subnet_ids",
            "ipv6_address",
            "v_cpu",
            "r#type",
            "self_",
            "n3d",
            "a_b",
            "u00e9",
            "s3_key",
            "r#gen",
        ];
        assert_eq!(names(Claim::for_field, &[], &keys), expected);
    }

    #[test]
    fn colliding_fields_are_told_apart_by_their_spelling() {
        assert_eq!(names(Claim::for_field, &[], &["URL", "Url", "url"]), ["url_upper", "url", "url_lower"]);
    }

    #[test]
    fn variants_are_legible_whatever_the_value() {
        let values =
            ["GLACIER", "Glacier", "*", "", ">=", "1.0", "10", "SELF", "C", "C++", "Unlisted", "t2.micro"];
        let expected = [
            "GlacierUpper",
            "Glacier",
            "Star",
            "Empty",
            "GreaterEqual",
            "V1_0",
            "V10",
            "SelfUpper",
            "C",
            "CPlusPlus",
            "UnlistedValue",
            "T2Micro",
        ];
        assert_eq!(names(Claim::for_variant, &["Self", UNLISTED], &values), expected);
    }

    #[test]
    fn order_changes_no_name() {
        let mut values = ["a b", "a  b", "a-b", "aB", "A_B", "a.b", "a/b"];
        let forward = names(Claim::for_variant, &[], &values);
        assert_eq!(BTreeSet::from_iter(&forward).len(), values.len());
        values.reverse();
        assert!(names(Claim::for_variant, &[], &values).iter().rev().eq(&forward));
    }
}
