//! Strings that probably fit a schema. The caller checks, and asks again.

use std::collections::HashMap;

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::Value;

use super::{Rules, Style};

const EDGES: [&str; 9] =
    ["", "", "007", "1e3", "true", "null", "-0.50", "naïve 日本語 🦀", "a \"b\" \\ /~\n"];
const MAX_LENGTH: usize = 100_000;

/// Parsed patterns, by their text. `None` for those that cannot be parsed.
#[derive(Default)]
pub(super) struct Patterns(HashMap<String, Option<Hir>>);

impl Patterns {
    pub fn generate(&mut self, rng: &mut Rng, rules: &Rules, style: Style) -> String {
        if style == Style::Edge && rng.bool() {
            return EDGES[rng.usize(..EDGES.len())].into();
        }
        let (least, most) = rules.size("Length");
        let length = rng.usize(6..=12).min(most).max(least).min(MAX_LENGTH);
        if let Some(pattern) =
            rng.choice(rules.all("javaPattern").filter_map(|pair| pair[1].as_str()).collect::<Vec<_>>())
        {
            let mut text = self.matching(rng, pattern, length, style);
            // An unanchored pattern may match much less than the least length.
            text.extend((text.chars().count()..least.min(MAX_LENGTH)).map(|_| rng.lowercase()));
            return text;
        }
        match rules.all("format").find_map(Value::as_str) {
            Some("date-time") => format!("20{}-01-15T10:30:00Z", rng.u8(30..60)),
            Some("email") => format!("user{}@example.com", rng.u16(..)),
            Some("uri") => format!("https://example.com/{}", rng.u16(..)),
            _ => (0..length).map(|_| rng.lowercase()).collect(),
        }
    }

    /// Text for a translated pattern, aiming at `length` characters.
    pub fn matching(&mut self, rng: &mut Rng, pattern: &str, length: usize, style: Style) -> String {
        let parsed = self
            .0
            .entry(pattern.into())
            .or_insert_with(|| regex_syntax::parse(&without_look_around(pattern)).ok());
        let mut writer = Writer {
            repeats: rng.usize(0..=length).max(rng.usize(0..=length)),
            rng,
            style,
            text: String::new(),
            length,
        };
        if let Some(parsed) = parsed {
            writer.write(parsed);
        }
        writer.text
    }
}

/// Drops what regex-syntax does not know. The rest matches more than the pattern, never less.
fn without_look_around(pattern: &str) -> String {
    let mut plain = pattern.replace("(?>", "(?:");
    // The translation escapes every literal parenthesis, in classes too.
    while let Some(start) = ["(?=", "(?!", "(?<=", "(?<!"].iter().find_map(|opening| plain.find(opening)) {
        let (mut depth, mut is_escaped) = (0, false);
        let length = plain[start..].find(|c| {
            depth += match c {
                '(' if !is_escaped => 1,
                ')' if !is_escaped => -1,
                _ => 0,
            };
            is_escaped = c == '\\' && !is_escaped;
            depth == 0
        });
        plain.replace_range(start..length.map_or(plain.len(), |length| start + length + 1), "");
    }
    // A final line break is allowed by `$`, but nobody means it.
    plain.replace(r"(?:\r\n|[\n\r\x{85}\x{2028}\x{2029}])?", "")
}

struct Writer<'r> {
    rng: &'r mut Rng,
    style: Style,
    text: String,
    length: usize,
    repeats: usize,
}

impl Writer<'_> {
    fn write(&mut self, hir: &Hir) {
        match hir.kind() {
            HirKind::Literal(literal) => self.text += &String::from_utf8_lossy(&literal.0),
            HirKind::Class(Class::Unicode(class)) => {
                let holds = |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
                let exotic = if self.style == Style::Edge { "é日🦀0" } else { "" };
                let tiers = [exotic, "abcdefghijklmnopqrstuvwxyz0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
                // Now and then a look-ahead wants a capital or a sign.
                let plain = tiers.iter().skip(if self.rng.u8(..8) == 0 { 3 } else { 0 });
                let tier = plain
                    .map(|tier| tier.chars().filter(holds).collect::<Vec<_>>())
                    .find(|tier| !tier.is_empty());
                let choices = tier.unwrap_or_else(|| ('!'..='~').filter(holds).collect());
                self.text.extend(self.rng.choice(choices).or(class.iter().next().map(|range| range.start())));
            }
            HirKind::Repetition(repetition) => {
                let (least, most) =
                    (repetition.min as usize, repetition.max.map_or(usize::MAX, |most| most as usize));
                let wanted = if most == 1 { self.rng.usize(0..=1) } else { self.repeats.min(most) };
                let goal = self.text.len() + self.length;
                for done in 0..wanted.max(least) {
                    if self.text.len() >= MAX_LENGTH
                        || done >= MAX_LENGTH
                        || (done >= least && self.text.len() >= goal)
                    {
                        break;
                    }
                    self.write(&repetition.sub);
                }
            }
            HirKind::Capture(group) => self.write(&group.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.write(part)),
            HirKind::Alternation(branches) => {
                if let Some(branch) = self.rng.choice(branches) {
                    self.write(branch);
                }
            }
            HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        }
    }
}
