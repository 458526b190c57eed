//! A retriable code is tried again, as in a stack, and no try is forgotten.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::service::{failure, provider, provider_with, wrapped};
use crate::{assert_mentions, failed, full_inputs, full_run, only, warned};

/// Says of each operation, once, that this is its first call.
fn first_calls() -> impl Fn(&Value) -> bool {
    let tokens = Mutex::new(BTreeSet::new());
    move |request| tokens.lock().unwrap().insert(request["bearerToken"].to_string())
}

#[tokio::test(start_paused = true)]
async fn a_handler_that_is_busy_at_first_passes_with_a_warning_about_cfn_test() {
    for code in ["Throttling", "ResourceConflict", "NetworkFailure", "ServiceInternalError"] {
        let is_first = first_calls();
        let (resource, _) =
            wrapped(
                provider(),
                move |request, sound| if is_first(request) { failure(code) } else { sound(request) },
            );
        let report = full_run(&resource).await;
        report.assert_passed();
        assert!(warned(&report).contains(&"create_read") && !warned(&report).contains(&"list_paging"));
        assert_mentions(&report, &[code, "`cfn test` would fail"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_handler_that_stays_busy_fails() {
    let (resource, _) = wrapped(provider(), |request, sound| {
        if request["action"] == "UPDATE" { failure("Throttling") } else { sound(request) }
    });
    let report = only(&resource, "update_read").inputs(full_inputs().path()).run().await.unwrap();
    assert_eq!((failed(&report), warned(&report)), (vec!["update_read"], vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_name_that_is_taken_at_the_second_try_is_reported_and_not_deleted() {
    let is_first = first_calls();
    let (resource, store) = wrapped(provider(), move |request, sound| {
        if request["action"] != "CREATE" {
            return sound(request);
        }
        sound(request);
        failure(if is_first(request) { "NetworkFailure" } else { "AlreadyExists" })
    });
    let report = only(&resource, "create_delete").inputs(full_inputs().path()).run().await.unwrap();
    assert_mentions(&report.left_behind[0], &["perhaps one", "an earlier try"]);
    assert_eq!(store.lock().unwrap().live.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_failed_try_that_may_have_made_an_unnamed_resource_is_warned_of() {
    for (code, may_have_made) in [("NetworkFailure", true), ("Throttling", false)] {
        let is_first = first_calls();
        let generated = provider_with(|schema| schema["primaryIdentifier"] = json!(["/properties/Arn"]));
        let (resource, _) = wrapped(generated, move |request, sound| {
            if request["action"] == "CREATE" && is_first(request) { failure(code) } else { sound(request) }
        });
        let suite = only(&resource, "read_for_import").skip("identifier_returned");
        let report = suite.inputs(full_inputs().path()).run().await.unwrap();
        assert_eq!(report.to_string().contains("it is left behind"), may_have_made, "{report}");
    }
}
