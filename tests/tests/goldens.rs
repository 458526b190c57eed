//! What the generator writes. The `models` tests compile and run it.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

#[test]
fn each_fixture_generates_its_golden() {
    let fixtures: Vec<_> = fs::read_dir("fixtures")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect();
    for fixture in &fixtures {
        let golden = Path::new("goldens").join(fixture.with_extension("rs").file_name().unwrap());
        let generated = cfn_codegen::generate(fixture).unwrap();
        if std::env::var_os("OVERWRITE").is_some() {
            fs::write(&golden, &generated).unwrap();
        }
        assert!(
            fs::read_to_string(&golden).unwrap() == generated,
            "{} is stale: run with OVERWRITE=1",
            golden.display()
        );
    }
    assert_eq!(fixtures.len(), fs::read_dir("goldens").unwrap().count());
}

fn generate(text: &str) -> Result<String, cfn_codegen::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    cfn_codegen::generate(&file)
}

/// The schemas that the build script made up.
fn random_schemas() -> impl Iterator<Item = Value> {
    let schemas = (0..).map_while(|seed| fs::read(format!("{}/random-{seed}.json", env!("OUT_DIR"))).ok());
    let schemas: Vec<_> = schemas.map(|bytes| serde_json::from_slice(&bytes).unwrap()).collect();
    assert!(!schemas.is_empty());
    schemas.into_iter()
}

/// JSON with every object's keys, and every `required` list, backwards.
fn reversed(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(",");
    match value {
        Value::Object(entries) => format!(
            "{{{}}}",
            join(
                entries
                    .iter()
                    .rev()
                    .map(|(key, value)| format!("{}:{}", json!(key), reversed(value)))
                    .collect()
            )
        ),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            format!("[{}]", join(items.iter().rev().map(reversed).collect()))
        }
        Value::Array(items) => format!("[{}]", join(items.iter().map(reversed).collect())),
        scalar => scalar.to_string(),
    }
}

#[test]
fn neither_the_order_of_keys_nor_an_unrelated_property_renames_anything() {
    for mut schema in random_schemas() {
        let source = generate(&schema.to_string()).unwrap();
        assert!(generate(&reversed(&schema)).unwrap() == source, "{schema}");

        schema["properties"]["0Unrelated"] =
            json!({ "properties": { "Also": { "$ref": "#/definitions/Item" }, "Mode": { "enum": ["a"] } } });
        let extended = generate(&schema.to_string()).unwrap();
        let extended: HashSet<_> = extended.lines().collect();
        let lost =
            source.lines().find(|line| line.trim_start().starts_with("pub ") && !extended.contains(line));
        assert_eq!(lost, None, "{schema}");
    }
}

#[test]
fn a_damaged_schema_generates_or_is_refused_but_never_panics() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(1), 0);
    let odd = json!([null, true, -1, "", "#", "#/properties", "array", [], [[]], ["string", "null"], {}, { "$ref": "#" }, { "allOf": [{ "$ref": "#/definitions/A" }] }]);
    for schema in random_schemas() {
        for _ in 0..5 {
            let mut damaged = schema.clone();
            let mut place = &mut damaged;
            while place.as_object().is_some_and(|entries| !entries.is_empty()) && rng.u8(..6) > 0 {
                let index = rng.usize(..place.as_object().unwrap().len());
                place = place.as_object_mut().unwrap().values_mut().nth(index).unwrap();
            }
            *place = rng.choice(odd.as_array().unwrap()).unwrap().clone();
            refused += generate(&damaged.to_string())
                .err()
                .inspect(|error| assert!(!error.to_string().contains("own bug"), "{damaged}"))
                .iter()
                .count();
        }
    }
    assert!((50..280).contains(&refused), "the damage is too wild or too tame: {refused}");
}
