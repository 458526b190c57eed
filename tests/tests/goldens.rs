//! What the generator writes. The `models` tests compile and run it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

fn fixtures() -> Vec<PathBuf> {
    let paths = fs::read_dir("fixtures").unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_file()).collect()
}

#[track_caller]
fn assert_generates(schema: &Path, golden: &Path) {
    let generated = cfn_codegen::generate(schema).unwrap();
    if std::env::var_os("OVERWRITE").is_some() {
        fs::write(golden, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(golden).unwrap() == generated,
        "{} is stale: run with OVERWRITE=1",
        golden.display()
    );
}

#[test]
fn the_hook_generates_its_golden() {
    assert_generates(Path::new("hooks/example-queue-guard.json"), Path::new("hooks/golden.rs"));
}

#[test]
fn each_fixture_generates_its_golden() {
    let fixtures = fixtures();
    for fixture in &fixtures {
        let golden = Path::new("goldens").join(fixture.with_extension("rs").file_name().unwrap());
        assert_generates(fixture, &golden);
    }
    assert_eq!(fixtures.len(), fs::read_dir("goldens").unwrap().count());
}

fn generate(text: &str) -> Result<String, cfn_codegen::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    cfn_codegen::generate(&file)
}

/// The files of the schemas that the build script made up.
fn random_files() -> Vec<PathBuf> {
    let paths = (0..).map(|seed| Path::new(env!("OUT_DIR")).join(format!("random-{seed}.json")));
    let files: Vec<_> = paths.take_while(|path| path.exists()).collect();
    assert!(!files.is_empty());
    files
}

fn random_schemas() -> impl Iterator<Item = Value> {
    random_files().into_iter().map(|file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap())
}

/// The build script has generated each schema with its keys backwards. Here they are sorted, or with the
/// `preserve_order` that the command brings into a build of the whole workspace, as they are written.
#[test]
fn the_order_of_keys_changes_nothing() {
    for schema in fixtures().into_iter().chain(random_files()) {
        let name = schema.with_extension("rs");
        let backwards = Path::new(env!("OUT_DIR")).join("backwards").join(name.file_name().unwrap());
        assert!(
            fs::read_to_string(&backwards).unwrap() == cfn_codegen::generate(&schema).unwrap(),
            "{} differs from what {} generates",
            backwards.display(),
            schema.display()
        );
    }
}

/// Reverses every list of strings, which in the random schemas are `required`, `enum` and `type`.
fn reverse_names(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            for inner in entries.values_mut() {
                reverse_names(inner);
            }
        }
        Value::Array(items) if items.iter().all(Value::is_string) => items.reverse(),
        Value::Array(items) => {
            for inner in items {
                reverse_names(inner);
            }
        }
        _ => {}
    }
}

#[test]
fn neither_the_order_of_names_nor_an_unrelated_property_renames_anything() {
    for mut schema in random_schemas() {
        let source = generate(&schema.to_string()).unwrap();
        let mut reversed = schema.clone();
        reverse_names(&mut reversed);
        assert!(generate(&reversed.to_string()).unwrap() == source, "{schema}");

        schema["properties"]["0Unrelated"] =
            json!({ "properties": { "Also": { "$ref": "#/definitions/Item" }, "Mode": { "enum": ["a"] } } });
        let extended = generate(&schema.to_string()).unwrap();
        let extended: HashSet<_> = extended.lines().collect();
        // The model's builder has a private place for each property, so its declaration grows.
        let mut public = source.lines().filter(|line| line.trim_start().starts_with("pub "));
        let lost =
            public.find(|line| !extended.contains(line) && !line.contains("struct ResourceModelBuilder("));
        assert_eq!(lost, None, "{schema}");
    }
}

#[test]
fn a_damaged_schema_generates_or_is_refused_but_never_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    let odd = json!([
        null, true, -1, "", "#", "#/properties", "array", [], [[]], ["string", "null"], {},
        { "$ref": "#" },
        { "allOf": [{ "$ref": "#/definitions/A" }] },
    ]);
    for schema in random_schemas() {
        for _ in 0..5 {
            let mut damaged = schema.clone();
            let mut place = &mut damaged;
            while place.as_object().is_some_and(|entries| !entries.is_empty()) && rng.u8(..6) > 0 {
                let index = rng.usize(..place.as_object().unwrap().len());
                place = place.as_object_mut().unwrap().values_mut().nth(index).unwrap();
            }
            *place = rng.choice(odd.as_array().unwrap()).unwrap().clone();
            if let Err(error) = generate(&damaged.to_string()) {
                assert!(!error.to_string().contains("own bug"), "{damaged}");
                refused += 1;
            }
        }
    }
    assert!((50..280).contains(&refused), "the damage is too wild or too tame: {refused}");
}
