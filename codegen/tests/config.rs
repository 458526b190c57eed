//! Where a `Config` writes, and what it refuses to overwrite.

use std::fs;
use std::path::{Path, PathBuf};

use cfn_codegen::Config;
use serde_json::json;

/// Writes a schema to `file`, whose one property has this name.
fn schema(file: PathBuf, property: &str) -> PathBuf {
    let document = json!({
        "typeName": "Test::Config::Thing",
        "properties": { property: { "type": "string" } },
        "primaryIdentifier": [format!("/properties/{property}")],
    });
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, document.to_string()).unwrap();
    file
}

#[track_caller]
fn assert_holds_models(file: &Path, schema: &Path) {
    assert_eq!(fs::read_to_string(file).unwrap(), cfn_codegen::generate(schema).unwrap());
}

#[test]
fn one_config_writes_several_schemas_into_a_folder_that_it_creates() {
    let root = tempfile::tempdir().unwrap();
    let shelf = schema(root.path().join("shelf.json"), "Name");
    let slot = schema(root.path().join("slot.json"), "Label");
    let folder = root.path().join("src/generated");

    let mut config = Config::new();
    config.out_dir(&folder);
    config.compile(&shelf).unwrap();
    config.compile(&slot).unwrap();

    assert_holds_models(&folder.join("shelf.rs"), &shelf);
    assert_holds_models(&folder.join("slot.rs"), &slot);
}

#[test]
fn two_schemas_with_one_stem_can_go_to_two_folders() {
    let root = tempfile::tempdir().unwrap();
    let old = schema(root.path().join("old/thing.json"), "Name");
    let new = schema(root.path().join("new/thing.json"), "Label");

    Config::new().out_dir(root.path().join("v1")).compile(&old).unwrap();
    Config::new().out_dir(root.path().join("v2")).compile(&new).unwrap();

    assert_holds_models(&root.path().join("v1/thing.rs"), &old);
    assert_holds_models(&root.path().join("v2/thing.rs"), &new);
}

#[test]
fn two_schemas_with_one_stem_cannot_share_a_folder_under_any_of_its_paths() {
    let root = tempfile::tempdir().unwrap();
    let old = schema(root.path().join("old/thing.json"), "Name");
    let new = schema(root.path().join("new/thing.json"), "Label");

    Config::new().out_dir(root.path().join("out")).compile(&old).unwrap();
    let error = Config::new().out_dir(root.path().join("new/../out")).compile(&new).unwrap_err();

    assert!(error.to_string().contains("would overwrite"), "{error}");
    assert_holds_models(&root.path().join("out/thing.rs"), &old);
}

#[test]
fn a_folder_that_cannot_be_created_is_named() {
    let root = tempfile::tempdir().unwrap();
    let shelf = schema(root.path().join("shelf.json"), "Name");
    let inside_a_file = shelf.join("out");

    let error = Config::new().out_dir(&inside_a_file).compile(&shelf).unwrap_err();

    let expected = format!("{} cannot be created: ", inside_a_file.display());
    assert!(error.to_string().starts_with(&expected), "{error}");
}

#[test]
fn a_schema_that_does_not_load_leaves_nothing_behind() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("out");

    let error = Config::new().out_dir(&folder).compile(root.path().join("gone.json")).unwrap_err();

    assert!(error.to_string().contains("gone.json: cannot be read"), "{error}");
    assert!(!folder.exists());
}
