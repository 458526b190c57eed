//! Commands on the types of a cargo workspace.
//!
//! The members need no crate, so they build in a moment: each only starts the handler in [`crate::bootstrap`].
#![cfg(unix)]

use serde_json::{Value, json};

use crate::{Folder, registration};

const DEPLOY: &str = "stack deploy shop --template";

/// `Test::Shop::Barrel` in `types/barrel`, `Test::Shop::Crate` in `types/crate`, and a crate that is no type.
pub fn workspace() -> Folder {
    let folder = Folder::new();
    folder.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['types/*', 'helper']\n");
    folder.write("helper/Cargo.toml", &manifest("helper"));
    folder.write("helper/src/lib.rs", "");
    add_type(&folder, "Barrel");
    add_type(&folder, "Crate");

    let resource =
        |name: &str| json!({ "Type": format!("Test::Shop::{name}"), "Properties": { "Name": name } });
    let both = json!({ "Resources": { "A": resource("Barrel"), "B": resource("Crate") } });
    folder.write("both.json", &both.to_string());
    folder.write("one.json", &json!({ "Resources": { "B": resource("Crate") } }).to_string());
    folder
}

pub fn manifest(name: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '2024'\n")
}

/// A type whose one setting is named after it. Its handler writes the configuration that it gets to `NAME.got`.
fn add_type(folder: &Folder, name: &str) {
    let lower = name.to_lowercase();
    let write = |file: &str, text: String| folder.write(&format!("types/{lower}/{file}"), &text);
    let mut schema: Value = serde_json::from_str(&include_str!("crate.json").replace("Crate", name)).unwrap();
    schema["typeConfiguration"] =
        json!({ "properties": { name: { "type": "string" } }, "additionalProperties": false });
    let config = json!({ "typeName": schema["typeName"], "settings": { "protocolVersion": "2.0.0" } });

    write(&format!("test-shop-{lower}.json"), schema.to_string());
    write(".rpdk-config", config.to_string());
    write("type-configuration.json", json!({ name: "own" }).to_string());
    write("inputs/inputs_1_create.json", json!({ "Name": name }).to_string());
    write("inputs/inputs_1_update.json", json!({ "Name": name, "Label": "new" }).to_string());
    write("Cargo.toml", manifest(&format!("shop-{lower}")));
    let main = format!(
        r#"fn main() {{
            let mut handler = std::process::Command::new({:?});
            handler.args(["--ignored", "--nocapture", "--exact", "bootstrap::serve"]).current_dir({:?});
            let _ = std::os::unix::process::CommandExt::exec(handler.env("RECORD_CONFIGURATION", "{name}.got"));
        }}"#,
        std::env::current_exe().unwrap(),
        folder.0.path(),
    );
    write("src/main.rs", main);
}

/// The type configurations that the handlers of Barrel and Crate have got last.
fn got(folder: &Folder) -> Value {
    let of = |name: &str| serde_json::from_slice::<Value>(&folder.read(&format!("{name}.got"))).unwrap();
    json!([of("Barrel"), of("Crate")])
}

fn failing_json(folder: &Folder, line: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("{line} --json"), false)[0]).unwrap()
}

#[test]
fn validate_takes_files_or_types_and_fails_if_any_is_invalid() {
    let folder = workspace();
    let files = |line: &str| -> Vec<Value> {
        folder.json(line)["schemas"].as_array().unwrap().iter().map(|schema| schema["file"].clone()).collect()
    };
    let both = ["types/barrel/test-shop-barrel.json", "types/crate/test-shop-crate.json"];
    assert_eq!(files("validate --workspace"), both);
    assert_eq!(files("validate -p shop-crate -p Test::Shop::Barrel -p Test::Shop::Crate"), both);
    assert_eq!(files("validate -p shop-crate"), both[1..]);

    let report = failing_json(&folder, "validate absent.json crate.json");
    let schemas = json!([{ "file": "absent.json", "valid": false }, { "file": "crate.json", "valid": true }]);
    assert_eq!((&report["valid"], &report["schemas"]), (&json!(false), &schemas));

    for (line, cause) in [
        ("validate", "--workspace or -p NAME"),
        ("validate -p helper", "It has shop-barrel, shop-crate"),
        ("invoke LIST --workspace", "choose it with -p"),
        ("package --workspace --output one.zip", "choose it with -p"),
        ("template --workspace --custom", "choose it with -p"),
        ("test --workspace --inputs types", "choose it with -p"),
    ] {
        let [_, error] = folder.run(line, false);
        assert!(error.contains(cause), "{line}: {error}");
    }

    folder.write("types/barrel/.rpdk-config", &folder.text("types/crate/.rpdk-config"));
    assert!(folder.run("validate --workspace", false)[1].contains("both say Test::Shop::Crate"));
}

#[test]
fn test_makes_one_build_and_one_report_and_goes_on_after_a_type_that_cannot_run() {
    let folder = workspace();
    // These are no type's, and would fail.
    folder.write("overrides.json", "not JSON: [");
    let test = "test --workspace --only create_delete --junit report.xml";
    let [shown, built] = folder.run(test, true);
    assert!(shown.ends_with("2 of 2 types passed\n"), "{shown}");
    assert_eq!(built.matches("Finished").count(), 1, "{built}");
    assert_eq!(got(&folder), json!([{ "Barrel": "own" }, { "Crate": "own" }]));

    folder.write("types/barrel/type-configuration.json", r#"{ "Barel": "x" }"#);
    let report = failing_json(&folder, test);
    let [barrel, other] = &report["types"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(barrel["error"].as_str().unwrap().contains("/Barel"), "{barrel}");
    assert_eq!([&report["passed"], &barrel["passed"], &other["passed"]], [false, false, true]);
    assert_eq!(other["checks"][0]["status"], "passed");

    let junit = folder.text("report.xml");
    assert_eq!([junit.matches("<testsuite ").count(), junit.matches("<error ").count()], [2, 1], "{junit}");
}

#[test]
fn test_goes_on_after_a_type_that_does_not_load_or_build() {
    let folder = workspace();
    // This still builds when the handler does not, and must not be taken for it.
    folder.write("types/barrel/src/bin/tool.rs", "fn main() {}");
    folder.write("all.json", r#"{ "Barrel": "given", "Crate": "given" }"#);
    let test = "test --workspace --only create_delete --type-configuration all.json";

    for (file, cause) in [
        ("src/main.rs", "does not build"),
        ("test-shop-barrel.json", "test-shop-barrel.json"),
        (".rpdk-config", ".rpdk-config"),
    ] {
        folder.write(&format!("types/barrel/{file}"), "{ broken");
        let report = failing_json(&folder, test);
        let [barrel, other] = &report["types"].as_array().unwrap()[..] else { panic!("{report}") };
        assert!(barrel["error"].as_str().unwrap().contains(cause), "{barrel}");
        assert_eq!(other["passed"], true, "{other}");
        assert_eq!(folder.text("Crate.got"), r#"{"Crate":"given"}"#);
    }
    assert!(folder.run("test -p shop-barrel", false)[0].ends_with("0 of 1 types passed\n"));
}

#[test]
fn a_shared_file_gives_a_type_no_setting_that_it_does_not_declare() {
    let folder = workspace();
    let file = "types/crate/test-shop-crate.json";
    let mut schema: Value = serde_json::from_slice(&folder.read(file)).unwrap();
    schema.as_object_mut().unwrap().remove("typeConfiguration");
    folder.write(file, &schema.to_string());
    folder.write("all.json", r#"{ "Barrel": "secret", "Seed": "secret" }"#);
    let shared = folder.0.path().join("all.json");
    let got_by_crate = |subfolder: &str, line: &str| {
        folder.write("Crate.got", "");
        folder.run_in(subfolder, &format!("{line} --type-configuration {}", shared.display()), true);
        let got = folder.text("Crate.got");
        folder.command("stack delete shop").current_dir(folder.0.path().join(subfolder)).output().unwrap();
        serde_json::from_str::<Value>(&got).unwrap()
    };

    let own = json!({ "Crate": "own" });
    let with_function = "--custom Custom::Seed=unused";
    assert_eq!(got_by_crate(".", "test -p shop-crate --only create_delete"), own);
    assert_eq!(got_by_crate(".", &format!("{DEPLOY} both.json {with_function}")), own);
    assert_eq!(got_by_crate("types/crate", &format!("{DEPLOY} ../../one.json {with_function}")), own);
    // A file for one type alone needs no `typeConfiguration`.
    assert_eq!(got_by_crate("types/crate", "test --only create_delete")["Seed"], "secret");

    schema["typeConfiguration"] = json!({ "properties": { "Crate": { "type": "string" } } });
    folder.write(file, &schema.to_string());
    assert_eq!(got_by_crate(".", "test -p shop-crate --only create_delete"), json!({}));
}

#[test]
fn a_stack_runs_every_type_and_each_gets_only_its_own_configuration() {
    let folder = workspace();
    folder.write("all.json", r#"{ "Barrel": "given", "Crate": "given" }"#);
    folder.write("own.json", r#"{ "Crate": "named" }"#);
    for (subfolder, flags, barrel, other) in [
        (".", "", "own", "own"),
        (".", " --type-configuration all.json", "given", "given"),
        (".", " --type-configuration Test::Shop::Crate=own.json", "own", "named"),
        // Without a name, the file is for the project that the command runs in.
        ("types/crate", " --type-configuration ../../own.json", "own", "named"),
    ] {
        let template = folder.0.path().join("both.json");
        folder.run_in(subfolder, &format!("{DEPLOY} {}{flags}", template.display()), true);
        assert_eq!(got(&folder), json!([{ "Barrel": barrel }, { "Crate": other }]), "{flags}");
        assert_eq!(folder.crates(), 2);
        folder.run_in(subfolder, "stack delete shop", true);
    }

    let [_, error] =
        folder.run(&format!("{DEPLOY} both.json --type-configuration Test::Shop::Crat=own.json"), false);
    assert!(error.contains("names Test::Shop::Crat, but"), "{error}");
    assert!(
        folder.run(&format!("{DEPLOY} both.json -p shop-crate"), false)[1].contains("[Test::Shop::Barrel]")
    );
}

#[test]
fn a_broken_sibling_stops_only_the_stacks_that_need_it() {
    let folder = workspace();
    for file in ["src/main.rs", "type-configuration.json", "test-shop-barrel.json", ".rpdk-config"] {
        let file = format!("types/barrel/{file}");
        let whole = folder.text(&file);
        folder.write(&file, "{ broken");

        let [_, warning] = folder.run_in("types/crate", &format!("{DEPLOY} ../../one.json"), true);
        assert!(warning.contains("is left out"), "{file}: {warning}");
        folder.run_in("types/crate", &format!("{DEPLOY} ../../both.json"), false);
        assert_eq!(folder.crates(), 1);
        folder.write(&file, &whole);
    }

    folder.write("types/crate/src/main.rs", "{ broken");
    assert!(folder.run_in("types/crate", "stack delete shop", false)[1].contains("does not build"));
}

#[test]
fn two_binaries_of_one_name_are_never_taken_for_each_other() {
    let folder = workspace();
    for name in ["barrel", "crate"] {
        let binary = "[[bin]]\nname = 'bootstrap'\npath = 'src/main.rs'";
        folder.write(&format!("types/{name}/Cargo.toml"), &(manifest(&format!("shop-{name}")) + binary));
    }
    assert!(folder.run("test --workspace", false)[1].contains("one overwrites the other"));
    folder.run("test -p shop-crate --only create_delete", true);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#[test]
fn package_builds_once_keeps_to_the_lock_file_and_overrules_abort() {
    let folder = workspace();
    folder.write(
        "Cargo.toml",
        &(folder.text("Cargo.toml") + "[profile.release]\npanic = 'abort'\nstrip = true\n"),
    );
    for name in ["barrel", "crate"] {
        let main = format!("#[cfg(panic = \"unwind\")]\nfn main() {{ println!(\"I am the {name}\") }}");
        folder.write(&format!("types/{name}/src/main.rs"), &main);
    }

    let [printed, built] = folder.run("package --workspace --json", true);
    assert_eq!(built.matches("Finished").count(), 1, "{built}");
    let report: Value = serde_json::from_str(&printed).unwrap();
    assert!(report["warnings"][0].as_str().unwrap().contains(r#"set panic = "unwind""#), "{report}");

    let template = registration::parsed(&folder.run("template --workspace", true)[0]);
    for (index, name) in ["Barrel", "Crate"].into_iter().enumerate() {
        let file = report["packages"][index]["file"].as_str().unwrap();
        assert_eq!(
            template["Resources"][format!("VersionOfTestShop{name}")]["Properties"]["SchemaHandlerPackage"],
            file
        );
        let bootstrap = unzipped(unzipped(folder.read(file), "handler.zip"), "bootstrap");
        assert!(String::from_utf8_lossy(&bootstrap).contains(&format!("I am the {}", name.to_lowercase())));
    }

    let locked = folder.text("Cargo.lock");
    add_type(&folder, "Sack");
    assert!(folder.run("package -p shop-crate", false)[1].contains("cargo update --workspace"));
    assert_eq!(folder.text("Cargo.lock"), locked);
}

pub fn unzipped(zip: Vec<u8>, name: &str) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap();
    let mut bytes = Vec::new();
    std::io::copy(&mut archive.by_name(name).unwrap(), &mut bytes).unwrap();
    bytes
}
