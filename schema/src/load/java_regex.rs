//! Translates `java.util.regex` patterns, the dialect that CloudFormation uses, for fancy-regex.

use std::fmt::Write;

const MAX_NESTING: usize = 50;
/// Longer counted repeats run as loops. Unrolled, `\p{L}{1,256}` takes megabytes and milliseconds.
const MAX_UNROLLED: u64 = 32;

const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const SPACE: &str = r"\t-\r\x{20}";
const SURROGATES: std::ops::RangeInclusive<u32> = 0xD800..=0xDFFF;

type Result<T> = std::result::Result<T, String>;

pub(crate) fn translate(pattern: &str) -> Result<String> {
    let mut parser = Parser { rest: pattern, flags: Flags::default(), depth: 0, quoting: false };
    let translated = parser.alternatives()?;
    if parser.rest.is_empty() { Ok(translated) } else { Err("unmatched `)`".into()) }
}

#[derive(Clone, Copy, Default)]
struct Flags {
    dot_all: bool,
    multiline: bool,
    unicode_classes: bool,
}

enum Escape {
    Char(u32),
    Class(String),
    /// An assertion or a back reference; not allowed in a class.
    Other(String),
}

struct Parser<'p> {
    rest: &'p str,
    flags: Flags,
    depth: usize,
    /// Between `\Q` and `\E`.
    quoting: bool,
}

fn literal(code: u32) -> String {
    match char::from_u32(code) {
        Some(c) if c.is_ascii_alphanumeric() || "_/:=@,".contains(c) => c.into(),
        Some(c) if r"\.+*?()|[]{}^$-".contains(c) => format!("\\{c}"),
        Some(_) => format!(r"\x{{{code:X}}}"),
        // Half a surrogate pair, which no Rust string holds.
        None => r"[^\s\S]".into(),
    }
}

impl<'p> Parser<'p> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<char> {
        let c = self.rest.chars().next().ok_or("it ends too early")?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    fn until(&mut self, end: char) -> Result<&'p str> {
        let (inside, rest) = self.rest.split_once(end).ok_or(format!("`{end}` is missing"))?;
        self.rest = rest;
        Ok(inside)
    }

    /// Steps over `\Q` and `\E`, and says whether the next character is quoted.
    fn quoted(&mut self) -> bool {
        while self.eat(if self.quoting { r"\E" } else { r"\Q" }) {
            self.quoting = !self.quoting;
        }
        self.quoting
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let parsed = if self.depth > MAX_NESTING { Err("it nests too deeply".into()) } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    fn alternatives(&mut self) -> Result<String> {
        let mut out = String::new();
        loop {
            let quoted = self.quoted();
            if self.rest.is_empty() || (!quoted && self.rest.starts_with(')')) {
                return Ok(out);
            }
            if !quoted && self.eat("|") {
                out.push('|');
            } else if !quoted && self.rest.starts_with('{') {
                // Java reads the second count of `a+{1,9}` as a repeat of nothing.
                self.quantified(String::new())?;
            } else {
                let atom = if quoted { literal(self.next()? as u32) } else { self.atom()? };
                out += &if self.quoted() { atom } else { self.quantified(atom)? };
            }
        }
    }

    fn atom(&mut self) -> Result<String> {
        Ok(match self.next()? {
            '(' => self.nested(Self::group)?,
            '[' => self.nested(Self::class)?,
            '.' if self.flags.dot_all => r"[\s\S]".into(),
            '.' => format!("[^{LINE_ENDS}]"),
            '^' if self.flags.multiline => format!("(?<![^{LINE_ENDS}])"),
            '^' => "^".into(),
            '$' if self.flags.multiline => format!("(?![^{LINE_ENDS}])"),
            '$' => end_of_last_line(),
            '*' | '+' | '?' => return Err("a quantifier has nothing to repeat".into()),
            '\\' => match self.escape()? {
                Escape::Char(code) => literal(code),
                Escape::Class(text) | Escape::Other(text) => text,
            },
            c => literal(c as u32),
        })
    }

    fn quantified(&mut self, atom: String) -> Result<String> {
        let (least, most) = if self.eat("{") {
            let counts = self.until('}')?;
            let count =
                |text: &str| text.parse::<u64>().map_err(|_| format!("`{{{counts}}}` is not a count"));
            match counts.split_once(',') {
                None => (count(counts)?, Some(count(counts)?)),
                Some((least, "")) => (count(least)?, None),
                Some((least, most)) => (count(least)?, Some(count(most)?)),
            }
        } else {
            let signs = [("?", (0, Some(1))), ("*", (0, None)), ("+", (1, None))];
            match signs.into_iter().find(|(sign, _)| self.eat(sign)) {
                Some((_, counts)) => counts,
                None => return Ok(atom),
            }
        };
        let manner = ["?", "+"].into_iter().find(|manner| self.eat(manner)).unwrap_or_default();
        // fancy-regex refuses to repeat what has no width.
        let zero_width = ["^", "(?=", "(?!", "(?<=", "(?<!", r"\b", r"\B", r"\z", "(?:)"];
        if zero_width.iter().any(|start| atom.starts_with(start)) {
            return Ok(if least == 0 { String::new() } else { atom });
        }
        // An atomic group makes fancy-regex count in its own machine; an empty one changes nothing else.
        let atom = if most.unwrap_or(least) > MAX_UNROLLED { format!("(?:{atom}(?>))") } else { atom };
        Ok(match (least, most) {
            (0, Some(1)) => format!("{atom}?{manner}"),
            (0, None) => format!("{atom}*{manner}"),
            (1, None) => format!("{atom}+{manner}"),
            (_, None) => format!("{atom}{{{least},}}{manner}"),
            (_, Some(most)) => format!("{atom}{{{least},{most}}}{manner}"),
        })
    }

    fn group(&mut self) -> Result<String> {
        let outer = self.flags;
        let opening = match ["?:", "?=", "?!", "?>", "?<=", "?<!"].into_iter().find(|kind| self.eat(kind)) {
            Some(kind) => kind.to_owned(),
            None if self.eat("?<") => format!("?P<{}>", self.until('>')?),
            None if self.eat("?") => match self.inline_flags()? {
                ("", ')') => return Ok(String::new()),
                (case, ')') => return Ok(format!("(?{case})")),
                (case, _) => format!("?{case}:"),
            },
            None => String::new(),
        };
        let inside = self.alternatives()?;
        self.flags = outer;
        if self.eat(")") { Ok(format!("({opening}{inside})")) } else { Err("`)` is missing".into()) }
    }

    /// Reads up to `)` or `:`. Returns the change to case sensitivity, and that last character.
    fn inline_flags(&mut self) -> Result<(&'static str, char)> {
        let (mut on, mut case) = (true, "");
        loop {
            match self.next()? {
                end @ (')' | ':') => return Ok((case, end)),
                '-' => on = false,
                'i' => case = if on { "i" } else { "-i" },
                's' => self.flags.dot_all = on,
                'm' => self.flags.multiline = on,
                'U' => self.flags.unicode_classes = on,
                'u' => {}
                other => return Err(format!("the flag `{other}` is not supported")),
            }
        }
    }

    fn class(&mut self) -> Result<String> {
        let mut out = String::from(if self.eat("^") { "[^" } else { "[" });
        let mut is_first = true;
        while self.quoted() || is_first || !self.eat("]") {
            is_first = false;
            if !self.quoting && self.eat("&&") {
                out += if self.rest.starts_with(']') || out.ends_with(['[', '^']) { "" } else { "&&" };
                continue;
            }
            match self.class_member()? {
                Escape::Char(low) if !self.quoted() && self.starts_range() => match self.class_member()? {
                    Escape::Char(high) if low <= high => range(&mut out, low, high),
                    _ => return Err("a range in a class is not in order".into()),
                },
                Escape::Char(code) => out += &literal(code),
                Escape::Class(class) => out += &class,
                Escape::Other(_) => return Err("a class holds an assertion".into()),
            }
        }
        Ok(out + "]")
    }

    fn starts_range(&mut self) -> bool {
        !self.rest.starts_with("-]") && !self.rest.starts_with("-[") && self.eat("-")
    }

    fn class_member(&mut self) -> Result<Escape> {
        match (self.quoted(), self.next()?) {
            (false, '[') => self.nested(Self::class).map(Escape::Class),
            (false, '\\') => self.escape(),
            (_, c) => Ok(Escape::Char(c as u32)),
        }
    }

    fn number(&mut self, radix: u32, digits: std::ops::RangeInclusive<usize>) -> Result<u32> {
        let length = self.rest.chars().take(*digits.end()).take_while(|c| c.is_digit(radix)).count();
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        u32::from_str_radix(text, radix)
            .ok()
            .filter(|_| digits.contains(&length))
            .ok_or("an escape lacks its digits".into())
    }

    fn escape(&mut self) -> Result<Escape> {
        let c = self.next()?;
        let class =
            |members: &str| Escape::Class(format!("[{}{members}]", if c.is_uppercase() { "^" } else { "" }));
        Ok(match c {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' if self.flags.unicode_classes => {
                Escape::Class(format!("\\{c}"))
            }
            'd' | 'D' => class("0-9"),
            's' | 'S' => class(SPACE),
            'w' | 'W' => class("0-9A-Z_a-z"),
            'h' | 'H' => class(r"\t\x{180E}\p{Zs}"),
            'v' | 'V' => class(r"\n-\r\x{85}\x{2028}\x{2029}"),
            'p' | 'P' if self.eat("{") => class(&property(self.until('}')?)?),
            'p' | 'P' => class(&property(&self.next()?.to_string())?),
            'A' | 'G' => Escape::Other("^".into()),
            'Z' => Escape::Other(end_of_last_line()),
            'b' | 'B' | 'z' => Escape::Other(format!("\\{c}")),
            'R' => Escape::Other(r"(?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}])".into()),
            '1'..='9' => Escape::Other(format!(r"(?:\{c})")),
            'k' if self.eat("<") => Escape::Other(format!(r"\k<{}>", self.until('>')?)),
            'a' => Escape::Char(7),
            'e' => Escape::Char(27),
            'f' => Escape::Char(12),
            'n' => Escape::Char(10),
            'r' => Escape::Char(13),
            't' => Escape::Char(9),
            'c' => Escape::Char(self.next()? as u32 ^ 64),
            '0' => Escape::Char(
                self.number(8, 1..=if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 })?,
            ),
            'x' if self.eat("{") => {
                Escape::Char(u32::from_str_radix(self.until('}')?, 16).map_err(|e| e.to_string())?)
            }
            'x' => Escape::Char(self.number(16, 2..=2)?),
            'u' => Escape::Char(self.code_point()?),
            _ if c.is_ascii_alphabetic() => return Err(format!("the escape `\\{c}` is not supported")),
            _ => Escape::Char(c as u32),
        })
    }

    /// The digits after `\u`, joined with the next escape if the two are a surrogate pair.
    fn code_point(&mut self) -> Result<u32> {
        let first = self.number(16, 4..=4)?;
        let after_first = self.rest;
        if (0xD800..0xDC00).contains(&first) && self.eat(r"\u") {
            let second = self.number(16, 4..=4)?;
            if (0xDC00..0xE000).contains(&second) {
                return Ok(0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00));
            }
        }
        self.rest = after_first;
        Ok(first)
    }
}

/// Java's `$` also matches before a final line break. Consuming it spares the engine a look-ahead.
fn end_of_last_line() -> String {
    format!(r"(?:(?:\r\n|[{LINE_ENDS}])?\z)")
}

fn range(out: &mut String, low: u32, high: u32) {
    let low = if SURROGATES.contains(&low) { SURROGATES.end() + 1 } else { low };
    let high = if SURROGATES.contains(&high) { SURROGATES.start() - 1 } else { high };
    let _ =
        if low <= high { write!(out, "{}-{}", literal(low), literal(high)) } else { write!(out, r"[^\s\S]") };
}

/// The members of the class `\p{name}`.
fn property(name: &str) -> Result<String> {
    const POSIX: [&str; 13] = [
        "ASCII", "Alnum", "Alpha", "Blank", "Cntrl", "Digit", "Graph", "Lower", "Print", "Punct", "Space",
        "Upper", "XDigit",
    ];
    Ok(match name {
        _ if POSIX.contains(&name) => format!("[:{}:]", name.to_lowercase()),
        "all" => r"\s\S".into(),
        "LD" | "javaLetterOrDigit" => r"\p{L}\p{Nd}".into(),
        "L1" => r"\x{0}-\x{FF}".into(),
        "Cs" => r"[^\s\S]".into(),
        "javaLetter" => r"\p{L}".into(),
        "javaDigit" => r"\p{Nd}".into(),
        "javaLowerCase" => r"\p{Lowercase}".into(),
        "javaUpperCase" => r"\p{Uppercase}".into(),
        _ if name.starts_with("In") => return Err(format!("the Unicode block `{name}` is not supported")),
        _ => format!(r"\p{{{}}}", name.strip_prefix("Is").unwrap_or(name)),
    })
}
