//! The suite touches only what is its own, and names what it may have left.

use std::sync::{Arc, Mutex};

use cfn_local::contract::Suite;
use cfn_local::{Action, Fault, Handler, Operation, ResourceType, Settings};
use cfn_schema::Provider;
use serde_json::{Value, json};

use crate::service::{Bug, failure, resource};
use crate::{failed, full_inputs, inputs, only};

#[tokio::test(start_paused = true)]
async fn a_resource_that_was_there_before_is_left_alone_whatever_read_answers() {
    for bug in [Bug::None, Bug::CreateOverwrites] {
        for code in [None, Some("Throttling"), Some("AccessDenied"), Some("InternalFailure")] {
            let (resource, store) = resource(bug);
            let theirs = (json!({ "Name": "one" }), Value::Null);
            store.lock().unwrap().live.insert("one".into(), theirs.clone());
            store.lock().unwrap().read_fault = code.map(|code| (code, usize::MAX));
            let report = Suite::new(&resource).inputs(full_inputs().path()).run().await.unwrap();
            assert!(report.to_string().contains("left alone") && !report.passed(), "{report}");
            assert_eq!(store.lock().unwrap().live["one"], theirs, "{bug:?} {code:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_is_throttled_for_a_while_fails_nothing() {
    let (resource, store) = resource(Bug::None);
    store.lock().unwrap().read_fault = Some(("Throttling", 3));
    only(&resource, "create_delete").inputs(full_inputs().path()).run().await.unwrap().assert_passed();
}

#[tokio::test(start_paused = true)]
async fn paging_does_without_a_sibling_whose_name_is_taken() {
    let (resource, store) = resource(Bug::CreateOverwrites);
    let theirs = (json!({ "Name": "onex" }), Value::Null);
    store.lock().unwrap().live.insert("onex".into(), theirs.clone());
    only(&resource, "list_paging").inputs(full_inputs().path()).run().await.unwrap().assert_passed();
    assert_eq!(store.lock().unwrap().live.values().collect::<Vec<_>>(), [&theirs]);
}

#[tokio::test(start_paused = true)]
async fn what_a_create_made_before_it_failed_without_a_model_is_deleted() {
    let (resource, store) = resource(Bug::CreateFailsLate);
    let report = only(&resource, "create_delete").inputs(full_inputs().path()).run().await.unwrap();
    assert_eq!((failed(&report), report.left_behind.len()), (vec!["create_delete"], 0));
    assert!(store.lock().unwrap().live.is_empty());
}

/// A type with a generated identifier, whose handler always gives the same answer.
fn answering(answer: Value) -> ResourceType {
    let handlers = json!({ "create": {}, "read": {}, "delete": {} });
    let document = json!({
        "typeName": "Test::Contract::Fixed",
        "properties": { "Id": { "type": "string" } },
        "primaryIdentifier": ["/properties/Id"],
        "handlers": handlers,
    });
    let handler = Handler::function(move |_| std::future::ready(answer.clone()));
    ResourceType::new(Provider::from_value(document, "fixed.json").unwrap(), handler)
}

#[tokio::test]
async fn an_unnamed_create_that_fails_is_named_unless_it_was_refused() {
    for (code, left_behind) in [("InternalFailure", 1), ("InvalidRequest", 0)] {
        let resource = answering(json!({ "status": "FAILED", "errorCode": code, "message": "no" }));
        let folder = inputs(&json!({}), &json!({}));
        let report = only(&resource, "create_delete").inputs(folder.path()).run().await.unwrap();
        assert_eq!(report.left_behind.len(), left_behind, "{report}");
    }
}

#[tokio::test]
async fn a_secret_in_place_of_an_error_code_is_masked() {
    let resource = answering(json!({ "status": "FAILED", "errorCode": "bad key: the-secret" }));
    let mut secrets = cfn_schema::Secrets::default();
    secrets.add("the-secret");
    let mut read = Operation::new(Action::Read, json!({})).masking(&secrets);
    let event = read.call(&resource, &Settings::default()).await.outcome.unwrap();
    assert_eq!(event.to_string(), "FAILED (bad key: ****)");
}

#[tokio::test]
async fn an_update_does_not_follow_in_progress_to_another_resource() {
    let resource = answering(json!({ "status": "IN_PROGRESS", "resourceModel": { "Id": "theirs" } }));
    let call =
        Operation::new(Action::Update, json!({ "Id": "ours" })).call(&resource, &Settings::default()).await;
    assert!(matches!(call.outcome, Err(Fault::Malformed(reason)) if reason.contains("identifier")));
}

/// A type with a generated `Id`, which the inputs name by `Name`. It comes with the actions that it is sent.
fn named_twice(
    answer: impl Fn(&Value) -> Value + Send + Sync + 'static,
) -> (ResourceType, Arc<Mutex<Vec<Value>>>) {
    let document = json!({
        "typeName": "Test::Contract::Twice",
        "properties": { "Id": { "type": "string" }, "Name": { "type": "string" } },
        "primaryIdentifier": ["/properties/Id"],
        "additionalIdentifiers": [["/properties/Name"]],
        "handlers": { "create": {}, "read": {}, "delete": {} },
    });
    let actions = Arc::new(Mutex::new(Vec::new()));
    let sent = actions.clone();
    let handler = Handler::function(move |request: Value| {
        sent.lock().unwrap().push(request["action"].clone());
        std::future::ready(answer(&request))
    });
    (ResourceType::new(Provider::from_value(document, "twice.json").unwrap(), handler), actions)
}

/// Answers READ with one code. CREATE names its resource, and its callback fails with the other.
fn failing(of_read: &'static str, of_callback: &'static str) -> impl Fn(&Value) -> Value {
    move |request| match request["action"].as_str().unwrap() {
        "READ" => json!({ "status": "FAILED", "errorCode": of_read }),
        "CREATE" if request["callbackContext"].is_null() => {
            json!({ "status": "IN_PROGRESS", "resourceModel": { "Id": "made" }, "callbackContext": { "a": 1 } })
        }
        "CREATE" => json!({ "status": "FAILED", "errorCode": of_callback }),
        _ => json!({ "status": "SUCCESS" }),
    }
}

#[tokio::test(start_paused = true)]
async fn an_additional_identifier_is_used_only_if_it_is_free_or_cannot_be_searched_by() {
    let folder = inputs(&json!({ "Name": "prod" }), &json!({ "Name": "prod" }));
    for (code, is_used) in
        [("Throttling", false), ("AccessDenied", false), ("NotFound", true), ("InvalidRequest", true)]
    {
        let (resource, actions) = named_twice(failing(code, "NotStabilized"));
        let report = only(&resource, "create_delete").inputs(folder.path()).run().await.unwrap();
        assert_eq!(report.to_string().contains("left alone"), !is_used, "{report}");
        let was_sent = |action: &str| actions.lock().unwrap().contains(&action.into());
        assert_eq!([was_sent("CREATE"), was_sent("DELETE")], [is_used; 2], "{code}");
    }
}

#[tokio::test]
async fn what_create_named_before_already_exists_is_reported_and_not_deleted() {
    let folder = inputs(&json!({ "Name": "prod" }), &json!({ "Name": "prod" }));
    let (resource, actions) = named_twice(failing("NotFound", "AlreadyExists"));
    let report = only(&resource, "create_delete").inputs(folder.path()).run().await.unwrap();
    assert!(report.left_behind[0].contains("perhaps made"), "{report}");
    assert!(!actions.lock().unwrap().contains(&"DELETE".into()));
}

/// Each CREATE names a new resource, and then finds the name taken unless it is the first.
#[tokio::test(start_paused = true)]
async fn an_id_that_a_refused_rival_only_chose_is_not_reported_but_one_that_it_made_is() {
    for does_rival_make in [false, true] {
        let live = Mutex::new(Vec::new());
        let (resource, _) = named_twice(move |request| {
            let mut live = live.lock().unwrap();
            let id = &request["requestData"]["resourceProperties"]["Id"];
            match request["action"].as_str().unwrap() {
                "CREATE" if id.is_null() => {
                    json!({ "status": "IN_PROGRESS", "resourceModel": { "Id": request["bearerToken"] } })
                }
                "CREATE" if !live.is_empty() => {
                    live.extend(does_rival_make.then(|| id.clone()));
                    failure("AlreadyExists")
                }
                "CREATE" => {
                    live.push(id.clone());
                    json!({ "status": "SUCCESS", "resourceModel": { "Id": id } })
                }
                "READ" if live.contains(id) => json!({ "status": "SUCCESS", "resourceModel": { "Id": id } }),
                "DELETE" => json!({ "status": "SUCCESS" }),
                _ => failure("NotFound"),
            }
        });
        let folder = inputs(&json!({ "Name": "prod" }), &json!({}));
        let report = only(&resource, "create_taken_name").inputs(folder.path()).run().await.unwrap();
        assert_eq!(report.left_behind.len(), usize::from(does_rival_make), "{report}");
    }
}
