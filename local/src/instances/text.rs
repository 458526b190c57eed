//! Strings that probably fit a schema's lengths, pattern and format.
//!
//! Only one pattern is followed, and its look-arounds are ignored. So the caller validates the text, and
//! asks again if it does not fit.

use std::collections::HashMap;

use cfn_schema::Pattern;
use fastrand::Rng;
use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Repetition};
use serde_json::Value;

use super::formats;
use super::rules::Rules;
use super::style::Style;

/// The empty string stands twice, to be chosen more often.
const EDGES: [&str; 9] =
    ["", "", "007", "1e3", "true", "null", "-0.50", "naïve 日本語 🦀", "a \"b\" \\ /~\n"];
const MAX_LENGTH: usize = 100_000;

/// Parsed patterns, by their text. `None` for those that cannot be parsed.
#[derive(Default)]
pub(super) struct Patterns(HashMap<String, Option<Hir>>);

impl Patterns {
    /// Text for the rules of one value.
    pub fn generate(&mut self, rng: &mut Rng, rules: &Rules, style: Style) -> String {
        if style == Style::Edge && rng.bool() {
            return EDGES[rng.usize(..EDGES.len())].into();
        }

        let bounds = rules.size("Length");
        let length = bounds.nearest_to(rng.usize(6..=12)).min(MAX_LENGTH);

        // `javaPattern` is a pair of the pattern as written and its translation.
        let mut as_written = rules.all("javaPattern").filter_map(|pair| pair[0].as_str());
        let formatted =
            rules.all("format").find_map(Value::as_str).and_then(|name| formats::generate(rng, name));
        if let Some(text) = formatted
            && (bounds.least..=bounds.most).contains(&text.len())
            && as_written.all(|java| Pattern::new(java).ok().is_none_or(|pattern| pattern.is_found_in(&text)))
        {
            return text;
        }

        let translations: Vec<_> = rules.all("javaPattern").filter_map(|pair| pair[1].as_str()).collect();
        let Some(pattern) = rng.choice(translations) else {
            return (0..length).map(|_| rng.lowercase()).collect();
        };
        let mut text = self.matching(rng, pattern, length, style);
        // An unanchored pattern may match much less than the least length, so the rest is filled up.
        for _ in text.chars().count()..bounds.least.min(MAX_LENGTH) {
            text.push(rng.lowercase());
        }
        text
    }

    /// Text for a translated pattern, aiming at `length` characters.
    pub fn matching(&mut self, rng: &mut Rng, pattern: &str, length: usize, style: Style) -> String {
        let parsed = self
            .0
            .entry(pattern.into())
            .or_insert_with(|| regex_syntax::parse(&without_look_around(pattern)).ok());

        // The greater of two draws leans towards the length that is aimed at.
        let repeats = rng.usize(0..=length).max(rng.usize(0..=length));
        let mut writer = Writer { rng, style, text: String::new(), length, repeats };
        if let Some(parsed) = parsed {
            writer.write(parsed);
        }
        writer.text
    }
}

/// Drops what regex-syntax does not know. The rest matches more than the pattern, never less.
fn without_look_around(pattern: &str) -> String {
    let mut plain = pattern.replace("(?>", "(?:");
    while let Some(start) = ["(?=", "(?!", "(?<=", "(?<!"].iter().find_map(|opening| plain.find(opening)) {
        let end = start + group_length(&plain[start..]);
        plain.replace_range(start..end, "");
    }
    // Java's `$` allows a final line break, and its translation says so. No author means that, so none is made.
    plain.replace(r"(?:\r\n|[\n\r\x{85}\x{2028}\x{2029}])?", "")
}

/// The length of the group with which `pattern` starts, or of all of it if the group is never closed.
///
/// Classes need no attention, since the translation escapes every literal parenthesis, in classes too.
fn group_length(pattern: &str) -> usize {
    let mut depth = 0;
    let mut is_escaped = false;
    for (index, character) in pattern.char_indices() {
        match character {
            '(' if !is_escaped => depth += 1,
            ')' if !is_escaped => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return index + 1;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    pattern.len()
}

/// Walks a parsed pattern, and writes one text that it matches.
struct Writer<'r> {
    rng: &'r mut Rng,
    style: Style,
    text: String,
    /// A repetition that has had its least number of turns stops once it has added this many bytes.
    length: usize,
    /// How many turns a repetition gets, within its own bounds.
    repeats: usize,
}

impl Writer<'_> {
    fn write(&mut self, hir: &Hir) {
        match hir.kind() {
            HirKind::Literal(literal) => self.text += &String::from_utf8_lossy(&literal.0),
            HirKind::Class(Class::Unicode(class)) => {
                if let Some(character) = self.character_of(class) {
                    self.text.push(character);
                }
            }
            HirKind::Repetition(repetition) => self.repeat(repetition),
            HirKind::Capture(group) => self.write(&group.sub),
            HirKind::Concat(parts) => {
                for part in parts {
                    self.write(part);
                }
            }
            HirKind::Alternation(branches) => {
                if let Some(branch) = self.rng.choice(branches) {
                    self.write(branch);
                }
            }
            HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        }
    }

    /// A member of the class, and if possible one that a person would type.
    fn character_of(&mut self, class: &ClassUnicode) -> Option<char> {
        let exotic = if self.style == Style::Edge { "é日🦀0" } else { "" };
        let alphabets = [exotic, "abcdefghijklmnopqrstuvwxyz0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

        // An ignored look-ahead may demand a capital or a sign, so one character in eight is any printable one.
        let prefers_alphabets = self.rng.u8(..8) != 0;
        if prefers_alphabets {
            for alphabet in alphabets {
                let members = members_among(class, alphabet.chars());
                if !members.is_empty() {
                    return self.rng.choice(members);
                }
            }
        }

        let first_member = class.iter().next().map(|range| range.start());
        self.rng.choice(members_among(class, '!'..='~')).or(first_member)
    }

    fn repeat(&mut self, repetition: &Repetition) {
        let least = repetition.min as usize;
        let wanted = match repetition.max {
            Some(1) => self.rng.usize(0..=1),
            Some(most) => self.repeats.min(most as usize),
            None => self.repeats,
        };

        let goal = self.text.len() + self.length;
        for done in 0..wanted.max(least) {
            let is_at_limit = self.text.len() >= MAX_LENGTH || done >= MAX_LENGTH;
            let is_long_enough = done >= least && self.text.len() >= goal;
            if is_at_limit || is_long_enough {
                break;
            }
            self.write(&repetition.sub);
        }
    }
}

fn members_among(class: &ClassUnicode, candidates: impl Iterator<Item = char>) -> Vec<char> {
    let is_member =
        |candidate: &char| class.iter().any(|range| (range.start()..=range.end()).contains(candidate));
    candidates.filter(is_member).collect()
}
