//! Envelopes, recasting, validation and the contract's rules.

use cfn_handler::{CreateRequest, Error, ErrorCode, ProgressEvent, Router, UpdateRequest};
use cfn_tests::shelf::ResourceModel;
use serde_json::{Value, json};

use crate::{answer, assert_failed, create_with, echo_router, published_schema, sample};

#[tokio::test]
async fn every_envelope_works_and_unknown_keys_are_ignored() {
    let router = echo_router();
    let schema = published_schema("request");
    let files: Vec<_> = std::fs::read_dir("requests").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        let mut request = sample(file.file_stem().unwrap().to_str().unwrap());
        request["novelty"] = json!([1]);
        assert!(request.get("request").is_some() || schema.is_valid(&request), "{file:?}");
        assert_eq!(answer(&router, request).await["status"], "SUCCESS", "{file:?}");
    }
}

#[tokio::test]
async fn scalars_come_back_typed_and_write_only_values_do_not_come_back() {
    let expected = json!({
        "Name": "pantry", "Capacity": 12, "MaxLoadKg": 40.5, "Locked": true, "Slots": [{ "Label": "007", "Width": 30 }],
        "Metadata": { "floor": "2" }, "Tags": [{ "Key": "team", "Value": "kitchen" }],
    });
    assert_eq!(
        answer(&echo_router(), sample("create")).await,
        json!({ "status": "SUCCESS", "resourceModel": expected })
    );
}

#[tokio::test]
async fn delete_returns_no_model_and_list_pages_both_ways() {
    let router = echo_router();
    assert_eq!(answer(&router, sample("delete")).await, json!({ "status": "SUCCESS" }));
    assert_eq!(
        answer(&router, sample("list-bare")).await,
        json!({ "status": "SUCCESS", "resourceModels": [{ "Name": "first" }] })
    );
    let later =
        json!({ "status": "SUCCESS", "resourceModels": [{ "Name": "page-2" }], "nextToken": "after-50" });
    assert_eq!(answer(&router, sample("list-next-token")).await, later);
}

#[tokio::test]
async fn the_legacy_envelope_fills_the_same_request() {
    let router = Router::new().create(|request: CreateRequest<ResourceModel>| async move {
        assert_eq!((request.region(), request.logical_resource_id()), ("eu-west-1", Some("Pantry")));
        assert_eq!(
            (request.credentials().unwrap().access_key_id(), request.type_configuration().retries),
            ("FAKECALLERKEYID", Some(2))
        );
        Ok(ProgressEvent::success(request.into_desired()))
    });
    for place in ["", "/request"] {
        let mut request = sample("legacy-test-entrypoint");
        request["region"] = "eu-west-1".into();
        request.pointer_mut(place).unwrap()["typeConfiguration"] = json!({ "Retries": "2" });
        assert_eq!(answer(&router, request).await["resourceModel"]["Capacity"], 12);
    }
}

/// Properties with five violations.
fn rejected() -> Value {
    json!({
        "Name": "pantry",
        "Capacity": "plenty",
        "Passphrase": "shh-x",
        "Slots": [{ "Width": "0" }, { "Label": "kept" }],
        "Colour": "red",
    })
}

#[tokio::test]
async fn every_violation_is_listed_and_no_value_is_quoted() {
    let response = answer(&echo_router(), create_with(rejected())).await;
    for pointer in ["/Capacity", "/Colour", "/Passphrase", "/Slots/0/Label", "/Slots/0/Width"] {
        assert_failed(&response, "InvalidRequest", &format!("{pointer}: "));
        assert_eq!(response.to_string().matches(pointer).count(), 1, "{response}");
    }
    assert!(
        ["plenty", "shh-x", "\"red"].iter().all(|value| !response.to_string().contains(value)),
        "{response}"
    );
    let many = create_with(json!({ "Slots": vec![json!({}); 50] }));
    assert_failed(&answer(&echo_router(), many).await, "InvalidRequest", "and 30 more");
}

#[tokio::test]
async fn a_rollback_may_carry_rejected_properties() {
    let mut update = sample("update");
    update["requestData"]["previousResourceProperties"] = rejected();
    let router = echo_router().update(|request: UpdateRequest<ResourceModel>| async move {
        assert_eq!(
            json!(request.previous()),
            json!({ "Name": "pantry", "Passphrase": "shh-x", "Slots": [{ "Label": "kept" }] })
        );
        Ok(ProgressEvent::success(request.into_desired()))
    });
    assert_eq!(answer(&router, update).await["status"], "SUCCESS");
    for name in ["delete", "read", "list-bare"] {
        let mut request = sample(name);
        request["requestData"]["resourceProperties"] = rejected();
        request["requestData"]["typeConfiguration"] = json!({ "Retries": "often" });
        assert_eq!(answer(&router, request).await["status"], "SUCCESS", "{name}");
    }
}

#[tokio::test]
async fn new_input_needs_a_sound_type_configuration() {
    let mut request = sample("create");
    request["requestData"]["typeConfiguration"] = json!({ "Retries": "2", "OfALaterVersion": true });
    assert_eq!(answer(&echo_router(), request.clone()).await["status"], "SUCCESS");
    request["requestData"]["typeConfiguration"]["Retries"] = "often".into();
    assert_failed(&answer(&echo_router(), request).await, "InvalidTypeConfiguration", "/Retries: ");
}

#[tokio::test]
async fn a_request_without_the_identifier_is_not_found() {
    for name in ["read", "update", "delete"] {
        let mut request = sample(name);
        request["requestData"]["resourceProperties"] = json!({ "Capacity": "1" });
        assert_failed(&answer(&echo_router(), request).await, "NotFound", "/Name");
    }
}

#[tokio::test]
async fn losing_or_changing_the_identifier_is_the_handlers_bug() {
    let router = Router::new()
        .create(|_: CreateRequest<ResourceModel>| async {
            Ok(ProgressEvent::success(ResourceModel::default()))
        })
        .update(|_: UpdateRequest<ResourceModel>| async {
            Ok(ProgressEvent::success(ResourceModel { name: Some("other".into()), ..Default::default() }))
        });
    assert_failed(
        &answer(&router, sample("create")).await,
        "InternalFailure",
        "without the identifier /Name; this is the handler's bug",
    );
    assert_failed(
        &answer(&router, sample("update")).await,
        "InternalFailure",
        "changed the identifier /Name; this is the handler's bug",
    );
    assert_failed(&answer(&router, sample("read")).await, "InternalFailure", "no handler for READ");
}

#[tokio::test]
async fn a_failure_may_carry_a_model_and_always_has_a_message() {
    let router = Router::new().create(|request: CreateRequest<ResourceModel>| async move {
        Err(Error::new(ErrorCode::Throttling, "").with_model(request.desired()))
    });
    let response = answer(&router, sample("create")).await;
    assert_failed(&response, "Throttling", "gave no reason");
    assert_eq!(
        (&response["resourceModel"]["Name"], response["resourceModel"].get("Passphrase")),
        (&json!("pantry"), None)
    );
}

#[tokio::test]
async fn garbage_is_answered_with_its_cause() {
    let mut deep = json!(1);
    for _ in 0..100_000 {
        deep = Value::Array(vec![deep]);
    }
    let cases = [
        (json!(null), "not a JSON object"),
        (json!({}), "no `action`"),
        (json!({ "action": "FROB" }), "\"FROB\""),
        (json!({ "action": "READ", "requestData": [] }), "`requestData` is not an object"),
        (
            json!({ "action": "CREATE", "requestData": { "resourceProperties": "text" } }),
            "expected an object",
        ),
        (deep, "nested deeper"),
    ];
    for (request, cause) in cases {
        assert_failed(&answer(&echo_router(), request).await, "InvalidRequest", cause);
    }
}

#[tokio::test]
async fn a_panic_before_the_first_poll_is_caught_too() {
    type Never = std::future::Ready<cfn_handler::Result<ProgressEvent<ResourceModel>>>;
    let router = Router::new().create(|request: CreateRequest<ResourceModel>| -> Never {
        panic!("{:?}", request.desired().passphrase)
    });
    assert_failed(
        &answer(&router, sample("create")).await,
        "InternalFailure",
        "panicked, which is the handler's bug: Some(\"****\")",
    );
}

#[tokio::test]
async fn an_oversized_response_fails_with_the_identifier() {
    let response = answer(&echo_router(), create_with(json!({ "Arn": "x".repeat(7 << 20) }))).await;
    assert_failed(&response, "InternalFailure", "too large");
    assert_eq!(response["resourceModel"], json!({ "Name": "pantry" }));
}
