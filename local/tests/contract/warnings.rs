//! What breaks the contract but seldom hurts is a warning, and what is merely unusual is nothing at all.

use std::collections::BTreeSet;
use std::sync::Mutex;

use cfn_local::contract::{Report, Suite};
use serde_json::{Value, json};

use crate::service::{failure, properties, provider, provider_with, wrapped};
use crate::{assert_mentions, failed, full_inputs, full_run, inputs, only, warned};

/// The checks that never fail. Each has a test here.
pub const ONLY_WARN: [&str; 4] =
    ["create_taken_name", "update_without_write_only", "list_items_readable", "valid_models"];

#[track_caller]
fn assert_only_warning(report: &Report, name: &str, parts: &[&str]) {
    assert_eq!((report.passed(), warned(report)), (true, vec![name]), "{report}");
    assert_mentions(&report.warnings[0].evidence, parts);
}

fn is_first_create(request: &Value) -> bool {
    request["action"] == "CREATE" && request["callbackContext"].is_null()
}

#[tokio::test(start_paused = true)]
async fn null_for_a_key_that_does_not_apply_is_valid() {
    let (resource, _) = wrapped(provider(), |request, sound| {
        let mut response = sound(request);
        for key in ["message", "nextToken", "callbackContext", "resourceModels"] {
            response.as_object_mut().unwrap().entry(key).or_insert(Value::Null);
        }
        response
    });
    let report = full_run(&resource).await;
    assert!(report.passed() && report.warnings.is_empty(), "{report}");
}

#[tokio::test(start_paused = true)]
async fn already_exists_from_a_repeat_warns_and_the_first_resource_is_deleted() {
    let tokens = Mutex::new(BTreeSet::new());
    let (resource, store) = wrapped(provider(), move |request, sound| {
        let token = request["bearerToken"].to_string();
        let is_repeat = is_first_create(request) && !tokens.lock().unwrap().insert(token);
        if is_repeat { failure("AlreadyExists") } else { sound(request) }
    });
    let report = full_run(&resource).await;
    assert_only_warning(&report, "create_repeated", &["It was the repeat", "steps.md#a-repeated-create"]);
    assert!(store.lock().unwrap().live.is_empty());
}

/// CREATE makes the resource in its second call, and takes AlreadyExists there for its own work if the first
/// call has found the name free.
#[tokio::test(start_paused = true)]
async fn a_create_that_looks_before_it_names_passes_cleanly_and_one_that_does_not_warns() {
    for looks_first in [true, false] {
        let (resource, _) = wrapped(provider(), move |request, sound| {
            if request["action"] != "CREATE" {
                return sound(request);
            }
            let mut read = request.clone();
            read["action"] = "READ".into();
            if is_first_create(request) {
                if looks_first && sound(&read)["status"] == "SUCCESS" {
                    return failure("AlreadyExists");
                }
                let model = properties(request);
                return json!({ "status": "IN_PROGRESS", "resourceModel": model, "callbackContext": { "a": 1 } });
            }

            let mut create = request.clone();
            create["callbackContext"] = Value::Null;
            let made = sound(&create);
            if made["status"] == "FAILED" && !looks_first { made } else { sound(&read) }
        });

        let report = full_run(&resource).await;
        if looks_first {
            assert!(report.passed() && report.warnings.is_empty(), "{report}");
        } else {
            assert_only_warning(&report, "create_taken_name", &["named the existing one with IN_PROGRESS"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_update_that_needs_an_optional_write_only_value_warns() {
    let login = json!({ "Name": "one", "Password": "hunter2", "Tags": {} });
    for is_required in [false, true] {
        let schema = provider_with(|schema| {
            if is_required {
                schema["required"] = json!(["Name", "Password"]);
            }
        });
        let (resource, _) = wrapped(schema, |request, sound| {
            let lacks_it = request["action"] == "UPDATE" && properties(request)["Password"].is_null();
            if lacks_it { failure("InvalidRequest") } else { sound(request) }
        });
        let report = Suite::new(&resource).inputs(inputs(&login, &login).path()).run().await.unwrap();
        if is_required {
            assert!(report.passed() && report.warnings.is_empty(), "{report}");
        } else {
            assert_only_warning(&report, "update_without_write_only", &["Cloud Control", "/Password"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_listed_item_that_cannot_be_read_warns() {
    let (resource, _) = wrapped(provider(), |request, sound| {
        let mut response = sound(request);
        if let Some(Value::Array(models)) = response.get_mut("resourceModels") {
            models.push(json!({ "Name": "ghost" }));
        }
        response
    });
    assert_only_warning(&full_run(&resource).await, "list_items_readable", &["ghost: NotFound"]);
}

#[tokio::test(start_paused = true)]
async fn a_returned_value_that_breaks_a_constraint_warns_but_a_missing_one_does_not() {
    for (pattern, is_kept) in [("^arn:", true), ("^urn:", false)] {
        let schema = provider_with(|schema| {
            schema["properties"]["Arn"]["pattern"] = pattern.into();
            // No returned model has the password, and LIST's have nothing but a name.
            schema["anyOf"] = json!([{ "required": ["Password"] }, { "required": ["Size"] }]);
        });
        let report = full_run(&wrapped(schema, |request, sound| sound(request)).0).await;
        if is_kept {
            assert!(report.passed() && report.warnings.is_empty(), "{report}");
        } else {
            assert_only_warning(&report, "valid_models", &["/Arn: does not match the pattern ^urn:"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn refusing_an_empty_array_warns_if_it_is_required_and_fails_if_not() {
    for is_required in [true, false] {
        let schema = provider_with(|schema| {
            if is_required {
                schema["required"] = json!(["Name", "Items"]);
            }
        });
        let (resource, _) = wrapped(schema, |request, sound| {
            if properties(request)["Items"] == json!([]) { failure("InvalidRequest") } else { sound(request) }
        });
        let report = full_run(&resource).await;
        if is_required {
            assert_only_warning(&report, "update_empty_arrays", &["minItems"]);
        } else {
            assert_eq!(failed(&report), ["update_empty_arrays"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_that_needs_its_parent_warns_unless_the_schema_says_so() {
    let parent = json!({ "Tier": { "type": "string" } });
    let filters = [
        (Value::Null, true),
        (json!({ "properties": parent, "required": ["Tier"] }), false),
        (json!({ "properties": parent, "oneOf": [{ "required": ["Tier"] }] }), false),
    ];
    let no_items = json!({ "status": "SUCCESS", "resourceModels": [] });
    for (filter, warns) in filters {
        for without_parent in [failure("InvalidRequest"), no_items.clone()] {
            let schema = provider_with(|schema| {
                if !filter.is_null() {
                    schema["handlers"]["list"]["handlerSchema"] = filter.clone();
                }
            });
            let (resource, _) = wrapped(schema, move |request, sound| {
                let lacks_parent = request["action"] == "LIST" && properties(request)["Tier"].is_null();
                if lacks_parent { without_parent.clone() } else { sound(request) }
            });
            let report = full_run(&resource).await;
            if warns {
                assert_only_warning(&report, "list_paging", &["handlerSchema"]);
            } else {
                assert!(report.passed() && report.warnings.is_empty(), "{report}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_without_a_message_warns_and_fails_only_where_cfn_test_wants_one() {
    let (resource, _) = wrapped(provider(), |request, sound| {
        let mut response = sound(request);
        response["message"] = Value::Null;
        response
    });
    let report = full_run(&resource).await;
    assert_eq!((failed(&report), warned(&report)), (vec!["update_without_create"], vec!["progress_event"]));
}

#[tokio::test(start_paused = true)]
async fn a_write_only_property_that_comes_back_empty_warns() {
    let (resource, _) = wrapped(provider(), |request, sound| {
        let mut response = sound(request);
        if request["action"] == "READ" && response["status"] == "SUCCESS" {
            response["resourceModel"]["Password"] = "".into();
        }
        response
    });
    let report = only(&resource, "write_only").inputs(full_inputs().path()).run().await.unwrap();
    assert_only_warning(&report, "write_only", &["/Password, though with nothing in it"]);
}
