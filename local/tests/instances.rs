//! Generated instances follow their style, repeat with their seed, and are given up where there are none.

use cfn_local::{Instances, Style};
use cfn_schema::Provider;
use serde_json::{Value, json};

fn provider(properties: Value) -> Provider {
    let document = json!({
        "typeName": "Test::Made::Up",
        "properties": properties,
        "required": ["Id"],
        "additionalProperties": false,
        "primaryIdentifier": ["/properties/Id"],
    });
    Provider::from_value(document, "made-up.json").unwrap()
}

#[test]
fn each_style_does_what_it_says_and_a_seed_repeats() {
    let provider = provider(json!({
        "Id": { "type": "string", "pattern": "^(?!aws)id-[0-9a-f]{40}$" },
        "Text": { "type": "string" },
        "Count": { "type": "integer" },
        "List": { "type": "array", "items": { "type": "number", "exclusiveMinimum": 0, "maximum": 0.1 } },
    }));
    let instances = Instances::new(&provider).unwrap();
    let make = |style, seed| instances.generate(style, seed).unwrap();
    assert_eq!([Style::Minimal, Style::Full].map(|style| make(style, 1).as_object().unwrap().len()), [1, 4]);
    assert_eq!(make(Style::Full, 1)["Id"].as_str().unwrap().len(), 43);
    assert!(
        make(Style::Random, 1) == make(Style::Random, 1) && make(Style::Random, 1) != make(Style::Random, 2)
    );
    let edges: String = (0..100).map(|seed| make(Style::Edge, seed).to_string()).collect();
    for edge in [r#""Text":"""#, r#""Text":"007""#, "日本語", "[]", "9007199254740993"] {
        assert!(edges.contains(edge), "{edge}");
    }
}

#[test]
fn a_schema_that_admits_nothing_finite_gives_none() {
    let provider = provider(json!({ "Id": { "$ref": "#" } }));
    assert_eq!(Instances::new(&provider).unwrap().generate(Style::Minimal, 0), None);
}

#[test]
fn text_has_its_format_unless_a_constraint_forbids_that() {
    let text = |format: &str| json!({ "type": "string", "format": format });
    let schema = json!({
        "typeName": "Test::Formatted::Thing",
        "properties": {
            "Four": text("ipv4"),
            "Six": text("ipv6"),
            "Id": text("uuid"),
            "Host": { "type": "string", "format": "hostname", "pattern": "^[a-z]" },
            "Private": { "type": "string", "format": "ipv4", "pattern": "^10[.]0[.]0[.][1-9]$" },
            "Short": { "type": "string", "format": "uri", "maxLength": 3 },
        },
        "primaryIdentifier": ["/properties/Id"],
    });
    let provider = Provider::from_value(schema, "thing.json").unwrap();
    for seed in 0..20 {
        let model = Instances::new(&provider).unwrap().generate(Style::Full, seed).unwrap();
        let text = |name: &str| model[name].as_str().unwrap();
        text("Four").parse::<std::net::Ipv4Addr>().unwrap();
        text("Six").parse::<std::net::Ipv6Addr>().unwrap();
        uuid::Uuid::parse_str(text("Id")).unwrap();
        assert!(text("Host").ends_with(".example.com") && text("Private").starts_with("10."), "{model}");
        assert!(text("Short").len() <= 3);
    }
}
