//! Which checks run, and how long each took.

use std::fs;
use std::time::Duration;

use cfn_local::contract::{Report, Suite, Verdict};

use crate::service::{Bug, resource};
use crate::{assert_mentions, full_inputs, only};

fn names(report: &Report) -> Vec<&str> {
    report.checks.iter().map(|check| check.name).collect()
}

#[tokio::test(start_paused = true)]
async fn only_the_named_checks_run_and_each_is_timed() {
    let (resource, _) = resource(Bug::None);
    let suite = only(&resource, "write_only").only("delete_create").only("create_read");
    let report = suite.inputs(full_inputs().path()).run().await.unwrap();
    assert_eq!(names(&report), ["create_read", "delete_create", "write_only"]);

    // The clock is paused, so it counts only the five seconds for which each CREATE asks to wait.
    let seconds: Vec<_> = report.checks.iter().map(|check| check.duration.as_secs()).collect();
    assert_eq!((seconds, report.duration), (vec![5, 10, 0], Duration::from_secs(15)));
    assert_mentions(only(&resource, "typo").run().await.unwrap_err(), &["no check `typo`"]);
}

#[tokio::test(start_paused = true)]
async fn a_stored_skip_needs_a_reason_and_yields_to_only() {
    let (resource, _) = resource(Bug::ListIgnoresToken);
    let folder = full_inputs();
    let file = folder.path().join("skips.json");
    let suite = || Suite::new(&resource).inputs(folder.path()).skips_file(&file);
    assert!(!suite().run().await.unwrap().passed());

    fs::write(&file, r#"{ "list_paging": "the mock has no pages" }"#).unwrap();
    let report = suite().run().await.unwrap();
    report.assert_passed();
    let check = report.checks.iter().find(|check| check.name == "list_paging").unwrap();
    assert!(matches!(&check.verdict, Verdict::Skipped { reason, .. } if reason == "the mock has no pages"));
    assert!(!suite().only("list_paging").run().await.unwrap().passed());

    for (text, message) in [
        (r#"{ "list_paging": " " }"#, "skips.json: `list_paging` needs a reason"),
        (r#"{ "list_pages": "why" }"#, "skips.json: there is no check `list_pages`"),
        (r#"["list_paging"]"#, "skips.json: write it as"),
    ] {
        fs::write(&file, text).unwrap();
        assert_mentions(suite().run().await.unwrap_err(), &[message]);
    }
}
