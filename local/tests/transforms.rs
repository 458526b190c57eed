//! `propertyTransform`, in each of the forms that published schemas use.

use cfn_local::{Comparison, Handler, ResourceType};
use cfn_schema::Provider;
use serde_json::{Value, json};

/// A type with one transform.
fn resource(path: &str, expression: &str) -> ResourceType {
    let text = json!({ "type": "string" });
    let rule = json!({ "properties": { "Kind": text, "Port": { "type": "integer" } } });
    let document = json!({
        "typeName": "Test::Transformed::Thing",
        "properties": {
            "Name": text,
            "Prefix": text,
            "Seconds": { "type": "integer" },
            "Zones": { "type": "array", "insertionOrder": false, "items": text },
            "Main": rule,
            "Rules": { "type": "array", "insertionOrder": false, "items": rule },
        },
        "primaryIdentifier": ["/properties/Name"],
        "writeOnlyProperties": ["/properties/Prefix"],
        "propertyTransform": { format!("/properties{path}"): expression },
    });
    ResourceType::new(
        Provider::from_value(document, "thing.json").unwrap(),
        Handler::function(std::future::ready),
    )
}

/// Asserts that with this transform, `asked` is met by the first model and not by the second.
#[track_caller]
fn assert_tells_apart(path: &str, expression: &str, asked: Value, [same, drifted]: [Value; 2]) {
    let resource = resource(path, expression);
    let comparison = Comparison::new(&resource);
    assert_eq!(comparison.unmet(&asked, &same), []);

    let unmet = comparison.unmet(&asked, &drifted);
    assert_ne!(unmet, []);
    assert_eq!(comparison.likely_cause(&asked, &unmet), None);
}

fn named(name: &str) -> Value {
    json!({ "Name": name })
}

#[test]
fn any_alternative_may_match_and_a_text_may_be_a_pattern_for_the_whole_value() {
    let either_case = "$lowercase(Name) $OR $uppercase(Name)";
    assert_tells_apart("/Name", either_case, named("Ab"), ["AB", "aB"].map(named));
    assert_tells_apart("/Name", r#"Name & ".*""#, named("8"), ["8.0.35", "18.0"].map(named));
    assert_tells_apart("/Name", "$lowercase(Name)", named("A(B"), ["a(b", "ab"].map(named));
}

#[test]
fn an_expression_sees_typed_and_write_only_values() {
    let seconds = |seconds: u32| json!({ "Seconds": seconds });
    assert_tells_apart("/Seconds", "Seconds * 1000", json!({ "Seconds": "2" }), [2000, 3000].map(seconds));

    let asked = json!({ "Name": "b", "Prefix": "a-" });
    assert_tells_apart("/Name", "Prefix & Name", asked, ["a-b", "c-b"].map(named));
}

#[test]
fn a_nested_property_is_named_from_its_parent_or_from_the_root() {
    let main = |kind: &str| json!({ "Main": { "Kind": kind } });
    // Evaluated where its name means nothing, either would give a pattern that matches everything.
    for expression in [r#"$join([".*", Kind])"#, r#"$join([".*", Main.Kind])"#] {
        assert_tells_apart("/Main/Kind", expression, main("tcp"), ["x-tcp", "udp"].map(main));
    }
}

#[test]
fn each_item_of_an_unordered_array_is_paired_by_its_own_transformed_value() {
    let rules = |any: i32, tcp: i32| json!({ "Rules": [{ "Kind": "tcp", "Port": tcp }, { "Kind": "any", "Port": any }] });
    let asked = json!({ "Rules": [{ "Kind": "any", "Port": 0 }, { "Kind": "tcp", "Port": 0 }] });
    for path in ["/Rules/*/Port", "/Rules/Port"] {
        assert_tells_apart(path, r#"Kind = "any" ? -1 : Port"#, asked.clone(), [rules(-1, 0), rules(0, -1)]);
    }
}

#[test]
fn null_stands_for_absent_and_a_list_keeps_the_schemas_order() {
    let zones = |zones: &[&str]| json!({ "Zones": zones });
    assert_tells_apart("/Zones", "Zones = [] ? null : Zones", zones(&[]), [json!({}), zones(&["a"])]);
    let lowered = "[Zones.$lowercase($)]";
    assert_tells_apart("/Zones", lowered, zones(&["A", "B"]), [zones(&["b", "a"]), zones(&["a"])]);
}

#[test]
fn an_expression_that_cannot_be_evaluated_is_the_likely_cause() {
    let endless = "($f := function($n) { 1 + $f($n + 1) }; $f(0))";
    let deep = "(".repeat(20_000);
    for expression in [".Name | ascii_downcase", "$lowercse(Name)", "Name * 2", endless, &deep] {
        let resource = resource("/Name", expression);
        let comparison = Comparison::new(&resource);
        let cause = comparison.likely_cause(&named("A"), &comparison.unmet(&named("A"), &named("a")));
        assert!(cause.unwrap().contains("propertyTransform cannot be evaluated for /Name"));
    }
}

#[test]
fn a_fault_of_evaluation_has_its_code_and_no_value() {
    let resource = resource("/Name", "$number($uppercase(Prefix))");
    let comparison = Comparison::new(&resource);
    let asked = json!({ "Name": "a", "Prefix": "hunter2" });
    let cause = comparison.likely_cause(&asked, &comparison.unmet(&asked, &named("b"))).unwrap();
    assert!(cause.contains("D3030") && !cause.contains("HUNTER2"), "{cause}");
}
