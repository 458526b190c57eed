//! The checks with the names of `cfn test` send what it sends, and fail where it does.
//!
//! `cargo xtask interop verdicts` holds them against the real one.

use cfn_local::contract::Suite;
use cfn_schema::stringify;
use serde_json::{Value, json};

use crate::service::{failure, properties, provider, provider_with, recorded, wrapped};
use crate::{assert_mentions, failed, full_run, inputs, only, warned};

const SEND_THE_UPDATE: [&str; 5] =
    ["update_read", "update_list", "update_tag_updatable", "update_without_create", "delete_update"];

/// The properties of each UPDATE that one check sends.
async fn updates_of(
    check: &str,
    change: impl FnOnce(&mut Value),
    create: Value,
    update: Value,
) -> Vec<Value> {
    let (resource, requests) = recorded(change);
    only(&resource, check).inputs(inputs(&create, &update).path()).run().await.unwrap().assert_passed();
    let requests = requests.lock().unwrap();
    requests.iter().filter(|request| request["action"] == "UPDATE").map(properties).cloned().collect()
}

#[tokio::test(start_paused = true)]
async fn only_cfn_tests_update_has_the_read_only_values_and_a_changed_create_only_one() {
    let fixed_tier = |schema: &mut Value| {
        schema["createOnlyProperties"] = json!(["/properties/Name", "/properties/Tier"]);
    };
    let create = json!({ "Name": "one", "Tier": "low" });
    let update = json!({ "Name": "one", "Tier": "high" });
    assert_eq!(
        updates_of("update_read", fixed_tier, create.clone(), update.clone()).await,
        [json!({ "Name": "one", "Tier": "high", "Arn": "arn:one" })]
    );
    assert_eq!(
        updates_of("stringified_scalars", fixed_tier, create.clone(), update.clone()).await,
        [json!({ "Name": "one", "Tier": "low" })]
    );

    let (resource, _) = wrapped(provider_with(fixed_tier), |request, sound| sound(request));
    let report = only(&resource, "create_read").inputs(inputs(&create, &update).path()).run().await.unwrap();
    assert_eq!(warned(&report), ["inputs"]);
    assert_mentions(&report, &["inputs_1_update.json changes or leaves out the create-only /Tier"]);
}

#[tokio::test(start_paused = true)]
async fn an_update_of_what_does_not_exist_has_a_generated_identifier() {
    let generated = |schema: &mut Value| {
        schema["primaryIdentifier"] = json!(["/properties/Arn"]);
    };
    let (resource, store) = wrapped(provider_with(generated), |request, sound| {
        let needs_identifier = request["action"] != "CREATE" && properties(request)["Arn"].is_null();
        if needs_identifier { failure("InvalidRequest") } else { sound(request) }
    });
    let named = json!({ "Name": "one" });
    let folder = inputs(&named, &named);
    // The handler's IN_PROGRESS does not have the ARN yet.
    let suite = only(&resource, "update_without_create").skip("identifier_returned");
    suite.inputs(folder.path()).run().await.unwrap().assert_passed();
    assert!(store.lock().unwrap().live.is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_update_file_that_cfn_test_refuses_fails_the_checks_that_send_it() {
    let cases = [
        (Some(json!({ "Name": "two", "Tags": {} })), "changes the create-only identifier /Name"),
        (Some(json!({ "Tags": {} })), "leaves out the create-only identifier /Name"),
        (None, "There is no inputs_1_update.json"),
    ];
    for (update, message) in cases {
        let schema = provider_with(|schema| schema["required"] = json!([]));
        let (resource, _) = wrapped(schema, |request, sound| sound(request));
        let folder = inputs(&json!({ "Name": "one", "Tags": {} }), update.as_ref().unwrap_or(&Value::Null));
        if update.is_none() {
            std::fs::remove_file(folder.path().join("inputs_1_update.json")).unwrap();
        }
        let report = Suite::new(&resource).inputs(folder.path()).run().await.unwrap();
        assert_eq!(failed(&report), SEND_THE_UPDATE);
        assert_mentions(report, &[message]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_type_without_update_needs_no_update_file() {
    let schema = provider_with(|schema| {
        schema["handlers"].as_object_mut().unwrap().remove("update");
    });
    let (resource, _) = wrapped(schema, |request, sound| sound(request));
    let folder = inputs(&json!({ "Name": "one", "Tags": {} }), &json!({ "Name": "{{Unused}}" }));
    Suite::new(&resource).inputs(folder.path()).run().await.unwrap().assert_passed();
}

#[tokio::test(start_paused = true)]
async fn a_quoted_number_must_come_back_quoted_which_then_only_warns() {
    let quoted = json!({ "Name": "one", "Size": "1", "Tags": {} });
    let folder = inputs(&quoted, &quoted);

    let (typed, _) = wrapped(provider(), |request, sound| sound(request));
    let report = Suite::new(&typed).inputs(folder.path()).run().await.unwrap();
    assert_eq!(failed(&report), ["create_delete", "create_read", "update_read"]);
    assert_mentions(report, &[r#"/Size: expected "1", got 1"#, "write inputs in the schema's types"]);

    let (like_go, _) = wrapped(provider(), |request, sound| {
        let mut response = sound(request);
        if let Some(model) = response.get_mut("resourceModel") {
            stringify(model);
        }
        response
    });
    let report = Suite::new(&like_go).inputs(folder.path()).run().await.unwrap();
    assert_eq!((failed(&report), warned(&report)), (vec![], vec!["typed_models"]), "{report}");
}

#[tokio::test(start_paused = true)]
async fn responses_that_cfn_test_refuses_fail() {
    type Flaw = fn(&Value, &mut Value);
    let flaws: [(&str, Flaw); 3] = [
        ("progress_event", |_, response| {
            if response["status"] == "FAILED" {
                response["resourceModels"] = json!([]);
            }
        }),
        ("progress_event", |request, response| {
            if request["action"] == "DELETE" {
                response["resourceModel"] = Value::Null;
            }
        }),
        ("update_read", |request, response| {
            if request["action"] == "UPDATE" && response["status"] == "SUCCESS" {
                response["resourceModel"]["Tier"] = "not what READ says".into();
            }
        }),
    ];
    for (check, flaw) in flaws {
        let (resource, _) = wrapped(provider(), move |request, sound| {
            let mut response = sound(request);
            flaw(request, &mut response);
            response
        });
        assert!(failed(&full_run(&resource).await).contains(&check), "{check}");
    }
}

#[tokio::test(start_paused = true)]
async fn its_requests_know_of_no_stack_and_a_broken_rule_shows_under_only() {
    let (resource, _) = wrapped(provider(), |request, sound| {
        let data = &request["requestData"];
        assert_eq!(data["logicalResourceId"], request["bearerToken"]);
        assert_eq!([request.get("stackId"), data.get("systemTags"), data.get("stackTags")], [None; 3]);

        let mut response = sound(request);
        if request["action"] == "CREATE" {
            response["resourceModel"]["Password"] = "leaked".into();
        }
        response
    });
    let report = only(&resource, "create_delete").seed(1).run().await.unwrap();
    assert_eq!((failed(&report), report.checks.len()), (vec!["write_only"], 2));
}
