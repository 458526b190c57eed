//! The masker, and what a schema says is secret.

use cfn_schema::{ProblemKind, Provider, Secrets};
use serde_json::{Value, json};

/// `text` as it is shown by a masker that knows these secrets.
fn masked(secrets: &[&str], text: &str) -> String {
    let mut known = Secrets::default();
    for secret in secrets {
        known.add(secret);
    }
    known.mask(text.into())
}

#[test]
fn a_short_secret_is_masked_only_as_a_word_and_a_long_one_anywhere() {
    let cases = [
        ("prod", "product, reproduced; prod_db (prod)", "product, reproduced; ****_db (****)"),
        ("1000", "123410005678 1000", "123410005678 ****"),
        ("p@ss!", "xp@ss! p@ss!x", "xp@ss! ****x"),
        ("hunter2", "\u{1b}[1;31mhunter2 u%3Ahunter2 a\\nhunter2", "\u{1b}[1;31m**** u%3A**** a\\n****"),
        ("秘密の言葉", "これは秘密の言葉です", "これは****です"),
        ("password", "mypassword1", "my****1"),
    ];
    for (secret, text, expected) in cases {
        assert_eq!(masked(&[secret], text), expected);
    }
    assert_eq!(masked(&["user", "pass", "long-secret"], "userpass long-secretpass"), "**** ****");
}

#[test]
fn a_secret_is_recognised_however_it_is_quoted() {
    let secret = "pä\"ss\\w/\u{1F600}\n\u{7f}rd";
    let as_json = json!(secret).to_string();
    let spellings = [
        format!("{secret:?}"),
        format!("{as_json:?}"),
        json!(format!("{as_json:?}")).to_string(),
        r#""p\u00e4\"ss\\w\/\ud83d\uDE00\n\u007frd""#.into(),
        r#""p\xe4"ss\\w/\U0001f600\n\x7frd""#.into(),
        r#""p\xc3\xa4"ss\\w/\xf0\x9f\x98\x80\n\x7frd""#.into(),
        r#""p%C3%A4%22ss%5Cw%2F%F0%9F%98%80%0A%7Frd""#.into(),
    ];
    for spelling in ["a+b%2F%22c", "a%2520b%252F%2522c", "a%20b%2F%5C%22c", r"a%20b\/%22c"] {
        assert_eq!(masked(&["a b/\"c"], spelling), "****", "{spelling}");
    }
    for spelling in spellings {
        let rest = masked(&[secret], &spelling).replace(['"', '\\'], "");
        assert_eq!(rest, "****", "{spelling}");
    }
}

#[test]
fn a_secret_is_recognised_when_it_is_recast_cut_off_or_printed_line_by_line() {
    assert_eq!(masked(&["0012345", "1.5e4"], "Some(12345) 15000.0 15000"), "Some(****) **** ****");
    assert_eq!(masked(&["0042"], "Some(42) 420"), "Some(****) 420");
    let long = "é".repeat(20) + &"k".repeat(400);
    assert_eq!(masked(&[&long], &format!("of `{}`[...]", &long[..256])), "of `****`[...]");
    assert_eq!(masked(&[&long], &format!("of `text {}`[...]", &long[..20])), "of `text ****`[...]");
    let key = "the first line of a long key\nthe second line of that key\n";
    assert_eq!(
        masked(&[key], "1| the first line of a long key\r\n2| the second line of that key"),
        "1| ****\r\n2| ****"
    );
}

#[test]
fn a_secret_in_a_presigned_url_spoils_neither() {
    assert_eq!(masked(&["Signature"], "https://h/?X-Amz-Signature=f00 x"), "https://h/?**** x");
    assert_eq!(
        masked(&["https://h/private?sig=1"], "https://h/private?sig=1 https://h/private?****"),
        "**** ****"
    );
}

/// With a quadratic search, either half would take hours.
#[test]
fn many_secrets_and_repetitive_ones_are_no_trouble() {
    let many: Vec<_> = (0..20_000).map(|number| format!("pw-{number:08}")).collect();
    let secrets: Vec<_> = many.iter().map(String::as_str).collect();
    assert_eq!(masked(&secrets, &many.join(" ")), vec!["****"; many.len()].join(" "));
    assert_eq!(masked(&[&"a".repeat(300_000)], &"a".repeat(1_000_000)), "****");
}

#[test]
fn the_search_finds_what_a_naive_one_does() {
    let mut random = fastrand::Rng::with_seed(10);
    let mut text_of =
        |length: usize| -> String { (0..length).map(|_| random.choice(['a', 'b']).unwrap()).collect() };
    for round in 0..300 {
        let secrets: Vec<_> = (0..6).map(|index| text_of(8 + (round + index) % 4)).collect();
        let text = text_of(200);
        let mut expected = vec![false; text.len()];
        for start in 0..text.len() {
            for secret in secrets.iter().filter(|secret| text[start..].starts_with(*secret)) {
                expected[start..start + secret.len()].fill(true);
            }
        }
        let mut known = Secrets::default();
        for secret in &secrets {
            known.add(secret);
        }
        let mut found = vec![false; text.len()];
        for stretch in known.find(&text) {
            found[stretch].fill(true);
        }
        assert_eq!(found, expected, "{secrets:?} in {text}");
    }
}

/// A schema with a type configuration, and with these write-only pointers.
fn provider(write_only: &[&str]) -> Provider {
    let text = json!({ "type": "string" });
    let step = json!({ "properties": { "Secret": text }, "required": ["Secret"] });
    let document = json!({
        "typeName": "Test::Secrets::Thing",
        "definitions": { "Stage": { "type": "string", "enum": ["production"] } },
        "properties": {
            "Id": text,
            "Url": text,
            "Password": { "type": "string", "default": "changeme" },
            "Env": { "type": "object" },
            "Steps": { "items": step },
            "Set": { "items": step, "insertionOrder": false },
        },
        "typeConfiguration": { "properties": {
            "Stages": { "items": { "$ref": "#/definitions/Stage" } },
            "Timeout": { "type": "integer", "default": 1000 },
            "Api": { "properties": { "Version": { "const": "2024-01" }, "Key": text, "Region": text, "Side": text } },
            "Endpoint": { "$comment": "cfn:public", "properties": { "Host": text } },
        } },
        "primaryIdentifier": ["/properties/Id"],
        "writeOnlyProperties": write_only,
    });
    Provider::from_value(document, "thing.json").unwrap()
}

#[test]
fn what_the_schema_lists_the_author_declares_or_the_request_says_is_no_secret() {
    let provider = provider(&["/properties/Password"]);
    // The tables of a handler are a serialised copy.
    let schema = serde_json::from_value(json!(provider.schema())).unwrap();
    let mut secrets = Secrets::default();
    secrets.leave_open("us-east-1");
    secrets.add_write_only(&schema, &json!({ "Password": "changeme" }));
    let api = json!({ "Version": "2024-01", "Key": "the-api-key", "Region": "us-east-1", "Side": "east" });
    let configuration = json!({
        "Stages": ["production", "unlisted"],
        "Timeout": "1000",
        "Api": api,
        "Endpoint": { "Host": "example.com" },
        "Unknown": "undeclared",
    });
    secrets.add_configuration(&schema, &configuration);
    let public = "changeme production 1000 2024-01 us-east-1 example.com";
    assert_eq!(secrets.mask(public.into()), public);
    assert_eq!(secrets.mask("unlisted the-api-key east undeclared".into()), "**** **** **** ****");

    // A value that is listed for one property is still secret in another.
    secrets.add_configuration(&schema, &json!({ "Api": { "Key": "production" } }));
    secrets.add_declared("us-east-1");
    assert_eq!(secrets.mask("production us-east-1".into()), "**** ****");
}

#[test]
fn a_public_part_says_nothing_of_its_neighbours() {
    let text = json!({ "type": "string" });
    let public = json!({ "type": "string", "$comment": "cfn:public" });
    let with_value = |value: &Value| json!({ "properties": { "Value": value } });
    let cases = [
        (json!({ "patternProperties": { "^X": public, "^V": text } }), false),
        (json!({ "oneOf": [public, with_value(&text)] }), false),
        (json!({ "oneOf": [with_value(&public), with_value(&text)] }), false),
        (json!({ "properties": { "Value": text }, "additionalProperties": public }), false),
        (json!({ "oneOf": [with_value(&public), with_value(&public)] }), true),
        (json!({ "patternProperties": { "^X": public, "^V": public } }), true),
        (with_value(&json!({ "allOf": [text, public] })), true),
        (json!({ "properties": { "Value": text }, "default": { "Value": "in question" } }), true),
    ];
    for (subschema, is_shown) in cases {
        let mut document = provider(&[]).document().clone();
        document["typeConfiguration"]["properties"]["It"] = subschema.clone();
        let provider = Provider::from_value(document, "thing.json").unwrap();
        let mut secrets = Secrets::default();
        secrets.add_configuration(provider.schema(), &json!({ "It": { "Value": "in question" } }));
        assert_eq!(secrets.find("in question").is_empty(), is_shown, "{subschema}");
    }
}

#[test]
fn a_model_is_shown_without_what_repeats_a_secret() {
    let provider = provider(&["/properties/Password"]);
    let mut secrets = Secrets::default();
    secrets.add_all(&json!(["Password", "token-one", "token-two"]));
    let model = json!({
        "Id": "token-one",
        "Password": "x",
        "Url": "u:token-one@h",
        "Env": { "token-one": 1, "token-two": 2 },
    });
    let shown = json!({
        "Id": "token-one",
        "Password": "****",
        "Url": "u:****@h",
        "Env": { "****": 1, "**** (2)": 2 },
    });
    assert_eq!(secrets.mask_model(provider.schema(), &model), shown);
}

#[test]
fn a_write_only_pointer_may_have_an_index() {
    let items = json!([{ "Secret": "first" }, { "Secret": "second" }]);
    let cases: [(_, _, &[&str], Value); 3] = [
        ("Steps", "/properties/Steps/0/Secret", &["first"], json!([{}, { "Secret": "second" }])),
        ("Set", "/properties/Set/0/Secret", &["first", "second"], json!([{}, {}])),
        ("Steps", "/properties/Steps/1", &["first", "second"], json!([])),
    ];
    for (key, pointer, secrets, stripped) in cases {
        let provider = provider(&[pointer]);
        let mut model = json!({ key: items });
        assert_eq!(provider.schema().secret_scalars(&model), secrets, "{pointer}");
        provider.schema().strip_write_only(&mut model);
        assert_eq!(model[key], stripped, "{pointer}");
        assert!(provider.problems().iter().any(|problem| problem.kind == ProblemKind::DeadPointer));
    }
}
