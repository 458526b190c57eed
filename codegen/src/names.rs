//! Rust names for types, fields and variants. A name depends on what it names and on what collides
//! with it, never on order or on a counter. These rules are public API: see `docs/models.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hasher;

use cfn_schema::with_plain_acronyms;
use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

/// The catch-all variant of a string enum.
pub(crate) const UNLISTED: &str = "Unlisted";

/// Rust's keywords, in any edition, that can be raw identifiers.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final \
    fn for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try \
    type typeof unsafe unsized use virtual where while yield";

/// How many wishes a claim has at most.
const MAX_WISHES: usize = 3;

/// One thing that wants a name.
pub(crate) struct Claim {
    /// The names that it would like, best first. The last must be one that no other claim is likely to want.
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
        // First comes a definition that is spelled like the name, then any other definition, then the
        // shorter path. Of two paths of one length, the one that starts at a definition comes first.
        let rank = if is_definition {
            usize::from(words[0] != name)
        } else {
            2 * words.len() + usize::from(!pointer.starts_with("/definitions/"))
        };
        Self { wishes: vec![name.clone(), name + suffix, unique], rank }
    }

    /// A struct's field, named by its key in JSON. A key in PascalCase comes before other spellings.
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

    /// An enum's variant, named by its text in JSON. A text that is the name itself comes first.
    pub fn for_variant(value: &str) -> Self {
        let name = starting_with_letter("V", pascal(value));
        let second = if value == name {
            format!("{name}Value")
        } else if value.contains(is_symbol) {
            starting_with_letter("V", pascal(&spelled(value)))
        } else {
            format!("{name}{}", manner(value))
        };
        let unique = format!("{name}{}", fingerprint(value).to_uppercase());
        Self { rank: usize::from(value != name), wishes: vec![name, second, unique] }
    }
}

/// Grants each claim a name that is its own and not `reserved`. The names are in the order of the claims.
///
/// All first wishes are settled before any second one, so a fallback never takes another's plain name.
pub(crate) fn allocate(claims: &[Claim], reserved: &[&str]) -> Vec<Ident> {
    let mut taken: BTreeSet<String> = reserved.iter().map(|name| (*name).into()).collect();
    let mut granted = vec![None; claims.len()];
    for round in 0..MAX_WISHES {
        // For each name, the indices of the claims that want it.
        let mut contests = BTreeMap::<&String, Vec<usize>>::new();
        for (index, claim) in claims.iter().enumerate() {
            if granted[index].is_none()
                && let Some(wish) = claim.wishes.get(round)
            {
                contests.entry(wish).or_default().push(index);
            }
        }
        for (wish, rivals) in contests {
            let was_free = taken.insert(wish.clone());
            if was_free && let Some(winner) = winner(claims, rivals) {
                granted[winner] = Some(wish.clone());
            }
        }
    }
    let mut names = Vec::new();
    for (claim, granted) in claims.iter().zip(granted) {
        let name = granted.unwrap_or_else(|| last_resort(claim, &mut taken));
        names.push(ident(&name));
    }
    names
}

/// The index of the one rival with the lowest rank; `None` if that is a tie.
fn winner(claims: &[Claim], mut rivals: Vec<usize>) -> Option<usize> {
    rivals.sort_unstable_by_key(|index| claims[*index].rank);
    match rivals[..] {
        [first, second, ..] if claims[first].rank == claims[second].rank => None,
        _ => rivals.first().copied(),
    }
}

/// The first wish, with as many zeros as make it free. Only a schema that is built to collide needs this.
fn last_resort(claim: &Claim, taken: &mut BTreeSet<String>) -> String {
    let mut name = claim.wishes[0].clone();
    loop {
        name.push('0');
        if taken.insert(name.clone()) {
            return name;
        }
    }
}

/// The identifier for a valid name, raw if that is a keyword.
pub(crate) fn ident(name: &str) -> Ident {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        Ident::new_raw(name, Span::call_site())
    } else {
        Ident::new(name, Span::call_site())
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

/// The name, behind `prefix` if it could not begin an identifier.
fn starting_with_letter(prefix: &str, name: String) -> String {
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("{prefix}{name}") }
}

/// The text in ASCII, with at least one letter or digit. A text without any has its symbols spelled out.
fn legible(text: &str) -> String {
    if text.is_empty() {
        "Empty".into()
    } else if text.contains(|c: char| c.is_ascii_alphanumeric()) {
        text.chars().map(|c| if c.is_ascii() { c.into() } else { symbol(c) }).collect()
    } else {
        text.chars().map(symbol).collect()
    }
}

/// Whether a character has a meaning of its own, and does not merely make or separate words.
fn is_symbol(c: char) -> bool {
    !c.is_ascii_alphanumeric() && !"-_ ".contains(c)
}

/// The text with its symbols as words: `C++` as `C Plus Plus`.
fn spelled(text: &str) -> String {
    text.chars().map(|c| if is_symbol(c) { symbol(c) } else { c.into() }).collect()
}

/// A character as a word between spaces: its name, or else its code point.
fn symbol(c: char) -> String {
    // Each entry is a character followed by its name.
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

/// A short hash for the end of a name. It is FNV, because the hasher of `std` may change with any release.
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
