//! `new`, `validate`, `generate` and `package`.

use serde_json::{Value, json};

use crate::Folder;

fn project() -> Folder {
    let folder = Folder::new();
    folder.run("new . --type-name Acme::Shop::Shelf", true);
    folder
}

/// Writes `program`: the header of a static x86-64 executable, which any runtime can load.
pub fn write_static_program(folder: &Folder) {
    let mut header = [0; 64];
    header[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    header[16] = 2; // It is an executable,
    header[18] = 62; // for x86-64,
    header[20] = 1; // in version 1 of the format,
    header[52] = 64; // and this is the header's size.
    std::fs::write(folder.0.path().join("program"), header).unwrap();
}

#[test]
fn a_new_project_is_valid_and_generates() {
    let folder = project();
    let schemas = json!([{ "file": "acme-shop-shelf.json", "valid": true }]);
    let expected = json!({ "valid": true, "schemas": schemas, "findings": [], "warnings": [] });
    assert_eq!(folder.json("validate --strict"), expected);
    assert!(folder.run("generate", true)[0].contains("pub rules: Option<Vec<Rule>>"));
    assert!(String::from_utf8(folder.read("Cargo.toml")).unwrap().contains("panic = \"unwind\""));
}

#[test]
fn new_writes_nothing_if_a_file_is_in_the_way_or_the_name_is_not_one() {
    let folder = Folder::new();
    folder.write("taken/README.md", "mine");
    assert!(folder.run("new taken --type-name Acme::Shop::Shelf", false)[1].contains("README.md"));
    assert_eq!(
        (folder.read("taken/README.md"), folder.0.path().join("taken").read_dir().unwrap().count()),
        (b"mine".into(), 1)
    );
    assert!(folder.run("new odd --type-name Acme::../::Shelf", false)[1].contains("not a type name"));
    assert!(
        folder.run("new odd --type-name Acme::Shop::Shelf --runtime crates", false)[1]
            .contains("neither a checkout")
    );
    assert!(!folder.0.path().join("odd").exists());
}

#[test]
fn new_takes_a_schema() {
    let folder = Folder::new();
    folder.run("new made --schema crate.json", true);
    assert_eq!(folder.read("made/test-shop-crate.json"), folder.read("crate.json"));
    assert!(
        serde_json::from_slice::<Value>(&folder.read("made/inputs/inputs_1_create.json")).unwrap()["Count"]
            .is_i64()
    );
}

#[test]
fn validate_gives_each_finding_its_line_and_remedy() {
    let folder = Folder::new();
    let schema = include_str!("crate.json").replace(r#""integer" }"#, r#""integer", "default": "one" }"#);
    folder.write("crate.json", &schema);
    assert!(
        folder.run("validate crate.json", true)[0]
            .contains("--> crate.json:7 /properties/Count/default\n  Change the default")
    );
    folder.run("validate crate.json --strict", false);
    folder.write("crate.json", &schema.replace("\"integer\"", "\"int\""));
    let report: Value = serde_json::from_str(&folder.run("validate crate.json --json", false)[0]).unwrap();
    assert_eq!(
        (&report["findings"][0]["severity"], &report["findings"][0]["line"]),
        (&json!("error"), &json!(7))
    );
    assert!(folder.run("validate", false)[1].contains("cargo cfn new"));
}

#[test]
fn validate_lists_the_warnings_among_its_findings_again() {
    let folder = Folder::new();
    let faults = r#""integer", "maxLength": 9, "enum": [1, 1] }"#;
    folder.write("crate.json", &include_str!("crate.json").replace(r#""integer" }"#, faults));
    let report: Value = serde_json::from_str(&folder.run("validate crate.json --json", false)[0]).unwrap();

    let [error, warning] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(error["severity"], "error");
    assert_eq!(warning["remedy"], "Write `maximum`, or remove it");
    assert_eq!(report["warnings"], json!([warning]));
}

#[test]
fn a_reserved_name_stops_only_the_package_for_the_registry() {
    for organization in ["Alexa", "AMZN", "Amazon", "AWS", "Custom", "Dev"] {
        let folder = Folder::new();
        folder.run(&format!("new . --type-name {organization}::Shop::Shelf"), true);
        write_static_program(&folder);

        let refusal = &folder.run("package --bootstrap program --output out.zip", false)[1];
        assert!(
            refusal.contains(&format!("reserves the names that begin with {organization}::")),
            "{refusal}"
        );
        assert!(refusal.contains(".json:2 /typeName"), "{refusal}");
        assert!(!folder.0.path().join("out.zip").exists());

        folder.run("validate --strict", true);
        folder.run("package --bootstrap program --custom", true);
        folder.run("package --bootstrap program --unzipped out", true);
    }
}

#[test]
fn a_name_that_only_resembles_a_reserved_one_is_packaged() {
    let folder = Folder::new();
    folder.run("new . --type-name Devices::AWS::Custom", true);
    write_static_program(&folder);
    assert_eq!(folder.json("package --bootstrap program")["file"], "devices-aws-custom.zip");
}

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#[test]
fn package_checks_the_bootstrap_and_repeats_itself() {
    let folder = project();
    // This test program needs a glibc newer than that of provided.al2, as any built here does.
    std::fs::copy(std::env::current_exe().unwrap(), folder.0.path().join("program")).unwrap();
    let refusal = &folder.run("package --bootstrap program --runtime provided.al2", false)[1];
    assert!(refusal.contains("provided.al2 has 2.26") && refusal.contains("cargo-lambda"), "{refusal}");
    assert!(folder.run("package --bootstrap README.md", false)[1].contains("not an x86-64 Linux executable"));

    write_static_program(&folder);
    assert_eq!(
        folder.json("package --bootstrap program --runtime provided.al2")["file"],
        "acme-shop-shelf.zip"
    );
    folder.run("package --bootstrap program --runtime provided.al2 -o out/again.zip", true);
    assert_eq!(folder.read("acme-shop-shelf.zip"), folder.read("out/again.zip"));

    let mut package = zip::ZipArchive::new(std::io::Cursor::new(folder.read("out/again.zip"))).unwrap();
    let mut entry = |name| {
        let mut bytes = Vec::new();
        std::io::copy(&mut package.by_name(name).unwrap(), &mut bytes).unwrap();
        bytes
    };
    assert_eq!(entry("schema.json"), folder.read("acme-shop-shelf.json"));
    assert_eq!(serde_json::from_slice::<Value>(&entry(".rpdk-config")).unwrap()["runtime"], "provided.al2");
    let mut handler = zip::ZipArchive::new(std::io::Cursor::new(entry("handler.zip"))).unwrap();
    assert_eq!(handler.by_name("bootstrap").unwrap().unix_mode(), Some(0o100_755));
}

#[test]
fn the_packaged_config_is_one_that_awss_cfn_loads() {
    let folder = project();
    write_static_program(&folder);
    let own = json!({
        "typeName": "Acme::Shop::Shelf", "language": "rust", "runtime": "provided.al2", "entrypoint": "shelf.handler",
        "settings": { "protocolVersion": "2.0.0" },
    });
    folder.write(".rpdk-config", &own.to_string());
    let warnings = folder.json("package --bootstrap program")["warnings"].to_string();
    assert!(
        warnings.contains("`entrypoint` should be") && warnings.contains("deprecated provided.al2"),
        "{warnings}"
    );

    let mut package = zip::ZipArchive::new(std::io::Cursor::new(folder.read("acme-shop-shelf.zip"))).unwrap();
    let packaged: Value = serde_json::from_reader(package.by_name(".rpdk-config").unwrap()).unwrap();
    assert_eq!(packaged["language"], "go");
    assert_eq!([&packaged["entrypoint"], &packaged["testEntrypoint"]], ["bootstrap"; 2]);
    assert_eq!(folder.text(".rpdk-config"), own.to_string());
}

#[test]
fn a_bootstrap_that_aborts_at_a_panic_is_refused() {
    // The words are taken from the runtime's source, so that the two cannot part.
    let runtime = std::fs::read_to_string("../handler/src/runtime/lambda.rs").unwrap();
    let (_, after_condition) = runtime.split_once(r#"#[cfg(panic = "abort")]"#).unwrap();
    let words = after_condition.split('"').nth(1).unwrap();

    let folder = project();
    write_static_program(&folder);
    std::fs::write(folder.0.path().join("program"), [folder.read("program"), words.into()].concat()).unwrap();
    assert!(folder.run("package --bootstrap program", false)[1].contains(r#"panic = "unwind""#));
}

#[test]
fn a_custom_package_is_the_bootstrap_alone_where_the_template_expects_it() {
    let folder = project();
    write_static_program(&folder);
    let file = "acme-shop-shelf-custom.zip";
    assert_eq!(folder.json("package --custom --bootstrap program")["file"], file);
    assert!(folder.run("template --custom", true)[0].contains(&format!("Code: {file}\n")));
    assert!(String::from_utf8(folder.read(".gitignore")).unwrap().contains(&format!("/{file}\n")));

    let mut package = zip::ZipArchive::new(std::io::Cursor::new(folder.read(file))).unwrap();
    assert_eq!(package.len(), 1);
    let mut bootstrap = package.by_name("bootstrap").unwrap();
    assert_eq!(bootstrap.unix_mode(), Some(0o100_755));
    let mut bytes = Vec::new();
    std::io::copy(&mut bootstrap, &mut bytes).unwrap();
    assert_eq!(bytes, folder.read("program"));

    folder.run("package --custom --bootstrap program --output out/again.zip", true);
    assert_eq!(folder.read("out/again.zip"), folder.read(file));
    assert!(folder.run("package --custom --bootstrap README.md", false)[1].contains("not an x86-64"));
}

#[test]
fn a_custom_package_ignores_the_registrys_rules_but_needs_a_schema_that_loads() {
    let folder = project();
    write_static_program(&folder);
    let mut schema: Value = serde_json::from_slice(&folder.read("acme-shop-shelf.json")).unwrap();
    schema.as_object_mut().unwrap().remove("description");
    folder.write("acme-shop-shelf.json", &schema.to_string());
    folder.write(".rpdk-config", r#"{ "typeName": "Acme::Shop::Shelf", "runtime": "python3.11" }"#);

    assert!(folder.run("package --bootstrap program", false)[1].contains("the registry would refuse"));
    assert_eq!(folder.json("package --custom --bootstrap program")["runtime"], "provided.al2023");

    schema["properties"]["Title"] = json!({ "$ref": "#/definitions/Absent" });
    folder.write("acme-shop-shelf.json", &schema.to_string());
    assert!(folder.run("package --custom --bootstrap program", false)[1].contains("/properties/Title"));
}

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#[test]
fn a_custom_package_is_refused_if_the_handler_is_built_without_that_feature() {
    // A stand-in for cfn-handler, so that the build takes a moment and needs no registry.
    let folder = project();
    std::fs::remove_file(folder.0.path().join("Cargo.lock")).unwrap();
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    folder.write("runtime/Cargo.toml", &(package("cfn-handler") + "[features]\ncustom = []"));
    folder.write("runtime/src/lib.rs", "");
    folder.write("src/main.rs", "fn main() {}");
    folder.write("build.rs", "fn main() {}");

    let is_refused = |features: &str| {
        let dependency = format!("cfn-handler = {{ path = 'runtime', features = [{features}] }}");
        folder.write("Cargo.toml", &format!("{}[workspace]\n[dependencies]\n{dependency}", package("shelf")));
        let output = folder.command("package --custom").output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert!(printed.contains("Finished"), "{printed}");
        printed.contains("give cfn-handler the feature `custom`")
    };
    assert!(is_refused(""));
    assert!(!folder.0.path().join("acme-shop-shelf-custom.zip").exists());
    assert!(!is_refused("'custom'"));
}

#[test]
fn a_projects_type_configuration_goes_only_to_its_own_type() {
    for (type_name, is_sent) in [("Acme::Shop::Shelf", false), ("Test::Shop::Crate", true)] {
        let folder = Folder::new();
        folder.write(".rpdk-config", &json!({ "typeName": type_name }).to_string());
        folder.write("type-configuration.json", r#"{ "Key": "own-secret" }"#);
        folder.write("other.json", r#"{ "Key": "given-secret" }"#);
        // The handler logs its properties, in which whatever the request's configuration holds is masked.
        folder.write("a.json", r#"{ "Name": "a", "Label": "own-secret given-secret" }"#);
        let log = |flags: &str| {
            let [shown, _] = folder.run(&format!("invoke READ a.json{flags}"), false);
            shown.lines().find(|line| line.contains("handling")).unwrap().to_owned()
        };
        assert_eq!(log("").contains("**** given-secret"), is_sent, "{type_name}");
        assert!(log(" --type-configuration other.json").contains("own-secret ****"), "{type_name}");
    }
}

#[test]
fn validate_warns_of_two_imports_with_one_name() {
    let folder = Folder::new();
    let mut schema: Value = serde_json::from_slice(&folder.read("crate.json")).unwrap();
    for (property, file) in [("Label", "red.json"), ("Code", "blue.json")] {
        folder.write(file, r#"{ "Text": { "type": "string" } }"#);
        schema["properties"][property] = json!({ "$ref": format!("{file}#/Text") });
    }
    folder.write("crate.json", &schema.to_string());
    let findings = &folder.json("validate crate.json")["findings"];
    assert_eq!(findings[0]["severity"], "warning");
    assert!(findings[0]["message"].as_str().unwrap().contains("both want the name Text"), "{findings}");
}

#[test]
fn a_projects_inputs_go_only_to_its_own_type() {
    for (type_name, are_used) in [("Acme::Shop::Shelf", false), ("Test::Shop::Crate", true)] {
        let folder = Folder::new();
        folder.write(".rpdk-config", &json!({ "typeName": type_name }).to_string());
        folder.write("inputs/inputs_1_create.json", r#"{ "Name": "a" }"#);
        let printed = folder.command("test --json --max-delay 0").output().unwrap().stdout;
        let report: Value = serde_json::from_slice(&printed).unwrap();
        assert_eq!(report["seed"].is_null(), are_used, "{type_name}");
    }
}
