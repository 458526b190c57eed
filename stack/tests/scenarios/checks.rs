//! A template that is wrong or too large is refused with its problems, before any handler is called.

use cfn_stack::{Deployment, Error};
use serde_json::Value;

use crate::world::{World, assert_mentions, resources};

const FAULTY: &str = "\
Parameters:
  Missing: {Type: String}
  Count: {Type: Number, MaxValue: 3}
  Key: {Type: String, NoEcho: true, AllowedPattern: '[0-9]+'}
Resources:
  bad-id: {Type: Test::Shop::Node}
  A: {Type: Test::Shop::Node, DependsOn: B}
  B: {Type: Test::Shop::Node, Properties: {Note: !Ref A}}
  C: {Type: Test::Shop::Node, Properties: {Note: !Sub '${Nobody}'}}
  D: {Type: Test::Shop::Node, Properties: {Note: !GetAtt C.Colour}}
  E: {Type: Other::Shop::Thing}
  F: {Type: Test::Shop::Node}
  F: {Type: Test::Shop::Node}
";

#[tokio::test]
async fn all_problems_are_reported_at_once_with_their_line() {
    let world = World::new();
    let deployment =
        world.shop(FAULTY).parameter("Count", "4").parameter("Key", "1a-hunter2").parameter("Extra", "1");
    let Err(Error::Invalid(problems)) = world.engine.deploy(&deployment).await else { panic!() };
    let expected = [
        (1, "Parameters: [Extra] do not exist in the template"),
        (2, "Parameters: [Missing] must have values"),
        (3, "not greater than 3"),
        (4, "must match pattern [0-9]+"),
        (6, "Resource name bad-id is non alphanumeric"),
        (7, "Circular dependency between resources: [A, B]"),
        (9, "Unresolved resource dependencies [Nobody]"),
        (10, "Colour"),
        (11, "Unrecognized resource types: [Other::Shop::Thing]"),
        (13, "duplicate key"),
    ];
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    for (problem, (line, message)) in problems.iter().zip(expected) {
        assert_mentions(problem, &[&format!("shop.yml:{line}: "), message]);
        assert!(!problem.message.contains("hunter2"));
    }
    assert!(world.calls().is_empty() && world.store.list().unwrap().is_empty());
}

#[tokio::test]
async fn limits_are_enforced() {
    let world = World::new();
    let nodes = |count| {
        let lines: String = (0..count).map(|n| format!("  R{n}: {{Type: Test::Shop::Node}}\n")).collect();
        format!("Resources:\n{lines}")
    };
    assert_eq!(world.engine.plan(&world.shop(&nodes(500))).await.unwrap().changes.len(), 500);
    assert_mentions(
        world.deploy(&nodes(501)).await.unwrap_err(),
        &["501, is greater than maximum allowed, 500"],
    );
    assert_mentions(world.deploy(&(nodes(1) + &"#\n".repeat(600_000))).await.unwrap_err(), &["1 MB"]);

    // Each level of Fn::Sub doubles the text.
    let doubling = (0..24).fold("x".to_owned(), |inner, _| format!("!Sub ['${{v}}${{v}}', {{v: {inner}}}]"));
    assert_mentions(
        world.deploy(&resources(&[&format!("A Node {{Note: {doubling}}}")])).await.unwrap_err(),
        &["limit of 1 MB"],
    );
    assert_mentions(
        world.deploy(&resources(&["A Stack {TemplateURL: ./shop.yml}"])).await.unwrap_err(),
        &["includes itself"],
    );

    // Each level of nesting doubles the stacks.
    let pair = |next: usize| {
        resources(&[
            &format!("A Stack {{TemplateURL: {next}.yml}}"),
            &format!("B Stack {{TemplateURL: {next}.yml}}"),
        ])
    };
    for level in 0..40 {
        world.write(&format!("{level}.yml"), &pair(level + 1));
    }
    world.write("40.yml", &nodes(1));
    assert_mentions(world.deploy(&pair(0)).await.unwrap_err(), &["limit of 2500 resources"]);
    assert!(world.calls().is_empty());
}

#[tokio::test]
async fn nested_templates_mocks_and_names_are_checked_too() {
    let world = World::new();
    world.write(
        "inner.yml",
        &("Parameters: {Needed: {Type: String}}\n".to_owned() + &resources(&["A Node {}"])),
    );
    let template = resources(&[
        "Inner Stack {TemplateURL: inner.yml}",
        "M Other {}",
        "B Node {Note: !GetAtt Inner.Outputs.None, Zone: !GetAtt M.Arn}",
    ]);
    let deployment =
        Deployment::new("../shop", world.write("shop.yml", &template)).mock("M", "m").mock("Typo", "t");
    let refusal = world.engine.deploy(&deployment).await.unwrap_err();
    assert_mentions(
        refusal,
        &["stackName", "inner.yml:1: /Parameters/Needed", "Outputs.None", "--mock M.Arn=VALUE", "mock Typo"],
    );
    assert!(!world.folder.path().join(".cfn").exists());
}

/// Adds the pointer of `value`, which is `at`, and of everything inside it.
fn collect_pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(entries) => {
            for (key, inner) in entries {
                collect_pointers(inner, format!("{at}/{key}"), all);
            }
        }
        Value::Array(items) => {
            for (index, inner) in items.iter().enumerate() {
                collect_pointers(inner, format!("{at}/{index}"), all);
            }
        }
        _ => {}
    }
    all.push(at);
}

#[tokio::test]
async fn any_value_in_any_place_gives_an_answer_and_no_panic() {
    let world = World::new();
    let text = include_str!("../fixtures/everything.yml");
    let document = cfn_local::Document::from_reader(text.as_bytes(), "").unwrap();
    let good = document.value();
    let mut places = Vec::new();
    collect_pointers(good, String::new(), &mut places);
    for place in places {
        for junk in ["null", "[]", "{}", "7", r#""é${""#, r#"[[], {"Ref": "AWS::NoValue"}]"#] {
            let mut template = good.clone();
            *template.pointer_mut(&place).unwrap() = serde_json::from_str(junk).unwrap();
            let deployment = world.shop(&template.to_string()).mock("Bucket", "b").mock("Bucket.Arn", "a");
            let outcome = world.engine.plan(&deployment).await;
            assert!(matches!(outcome, Ok(_) | Err(Error::Invalid(_))), "{junk} at {place}");
        }
    }
}

#[tokio::test]
async fn a_long_key_over_many_values_is_refused_by_a_stated_limit() {
    let world = World::new();
    let key = "k".repeat(100_000);
    let many_values = serde_json::json!(vec![0; 50_000]);
    let many_references = serde_json::json!({ "Fn::Sub": "${A}".repeat(50_000) });
    for content in [many_values, many_references] {
        let template = serde_json::json!({ "Resources": {
            "A": { "Type": "Test::Shop::Node" },
            "B": { "Type": "Test::Shop::Node", "Properties": { "Tags": { &key: content } } },
        } });
        assert_mentions(world.deploy(&template.to_string()).await.unwrap_err(), &["limit of 20 MB"]);
    }
}

#[tokio::test]
async fn nested_stacks_do_not_multiply_a_templates_aliases() {
    let world = World::new();
    let aliases = format!("Metadata: [&a {{a: {{a: 0}}}}, {}]\n", "*a,".repeat(2_000));
    world.write("inner.yml", &(aliases + &resources(&["A Node {}"])));
    let stacks: Vec<_> =
        (0..400).map(|number| format!("S{number} Stack {{TemplateURL: inner.yml}}")).collect();
    let template = resources(&stacks.iter().map(String::as_str).collect::<Vec<_>>());
    assert_mentions(world.deploy(&template).await.unwrap_err(), &["32 MB of templates"]);
}

#[tokio::test]
async fn parameters_share_one_budget_for_their_patterns() {
    let world = World::new();
    let declare = |name: &str, default: &str| {
        format!(
            "  {name}: {{Type: CommaDelimitedList, AllowedPattern: '([a-z]+/?){{3,100}}', Default: '{default}'}}\n"
        )
    };
    let hopeless: Vec<_> = (0..90).map(|number| format!("{}?{number}", "a".repeat(40))).collect();
    let costly = declare("Costly", "aaaaaaaaaa?");
    let cheap = declare("Simple", "?");
    let refusal = async |parameters: String| {
        let template = format!("Parameters:\n{parameters}{}", resources(&["R Node {}"]));
        world.deploy(&template).await.unwrap_err().to_string()
    };
    assert_mentions(refusal(costly.clone()).await, &["'Costly' must match pattern"]);

    // These use up the budget. The costly pattern then goes unchecked, while the cheap one is still judged.
    let spenders = ["A", "B", "C"].map(|name| declare(name, &hopeless.join(",").replace('?', name))).concat();
    let refusal = refusal(spenders + &costly + &cheap).await;
    assert_mentions(&refusal, &["'Simple' must match pattern"]);
    assert_eq!(refusal.matches("must match pattern").count(), 1, "{refusal}");
}

#[tokio::test]
async fn a_refusal_lists_a_limited_number_of_problems() {
    let world = World::new();
    let template = resources(&[&format!("A Node {{Steps: [{}]}}", "~,".repeat(20_000))]);
    let Err(Error::Invalid(problems)) = world.deploy(&template).await else { panic!("null is not allowed") };
    assert_eq!(problems.len(), 201);
    assert_eq!(problems[200].message, "further problems are not listed");
}
