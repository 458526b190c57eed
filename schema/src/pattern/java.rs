//! Translates `java.util.regex` patterns, the dialect that CloudFormation uses, for fancy-regex.
//!
//! The two read much of the same syntax differently, so a pattern is parsed and written anew, with every
//! class and literal spelled out. What cannot be translated is an error that gives the reason.

use std::ops::RangeInclusive;

/// How deep groups and classes may nest. It protects the call stack.
const MAX_NESTING: usize = 50;
/// Longer counted repeats run as loops. Unrolled, `\p{L}{1,256}` takes megabytes and milliseconds.
const MAX_UNROLLED: u64 = 32;

/// What ends a line in Java, as the members of a class.
const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
/// Java's `\s`, as the members of a class.
const SPACE: &str = r"\t-\r\x{20}";
/// A class that matches no character.
const NOTHING: &str = r"[^\s\S]";
/// The halves of UTF-16 pairs. A Java pattern can name them, but no Rust string holds one.
const SURROGATES: RangeInclusive<u32> = 0xD800..=0xDFFF;

type Result<T> = std::result::Result<T, String>;

/// The pattern in fancy-regex's dialect, or the reason why there is none.
pub(crate) fn translate(pattern: &str) -> Result<String> {
    let mut parser = Parser { rest: pattern, flags: Flags::default(), depth: 0, quoting: false };
    let translated = parser.alternatives()?;
    if parser.rest.is_empty() { Ok(translated) } else { Err("unmatched `)`".into()) }
}

/// The inline flags that change what is written. Only `i` is passed on to the engine.
#[derive(Clone, Copy, Default)]
struct Flags {
    /// `s`: a dot matches a line end too.
    dot_all: bool,
    /// `m`: `^` and `$` match at each line.
    multiline: bool,
    /// `U`: `\d`, `\s` and `\w` go beyond ASCII.
    unicode_classes: bool,
}

/// What an escape, or a member of a class, stands for.
enum Escape {
    /// A code point, which may be a surrogate.
    Char(u32),
    /// A class, already translated.
    Class(String),
    /// An assertion or a back reference; not allowed in a class.
    Other(String),
}

/// A recursive-descent parser. Its methods consume one construct each, and return its translation.
struct Parser<'p> {
    /// What has not been read yet.
    rest: &'p str,
    flags: Flags,
    depth: usize,
    /// Between `\Q` and `\E`.
    quoting: bool,
}

/// One character, written so that it means itself both inside and outside a class.
fn literal(code: u32) -> String {
    match char::from_u32(code) {
        Some(c) if c.is_ascii_alphanumeric() || "_/:=@,".contains(c) => c.into(),
        Some(c) if r"\.+*?()|[]{}^$-".contains(c) => format!("\\{c}"),
        Some(_) => format!(r"\x{{{code:X}}}"),
        // Half a surrogate pair, which no Rust string holds.
        None => NOTHING.into(),
    }
}

impl<'p> Parser<'p> {
    /// Consumes `prefix` if it comes next, and says whether it did.
    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    /// Consumes the first of `prefixes` that comes next, and returns it.
    fn eat_any(&mut self, prefixes: &[&'static str]) -> Option<&'static str> {
        prefixes.iter().copied().find(|prefix| self.eat(prefix))
    }

    fn next(&mut self) -> Result<char> {
        let next = self.rest.chars().next().ok_or("it ends too early")?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    /// Consumes all up to `end` and that too, and returns what came before it.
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

    /// Runs `parse` one level deeper.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let parsed = if self.depth > MAX_NESTING { Err("it nests too deeply".into()) } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    /// Reads to the end of the pattern, or to the `)` that closes the current group.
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
                // A quoted `*` after it is a literal, and no quantifier.
                let piece = if self.quoted() { atom } else { self.quantified(atom)? };
                out += &piece;
            }
        }
    }

    /// Reads one thing that a quantifier could follow.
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
            other => literal(other as u32),
        })
    }

    /// Reads a quantifier, if one comes next: the least number of repeats, and the most if there is a limit.
    fn quantifier(&mut self) -> Result<Option<(u64, Option<u64>)>> {
        let repeats = match self.eat_any(&["?", "*", "+", "{"]) {
            None => return Ok(None),
            Some("?") => (0, Some(1)),
            Some("*") => (0, None),
            Some("+") => (1, None),
            Some(_) => {
                let counts = self.until('}')?;
                let count =
                    |text: &str| text.parse::<u64>().map_err(|_| format!("`{{{counts}}}` is not a count"));
                match counts.split_once(',') {
                    None => (count(counts)?, Some(count(counts)?)),
                    Some((least, "")) => (count(least)?, None),
                    Some((least, most)) => (count(least)?, Some(count(most)?)),
                }
            }
        };
        Ok(Some(repeats))
    }

    /// The translated `atom`, with the quantifier that comes next, if any.
    fn quantified(&mut self, atom: String) -> Result<String> {
        let Some((least, most)) = self.quantifier()? else { return Ok(atom) };
        // Lazy or possessive.
        let manner = self.eat_any(&["?", "+"]).unwrap_or_default();
        // fancy-regex refuses to repeat what has no width.
        let zero_width = ["^", "(?=", "(?!", "(?<=", "(?<!", r"\b", r"\B", r"\z", "(?:)"];
        if zero_width.iter().any(|start| atom.starts_with(start)) {
            return Ok(if least == 0 { String::new() } else { atom });
        }
        // fancy-regex unrolls a repeat unless it needs backtracking. An empty atomic group makes it need
        // that, and changes nothing else.
        let atom = if most.unwrap_or(least) > MAX_UNROLLED { format!("(?:{atom}(?>))") } else { atom };
        Ok(match (least, most) {
            (0, Some(1)) => format!("{atom}?{manner}"),
            (0, None) => format!("{atom}*{manner}"),
            (1, None) => format!("{atom}+{manner}"),
            (_, None) => format!("{atom}{{{least},}}{manner}"),
            (_, Some(most)) => format!("{atom}{{{least},{most}}}{manner}"),
        })
    }

    /// Reads a group, after its `(`. Flags that are set inside it end with it.
    fn group(&mut self) -> Result<String> {
        let outer = self.flags;
        let opening = match self.eat_any(&["?:", "?=", "?!", "?>", "?<=", "?<!"]) {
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
        let mut on = true;
        let mut case = "";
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

    /// Reads a class, after its `[`.
    fn class(&mut self) -> Result<String> {
        let mut out = String::from(if self.eat("^") { "[^" } else { "[" });
        // A `]` in the first place is a member, and does not close the class.
        let mut is_first = true;
        while self.quoted() || is_first || !self.eat("]") {
            is_first = false;
            if !self.quoting && self.eat("&&") {
                // An intersection with an empty side is left out, since to the engine it would match nothing.
                let has_empty_side = self.rest.starts_with(']') || out.ends_with(['[', '^']);
                if !has_empty_side {
                    out += "&&";
                }
                continue;
            }
            match self.class_member()? {
                Escape::Char(low) if !self.quoted() && self.starts_range() => match self.class_member()? {
                    Escape::Char(high) if low <= high => out += &range(low, high),
                    _ => return Err("a range in a class is not in order".into()),
                },
                Escape::Char(code) => out += &literal(code),
                Escape::Class(class) => out += &class,
                Escape::Other(_) => return Err("a class holds an assertion".into()),
            }
        }
        Ok(out + "]")
    }

    /// Consumes the `-` of a range. Before a bracket, a `-` is a member by itself.
    fn starts_range(&mut self) -> bool {
        !self.rest.starts_with("-]") && !self.rest.starts_with("-[") && self.eat("-")
    }

    fn class_member(&mut self) -> Result<Escape> {
        match (self.quoted(), self.next()?) {
            (false, '[') => self.nested(Self::class).map(Escape::Class),
            (false, '\\') => self.escape(),
            (_, member) => Ok(Escape::Char(member as u32)),
        }
    }

    /// Reads a number that has as many digits as possible within `digits`.
    fn number(&mut self, radix: u32, digits: RangeInclusive<usize>) -> Result<u32> {
        let length = self.rest.chars().take(*digits.end()).take_while(|c| c.is_digit(radix)).count();
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        match u32::from_str_radix(text, radix) {
            Ok(number) if digits.contains(&length) => Ok(number),
            _ => Err("an escape lacks its digits".into()),
        }
    }

    /// Reads an escape, after its backslash.
    fn escape(&mut self) -> Result<Escape> {
        let letter = self.next()?;
        // `\D` is the opposite of `\d`, and so on.
        let negation = if letter.is_uppercase() { "^" } else { "" };
        let class = |members: &str| Escape::Class(format!("[{negation}{members}]"));
        Ok(match letter {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' if self.flags.unicode_classes => {
                Escape::Class(format!("\\{letter}"))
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
            'b' | 'B' | 'z' => Escape::Other(format!("\\{letter}")),
            'R' => Escape::Other(r"(?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}])".into()),
            '1'..='9' => Escape::Other(format!(r"(?:\{letter})")),
            'k' if self.eat("<") => Escape::Other(format!(r"\k<{}>", self.until('>')?)),
            'a' => Escape::Char(7),
            'e' => Escape::Char(27),
            'f' => Escape::Char(12),
            'n' => Escape::Char(10),
            'r' => Escape::Char(13),
            't' => Escape::Char(9),
            'c' => Escape::Char(self.next()? as u32 ^ 64),
            '0' => {
                // An octal escape goes no higher than 377.
                let most_digits = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                Escape::Char(self.number(8, 1..=most_digits)?)
            }
            'x' if self.eat("{") => {
                let digits = self.until('}')?;
                Escape::Char(u32::from_str_radix(digits, 16).map_err(|error| error.to_string())?)
            }
            'x' => Escape::Char(self.number(16, 2..=2)?),
            'u' => Escape::Char(self.code_point()?),
            _ if letter.is_ascii_alphabetic() => {
                return Err(format!("the escape `\\{letter}` is not supported"));
            }
            _ => Escape::Char(letter as u32),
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

/// A range in a class, without the surrogates at its ends.
fn range(low: u32, high: u32) -> String {
    let low = if SURROGATES.contains(&low) { SURROGATES.end() + 1 } else { low };
    let high = if SURROGATES.contains(&high) { SURROGATES.start() - 1 } else { high };
    if low <= high { format!("{}-{}", literal(low), literal(high)) } else { NOTHING.into() }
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
        "Cs" => NOTHING.into(),
        "javaLetter" => r"\p{L}".into(),
        "javaDigit" => r"\p{Nd}".into(),
        "javaLowerCase" => r"\p{Lowercase}".into(),
        "javaUpperCase" => r"\p{Uppercase}".into(),
        _ if name.starts_with("In") => return Err(format!("the Unicode block `{name}` is not supported")),
        _ => format!(r"\p{{{}}}", name.strip_prefix("Is").unwrap_or(name)),
    })
}
