//! Each check of the contract suite catches a handler that breaks its rule.
//!
//! `fresh_process` and `custom_*` need a process, so the tests of `cargo cfn test` cover them.

mod as_cfn_test;
mod inputs;
mod ownership;
mod repeats;
mod retries;
mod selection;
mod service;
mod warnings;

use std::time::Duration;

use cfn_local::ResourceType;
use cfn_local::contract::{Report, Suite, Verdict, checks_and_rules};
use serde_json::{Value, json};
use service::{Bug, resource};

/// Each check, with a bug that it must catch.
const CATCHES: [(&str, Bug); 29] = [
    ("create_delete", Bug::CreateDropsItems),
    ("create_create", Bug::CreateOverwrites),
    ("create_read", Bug::ReadDropsItems),
    ("create_list", Bug::ListIsEmpty),
    ("update_read", Bug::UpdateDoesNothing),
    ("update_list", Bug::UpdateUnlists),
    ("update_without_create", Bug::UpdateCreates),
    ("delete_read", Bug::ReadFindsDeleted),
    ("delete_update", Bug::UpdateCreates),
    ("delete_delete", Bug::DeleteAlwaysSucceeds),
    ("delete_list", Bug::ListHasDeleted),
    ("delete_create", Bug::DeleteKeepsName),
    ("stringified_scalars", Bug::NoRecasting),
    ("read_identifier_only", Bug::ReadNeedsWholeModel),
    ("read_identifier_only", Bug::ReadForgetsArn),
    ("delete_identifier_only", Bug::DeleteNeedsWholeModel),
    ("read_for_import", Bug::ReadNeedsSameStack),
    ("create_repeated", Bug::CreateRefusesRepeat),
    ("update_removes_properties", Bug::UpdateMerges),
    ("update_removes_properties", Bug::UpdateMergesItems),
    ("stringified_scalars", Bug::UpdateStoresText),
    ("create_delete", Bug::CreateGivesNoAnswer),
    ("update_empty_arrays", Bug::UpdateIgnoresEmpty),
    ("list_paging", Bug::ListIgnoresToken),
    ("progress_event", Bug::DeleteReturnsModel),
    ("typed_models", Bug::NoRecasting),
    ("identifier_returned", Bug::ProgressWithoutIdentifier),
    ("write_only", Bug::LeaksPassword),
    ("time_limits", Bug::SlowRead),
];

/// A folder with one set of inputs.
fn inputs(create: &Value, update: &Value) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("inputs_1_create.json"), create.to_string()).unwrap();
    std::fs::write(folder.path().join("inputs_1_update.json"), update.to_string()).unwrap();
    folder
}

/// Inputs to which every check applies: they have a secret, a default, an array, a nested key and tags.
fn full_inputs() -> tempfile::TempDir {
    let create = json!({
        "Name": "one",
        "Password": "hunter2",
        "Tier": "basic",
        "Size": 1,
        "Items": [true],
        "Rules": [{ "Note": "n" }],
        "Tags": { "a": "b" },
    });
    inputs(&create, &json!({ "Name": "one", "Size": 2, "Items": [false], "Tags": {} }))
}

/// Runs one check alone, so that no earlier failure can make it fail.
fn only<'r>(resource: &'r ResourceType, name: &str) -> Suite<'r> {
    Suite::new(resource).only(name)
}

/// Runs every check on [`full_inputs`].
async fn full_run(resource: &ResourceType) -> Report {
    Suite::new(resource).inputs(full_inputs().path()).run().await.unwrap()
}

/// The names of the checks that warned.
fn warned(report: &Report) -> Vec<&str> {
    report.warnings.iter().map(|warning| warning.name).collect()
}

#[track_caller]
fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

/// The names of the checks that failed.
fn failed(report: &Report) -> Vec<&str> {
    report.failures().map(|check| check.name).collect()
}

#[tokio::test(start_paused = true)]
async fn a_sound_handler_passes_with_written_and_with_generated_inputs() {
    let (resource, store) = resource(Bug::None);
    let folder = full_inputs();
    let report = Suite::new(&resource).inputs(folder.path()).run().await.unwrap();
    assert!(report.to_string().ends_with("31 passed, 0 failed, 7 skipped"), "{report}");
    for seed in 0..5 {
        let report = Suite::new(&resource).seed(seed).run().await.unwrap();
        report.assert_passed();
        assert!(report.to_string().contains(&format!("seed {seed}")));
    }
    assert!(store.lock().unwrap().live.is_empty());
}

#[tokio::test(start_paused = true)]
async fn each_check_catches_its_bug_and_cleans_up() {
    let folder = full_inputs();
    for (name, bug) in CATCHES {
        let (resource, store) = resource(bug);
        let report = only(&resource, name).inputs(folder.path()).run().await.unwrap();
        assert!(failed(&report).contains(&name) && !report.passed(), "{name} missed {bug:?}: {report}");
        assert!(store.lock().unwrap().live.is_empty(), "{name} left something of {bug:?}");
        assert!(!format!("{report}{}", json!(report)).contains("hunter2"), "{report}");
    }

    // Every check is in `CATCHES`, except for those that other tests cover.
    let mut elsewhere = vec!["create_taggable", "update_tag_updatable", "fresh_process"];
    elsewhere.extend(warnings::ONLY_WARN);
    let untested = checks_and_rules()
        .filter(|(name, _)| !name.starts_with("custom_"))
        .find(|(name, _)| !elsewhere.contains(name) && CATCHES.iter().all(|(caught, _)| caught != name));
    assert_eq!(untested, None);
}

#[tokio::test(start_paused = true)]
async fn inputs_without_tags_fail_the_tagging_checks_and_skip_what_does_not_apply() {
    let bare = json!({ "Name": "one" });
    let (resource, _) = resource(Bug::None);
    let report = Suite::new(&resource).inputs(inputs(&bare, &bare).path()).run().await.unwrap();
    assert_eq!(failed(&report), ["create_taggable", "update_tag_updatable"]);
    let check = report.checks.iter().find(|check| check.name == "update_empty_arrays").unwrap();
    assert!(matches!(&check.verdict, Verdict::Skipped { reason, .. } if reason.contains("no array")));
}

#[tokio::test(start_paused = true)]
async fn a_failure_shows_the_rule_the_request_and_each_path() {
    let (resource, _) = resource(Bug::UpdateDoesNothing);
    let text = only(&resource, "update_read").inputs(full_inputs().path()).run().await.unwrap().to_string();
    let parts = [
        "Rule: UPDATE keeps",
        "/Items/0: expected false, got true",
        "/Size: expected 2, got 1",
        r#""action":"READ""#,
        r#""callerCredentials":"****""#,
    ];
    assert_mentions(text, &parts);
}

#[tokio::test(start_paused = true)]
async fn an_interruption_in_the_middle_of_a_create_cleans_up() {
    for bug in [Bug::None, Bug::ProgressWithoutIdentifier] {
        let (resource, store) = resource(bug);
        let report =
            Suite::new(&resource).run_until(tokio::time::sleep(Duration::from_secs(7))).await.unwrap();
        assert!(report.interrupted && !report.passed() && report.checks.len() == 1, "{report}");
        assert!(store.lock().unwrap().live.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn what_cannot_be_deleted_is_named_and_what_was_there_before_is_left_alone() {
    let (undeletable, _) = resource(Bug::DeleteFails);
    let report = only(&undeletable, "create_read").inputs(full_inputs().path()).run().await.unwrap();
    assert!(!report.passed() && report.left_behind[0].starts_with("one: DELETE answered FAILED"), "{report}");

    for bug in [Bug::None, Bug::CreateFailsWithModel] {
        let (resource, store) = resource(bug);
        store.lock().unwrap().live.insert("one".into(), (json!({ "Name": "one" }), Value::Null));
        assert!(!Suite::new(&resource).inputs(full_inputs().path()).run().await.unwrap().passed());
        assert_eq!(store.lock().unwrap().live["one"].0, json!({ "Name": "one" }));
    }
}

#[tokio::test]
async fn bad_inputs_and_unknown_checks_are_refused_before_anything_runs() {
    let bad = json!({ "Name": "one", "Size": "big" });
    let (resource, _) = resource(Bug::None);
    let error = Suite::new(&resource).inputs(inputs(&bad, &bad).path()).run().await.unwrap_err().to_string();
    assert!(error.contains("inputs_1_create.json does not fit the schema: /Size"), "{error}");
    assert!(
        Suite::new(&resource).skip("typo").run().await.unwrap_err().to_string().contains("no check `typo`")
    );
}
