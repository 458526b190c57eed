//! What validation says of invalid input, and that saying it stays cheap.
//!
//! The large inputs here would not finish, or not fit in memory, if the cost were exponential or quadratic.

use cfn_schema::{OnViolation, Provider, Validator, Validators, Violation, ViolationKind};
use fastrand::Rng;
use serde_json::{Value, json};

/// A schema whose property `It` is the definition `It`.
fn provider(definitions: Value) -> Provider {
    let document = json!({
        "typeName": "Test::Validation::Thing",
        "definitions": definitions,
        "properties": { "Id": { "type": "string" }, "It": to("It") },
        "primaryIdentifier": ["/properties/Id"],
    });
    Provider::from_value(document, "thing.json").unwrap()
}

/// A subschema that refers to this definition.
fn to(definition: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{definition}") })
}

/// The violations of a model whose property `It` has this value.
fn check(provider: &Provider, it: Value) -> Vec<Violation> {
    Validator::new(provider.constraints()).unwrap().check(provider.schema(), &mut json!({ "It": it }))
}

fn report(provider: &Provider, it: Value) -> String {
    Violation::list(&check(provider, it))
}

fn text_bytes(violations: &[Violation]) -> usize {
    violations.iter().map(|violation| violation.to_string().len()).sum()
}

/// `leaf`, wrapped `depth` times.
fn nested(depth: usize, leaf: Value, wrap: impl Fn(Value) -> Value) -> Value {
    (0..depth).fold(leaf, |inner, _| wrap(inner))
}

/// Matching it by backtracking takes twice as long for each further letter before a mismatch.
const INTRICATE: &str = "^([a-z]+/?){3,100}$";

/// A text, distinct for each number, on which no budget can decide [`INTRICATE`].
fn hopeless(number: usize) -> String {
    format!("{}?{number}", "a".repeat(40))
}

#[test]
fn a_fault_deep_in_a_recursive_union_is_reported_at_its_place() {
    let branch = |tag: &str| {
        let properties = json!({ "Op": { "enum": [tag] }, "Args": { "items": to("It") } });
        json!({ "properties": properties, "required": ["Op", "Args"] })
    };
    let leaf = json!({ "properties": { "Op": { "const": "is" }, "Name": { "maxLength": 2 } } });
    let provider =
        provider(json!({ "It": { "oneOf": [branch("all"), branch("any"), branch("not"), leaf] } }));
    let filter = |name: &str| {
        nested(60, json!({ "Op": "is", "Name": name }), |inner| json!({ "Op": "any", "Args": [inner] }))
    };

    assert_eq!(report(&provider, filter("ok")), "");
    let expected = format!("/It{}/Name: value is longer than 2 characters", "/Args/0".repeat(60));
    assert_eq!(report(&provider, filter("long")), expected);
}

#[test]
fn a_recursive_union_without_tags_gives_a_short_message_with_the_deepest_reason() {
    let branch = |least: u8| json!({ "properties": { "Next": to("It") }, "minProperties": least });
    let leaf = json!({ "required": ["End"] });
    let provider = provider(json!({ "It": { "anyOf": [branch(1), branch(1), branch(1), leaf] } }));

    let violations = check(&provider, nested(100, json!({}), |inner| json!({ "Next": inner })));
    assert_eq!(violations.len(), 1);
    assert!(text_bytes(&violations) < 10_000);
    assert!(violations[0].message.contains(&format!("/It{}/End: ", "/Next".repeat(100))));
}

#[test]
fn a_fault_that_many_ways_lead_to_is_reported_once() {
    let part = json!({ "properties": { "Next": to("It"), "Size": { "maximum": 1 } } });
    let provider = provider(json!({ "It": { "allOf": [part, part, part] } }));

    let sent = nested(100, json!({ "Size": 2 }), |inner| json!({ "Next": inner }));
    let expected = format!("/It{}/Size: value is greater than the maximum of 1", "/Next".repeat(100));
    assert_eq!(report(&provider, sent), expected);
}

#[test]
fn subschemas_nest_to_a_stated_limit() {
    let part = json!({ "properties": { "Next": to("It"), "Size": { "maximum": 1 } } });
    let provider = provider(json!({ "It": nested(8, part, |inner| json!({ "allOf": [inner] })) }));

    let sent = nested(60, json!({ "Size": 2 }), |inner| json!({ "Next": inner }));
    assert!(report(&provider, sent).ends_with("is nested too deeply to be checked"));

    // Depth alone refuses nothing.
    let part = json!({ "properties": { "Next": to("It"), "Size": { "maximum": 1 } } });
    let provider = self::provider(json!({ "It": nested(48, part, |inner| json!({ "anyOf": [inner] })) }));
    assert_eq!(report(&provider, nested(126, json!({ "Size": 1 }), |inner| json!({ "Next": inner }))), "");
}

#[test]
fn many_faults_under_a_long_key_give_a_report_of_limited_size() {
    let items = json!({ "type": "integer", "maximum": 1 });
    let provider = provider(json!({ "It": { "additionalProperties": { "items": items } } }));

    // The first breaks a constraint, and the second cannot be recast.
    for item in [json!(2), json!("two")] {
        let violations = check(&provider, json!({ "k".repeat(100_000): vec![item; 100_000] }));
        assert!(text_bytes(&violations) < 400_000);
        assert_eq!(violations.last().unwrap().message, "further faults are not listed");
    }
}

#[test]
fn recasting_goes_on_past_the_limit_and_keeps_each_kind_of_fault() {
    let item = json!({ "properties": { "Size": { "type": "integer" } }, "additionalProperties": false });
    let provider = provider(json!({ "It": { "items": item } }));
    let mut items = vec![json!({ "Other": 1 }); 3000];
    items.push(json!({ "Size": "big" }));
    let mut model = json!({ "It": items });

    let violations = provider.schema().recast(provider.schema().model, &mut model, OnViolation::Drop);
    assert_eq!(model, json!({ "It": vec![json!({}); 3001] }));
    assert_eq!(violations.len(), 1002);
    assert_eq!(violations.last().unwrap().kind, ViolationKind::Invalid);
    assert!(Violation::list(&violations).ends_with("and at least 982 more"));
}

#[test]
fn the_values_of_a_request_share_one_budget_for_patterns() {
    let provider = provider(json!({ "It": { "items": { "pattern": INTRICATE } } }));
    let validator = Validator::new(provider.constraints()).unwrap();
    let refused = |items: Vec<String>| {
        let violations = validator.check(provider.schema(), &mut json!({ "It": items }));
        violations.into_iter().map(|violation| violation.pointer).collect::<Vec<_>>()
    };
    let costly = "aaaaaaaaaa?".to_owned();

    let mut items: Vec<_> = (0..500).map(hopeless).collect();
    items.extend([costly.clone(), "?".into()]);
    assert_eq!(refused(items), ["/It/501"], "only a cheap search is still decided");
    assert_eq!(refused(vec![costly]), ["/It/0"], "the next request has a budget of its own");
}

#[test]
fn a_long_value_under_a_counted_repeat_is_still_decided() {
    for pattern in ["^[A-Za-z0-9+/=*]{1,16384}$", r"^(?!\s)[A-Z]{1,100000}$"] {
        let provider = provider(json!({ "It": { "type": "string", "pattern": pattern } }));
        let long = "A".repeat(12_000);
        assert_eq!(check(&provider, json!(long)).len(), 0, "{pattern}");
        assert_eq!(check(&provider, json!(long + "!")).len(), 1, "{pattern}");
    }
}

#[test]
fn what_cannot_be_decided_refuses_nothing() {
    let doubts = [
        (json!({ "pattern": INTRICATE }), json!(hopeless(0))),
        (json!({ "pattern": r"\p{InGreek}" }), json!("a")),
        (json!({ "patternProperties": { r"\p{InGreek}": { "maxLength": 0 } } }), json!({ "a": "b" })),
        (json!({ "patternProperties": { "^a": { "maxLength": 0 } } }), json!({ "a": "b", "z": "b" })),
    ];
    let contexts = [
        json!({ "oneOf": [to("Doubt"), { "minLength": 1, "minProperties": 1 }] }),
        json!({ "not": to("Doubt") }),
        json!({ "if": to("Doubt"), "then": false }),
        json!({ "not": { "not": to("Doubt") } }),
    ];
    for (doubt, value) in doubts {
        let provider = provider(json!({ "It": { "allOf": contexts }, "Doubt": to("Far"), "Far": doubt }));
        assert_eq!(report(&provider, value), "", "{doubt}");
    }
}

#[test]
fn a_skipped_pattern_leaves_the_rest_of_its_union_in_force() {
    let it = json!({
        "anyOf": [{ "maxLength": 3 }],
        "oneOf": [to("Skipped"), { "pattern": "^a" }, { "pattern": "z$" }],
    });
    let provider = provider(json!({ "It": it, "Skipped": { "pattern": "(" } }));

    assert_eq!(report(&provider, json!("ab")), "");
    assert_eq!(report(&provider, json!("abcd")), "/It: value is longer than 3 characters");
    assert_eq!(report(&provider, json!("az")), "/It: fits more than one of the schema's alternatives");

    let validators = Validators::new(provider.constraints()).unwrap();
    assert!(validators.accepts("/definitions/It", &json!("ab")));
    assert!(!validators.accepts("/definitions/It", &json!("az")));
}

/// No string here looks like a number, and no pattern is in doubt, so every verdict is certain.
fn random_value(rng: &mut Rng, depth: usize) -> Value {
    let choices = if depth == 0 { 3 } else { 6 };
    match rng.u8(..choices) {
        0 => rng.u8(..4).into(),
        1 => ["a", "b", "ab"][rng.usize(..3)].into(),
        2 => rng.bool().into(),
        3 => (0..rng.u8(..4)).map(|_| random_value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4))
            .map(|_| (["a", "b", "c"][rng.usize(..3)], random_value(rng, depth - 1)))
            .collect(),
    }
}

/// Constraints that nest up to `depth` levels, and may refer back to the definition `It`.
fn random_schema(rng: &mut Rng, depth: usize) -> Value {
    let assertions = [
        json!({ "type": ["integer", "object"] }),
        json!({ "type": "string" }),
        json!({ "enum": ["a", 1] }),
        json!({ "minimum": 2, "maxLength": 1, "uniqueItems": true }),
        json!({ "javaPattern": ["^a", "^a"] }),
        json!({ "required": ["a"], "maxItems": 2 }),
        json!({ "dependencies": { "a": ["b"] } }),
        json!({ "properties": { "c": to("It") } }),
        json!(rng.bool()),
    ];
    // Each of the eleven forms below has two chances, so that most schemas nest.
    let choices = if depth == 0 { assertions.len() } else { assertions.len() + 22 };
    let choice = rng.usize(..choices);
    if let Some(assertion) = assertions.get(choice) {
        return assertion.clone();
    }
    let mut inner = || random_schema(rng, depth - 1);
    match choice % 11 {
        0 => json!({ "allOf": [inner(), inner()] }),
        1 => json!({ "anyOf": [inner(), inner()] }),
        2 => json!({ "oneOf": [inner(), inner(), inner()] }),
        3 => json!({ "not": inner() }),
        4 => json!({ "if": inner(), "then": inner(), "else": inner() }),
        5 => json!({ "items": inner() }),
        6 => json!({ "items": [inner()], "additionalItems": inner() }),
        7 => json!({ "contains": inner() }),
        8 => json!({ "propertyNames": { "allOf": [inner()] } }),
        9 => json!({ "dependencies": { "b": inner() } }),
        _ => json!({ "properties": { "a": inner() }, "additionalProperties": inner() }),
    }
}

#[test]
fn violations_are_found_exactly_where_jsonschema_refuses() {
    let untyped = provider(json!({ "It": {} }));
    let mut rng = Rng::with_seed(7);
    let mut refusals = 0;
    for _ in 0..300 {
        // `Id` is always missing, so that valid values are examined too.
        let schema = json!({
            "definitions": { "It": random_schema(&mut rng, 3) },
            "properties": { "It": to("It") },
            "required": ["Id"],
        });
        let judge = Validators::new(&schema).unwrap();
        let validator = Validator::new(&schema).unwrap();
        for _ in 0..10 {
            let mut model = json!({ "It": random_value(&mut rng, 3) });
            let is_refused = validator.check(untyped.schema(), &mut model).len() > 1;
            assert_eq!(is_refused, !judge.accepts("/definitions/It", &model["It"]), "{model} under {schema}");
            refusals += usize::from(is_refused);
        }
    }
    assert!((600..2400).contains(&refusals), "{refusals} of 3000 is no fair test");
}

/// Values at the edges of each assertion: numbers that a double would round, and equals that are spelt apart.
fn edge_values() -> Vec<Value> {
    let text = r#"[
        null, true, false, "", "a", "é😀", "abc", [], {}, [1], [1, 1.0], [1, true], [[1], [1.0]], [0, -0.0],
        {"a": 1}, {"a": 1.0}, {"a": 1, "b": [2]}, {"b": [2.0], "a": 1},
        [1, 2, 3, 4, 5, 6, 7, 8, 9], [1, 2, 3, 4, 5, 6, 7, 8, 1.0], [0, 2, 3, 4, 5, 6, 7, 8, -0.0],
        [{"a": 1, "b": 2}, {"a": 2, "b": 1}, 3, 4, 5, 6, 7, 8.5, 9],
        [{"a": 1, "b": [2]}, 2, 3, 4, 5, 6, 7, 8, {"b": [2.0], "a": 1}],
        0, -0.0, 1, 1.0, -1, 2, 3, 7, 10, 100, 1e3, 0.1, 0.3, -0.3, 0.01, 19.99, 0.35, 2.5, 7.5, 1e-7, 3e-7, 1e20,
        9007199254740992, 9007199254740993, 9007199254740992.0, -9223372036854775808, 18446744073709551615
    ]"#;
    serde_json::from_str(text).unwrap()
}

#[test]
fn each_assertion_gives_the_verdict_and_the_words_of_jsonschema() {
    let mut assertions = vec![json!({ "uniqueItems": true }), json!({ "uniqueItems": false })];
    for name in ["null", "boolean", "integer", "number", "string", "array", "object"] {
        assertions.extend([json!({ "type": name }), json!({ "type": [name] })]);
    }
    assertions.push(json!({ "type": ["object", "integer", "null"] }));
    for keyword in ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"] {
        assertions.extend([json!(0), json!(1), json!(2.0)].map(|count| json!({ keyword: count })));
    }
    for value in edge_values() {
        assertions.push(json!({ "const": value }));
        if value.is_number() {
            let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
            assertions.extend(bounds.map(|keyword| json!({ keyword: value })));
        }
        if value.as_f64() > Some(0.0) {
            assertions.push(json!({ "multipleOf": value }));
        }
    }

    let untyped = provider(json!({ "It": {} }));
    for assertion in assertions {
        let judge = jsonschema::draft7::new(&assertion).unwrap();
        let validator = Validator::new(&json!({ "properties": { "It": assertion } })).unwrap();
        for value in edge_values() {
            let expected = judge.validate(&value).err().map(|error| error.masked().to_string());
            let mut violations = validator.check(untyped.schema(), &mut json!({ "It": value }));
            assert_eq!(
                violations.pop().map(|violation| violation.message),
                expected,
                "{value} under {assertion}"
            );
        }
    }
}

#[test]
fn constraints_that_are_no_schema_are_refused() {
    let faulty = [
        (json!({ "items": to("Absent") }), "#/definitions/Absent leads nowhere"),
        (json!({ "type": "text" }), "`type`"),
        (json!({ "not": { "multipleOf": 0 } }), "`multipleOf`"),
        (json!({ "required": [1] }), "`required`"),
        (json!({ "anyOf": {} }), "`anyOf`"),
        (json!({ "properties": { "It": 1 } }), "neither an object nor a boolean"),
    ];
    for (constraints, cause) in faulty {
        let error = Validator::new(&constraints).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
