//! Java's regular expressions. Each expectation is what `java.util.regex` finds.

use cfn_schema::{ProblemKind, Provider, Validator};
use serde_json::{Value, json};

/// A schema whose one property `Id` has this subschema.
fn provider(property: Value) -> Provider {
    let document = json!({
        "typeName": "Test::Java::Pattern",
        "properties": { "Id": property },
        "primaryIdentifier": ["/properties/Id"],
    });
    Provider::from_value(document, "pattern.json").unwrap()
}

fn accepts(provider: &Provider, text: &str) -> bool {
    let validator = Validator::new(provider.constraints()).unwrap();
    validator.check(provider.schema(), &mut json!({ "Id": text })).is_empty()
}

#[test]
fn translated_patterns_match_what_java_matches() {
    let long = "é".repeat(2048);
    // Each pattern, with a text that it matches and one that it does not.
    let cases = [
        (r"b", "abc", "ac"),
        (r"^\w+\d\s$", "a_1\t", "é1 "),
        (r"^a$", "a\r\n", "a\n\n"),
        (r"\Aa\Z", "a\n", "ab"),
        (r"^a\z", "a", "a\n"),
        (r"^.$", "🦀", "\r"),
        (r"(?s)^.$", "\r", "ab"),
        (r"(?m)^b$", "a\nb\nc", "ab"),
        (r"(?i)^ab(?-i:c)", "ABc", "ABC"),
        (r"^(?!aws:).+(?<!-)$", "my:key", "aws:key"),
        (r"^[\w-.~]+$", "a-.~", "a/"),
        (r"^[a-z&&[^aeiou]]+$", "xyz", "xa"),
        (r"^[^]a]$", "b", "]"),
        (r"^[+--~~]+$", ",~", "."),
        (r"^[\u0020-\uD7FF\uD800\uDC00-\uDBFF\uDFFF]*$", "a🦀", "\u{E000}"),
        (r"^[^\uD800-\uDFFF]$", "🦀", "ab"),
        (r"^\p{Graph}\p{Alnum}\P{Lower}$", "!aA", "éaA"),
        (r"^[\p{L}\p{IsGreek}\pN]+$", "éλ٣", "-"),
        (r"^[a-z]+{1,3}$", "abcdef", "1"),
        (r"^a*+a|^b++$", "bb", "aa"),
        (r"^\_\-\/\<\>\Q.*\E+$", "_-/<>.**", "_-/<>ab"),
        (r"^\x41\0102\cA\x{1F980}$", "AB\u{1}🦀", "AB"),
        (r"^(?<twice>a|b)\k<twice>(c)\2$", "aacc", "abcc"),
        (r"^[\p{L}\p{Z}]{1,2048}$", &long, &format!("{long}é")),
        (r"^(ab|c){40}$", &"ab".repeat(40), &"c".repeat(39)),
        (r"^*a$*|^()+b(?:)?$", "b", "c"),
    ];
    for (pattern, matching, other) in cases {
        let provider = provider(json!({ "type": "string", "pattern": pattern }));
        assert_eq!(provider.problems(), [], "{pattern}");
        assert!(accepts(&provider, matching) && !accepts(&provider, other), "{pattern}");
    }
}

#[test]
fn a_pattern_that_cannot_be_compiled_is_reported_and_rejects_nothing() {
    for pattern in ["(", r"\p{InGreek}", "[z-a]", &"(".repeat(100_000)] {
        let skipped = json!({ "pattern": pattern });
        let provider =
            provider(json!({ "type": "string", "oneOf": [skipped, { "pattern": "^a" }], "not": skipped }));
        assert!(
            provider.problems().iter().all(|problem| problem.kind == ProblemKind::SkippedPattern)
                && provider.problems().len() == 2
        );
        assert!(accepts(&provider, "a"));
    }
}
