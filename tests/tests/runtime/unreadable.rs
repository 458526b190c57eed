//! What lenient decoding drops is neither absent nor unchanged.

use cfn_handler::{ProgressEvent, Router, UpdateRequest};
use cfn_tests::shelf::ResourceModel;
use serde_json::{Value, json};

use crate::process::Shelf;
use crate::{answer, assert_failed, echo_router, sample};

/// The sample UPDATE, with one property set on each side.
fn update_of(key: &str, previous: Value, desired: Value) -> Value {
    let mut request = sample("update");
    request["requestData"]["previousResourceProperties"][key] = previous;
    request["requestData"]["resourceProperties"][key] = desired;
    request
}

#[tokio::test]
async fn an_identifier_that_does_not_decode_is_an_invalid_request() {
    let callback = json!({ "from": "another language" });
    for (action, context) in [("read", &Value::Null), ("delete", &Value::Null), ("update", &callback)] {
        let mut request = sample(action);
        request["callbackContext"] = context.clone();
        request["requestData"]["resourceProperties"]["Name"] = json!(["pantry"]);
        assert_failed(
            &answer(&echo_router(), request.clone()).await,
            "InvalidRequest",
            "/Name: expected a string",
        );
        request["requestData"]["resourceProperties"] = "pantry".into();
        assert_failed(&answer(&echo_router(), request.clone()).await, "InvalidRequest", "cannot be read");
        request["requestData"]["resourceProperties"] = json!({ "Capacity": "many" });
        assert_failed(&answer(&echo_router(), request).await, "NotFound", "without its identifier /Name");
    }
}

#[tokio::test]
async fn a_flood_of_other_faults_neither_spoils_the_identifier_nor_hides_its_own_fault() {
    let mut request = sample("delete");
    for number in 0..2000 {
        request["requestData"]["resourceProperties"][format!("Dropped{number}")] = "x".into();
    }
    assert_eq!(answer(&echo_router(), request.clone()).await["status"], "SUCCESS");
    request["requestData"]["resourceProperties"]["Name"] = json!(["pantry"]);
    assert_failed(&answer(&echo_router(), request).await, "InvalidRequest", "/Name: expected a string");
}

#[tokio::test]
async fn changed_sees_what_was_dropped_and_what_swapped_places() {
    let slot = |label, width| json!({ "Label": label, "Width": width });
    let tag = |key, value| json!({ "Key": key, "Value": value });
    let cases = [
        ("/Slots", json!([slot("a", "1"), "no slot"]), json!([slot("a", "1")]), true),
        ("/Slots/*/Width", json!([slot("a", "wide")]), json!([{ "Label": "a" }]), true),
        ("/Slots/*/Width", json!("no slots"), json!([]), true),
        ("/Slots/*/Label", json!([slot("a", "wide")]), json!([slot("a", "1")]), false),
        (
            "/Slots/*/Width",
            json!([slot("a", "1"), slot("b", "2")]),
            json!([slot("a", "2"), slot("b", "1")]),
            true,
        ),
        ("/Metadata/*", json!({ "a": "1", "b": "2" }), json!({ "a": "2", "b": "1" }), true),
        ("/Tags/*/Key", json!([tag("a", "1"), tag("b", "2")]), json!([tag("b", "1"), tag("a", "2")]), false),
    ];
    for (path, previous, desired, expected) in cases {
        let router = Router::new().update(move |request: UpdateRequest<ResourceModel>| async move {
            let is_changed = request.changed(path)?;
            Ok(ProgressEvent::success(request.into_desired()).with_message(is_changed.to_string()))
        });
        let key = path.split('/').nth(1).unwrap();
        let response = answer(&router, update_of(key, previous.clone(), desired)).await;
        assert_eq!(response["message"], expected.to_string(), "{path} from {previous}");
    }
}

#[tokio::test]
async fn the_previous_json_and_tags_have_what_no_longer_decodes() {
    let request = update_of("Tags", json!([{ "Key": "no-value" }]), json!([]));
    let sent = request["requestData"]["previousResourceProperties"].clone();
    let router = Router::new().update(move |request: UpdateRequest<ResourceModel>| {
        assert_eq!(request.previous_json(), &sent);
        assert_eq!(request.tag_changes().to_remove, ["no-value", "owner"]);
        async { Ok(ProgressEvent::success(request.into_desired())) }
    });
    assert_eq!(answer(&router, request).await["status"], "SUCCESS");
}

#[tokio::test]
async fn the_log_names_a_dropped_property_but_never_its_value() {
    let mut shelf = Shelf::start_with(&[("LOG_VALUES", "1")], std::time::Duration::from_secs(60)).await;
    shelf.send(update_of("OldToken", json!("once-write-only"), Value::Null)).await;
    assert!(shelf.printed.contains("UPDATE removes /OldToken") && !shelf.printed.contains("once-write-only"));
}

#[tokio::test]
async fn in_progress_cannot_move_an_update_to_another_resource() {
    let naming = |name: Option<&'static str>| {
        Router::new().update(move |request: UpdateRequest<ResourceModel, u8>| async move {
            let model = ResourceModel { name: name.map(Into::into), ..request.into_desired() };
            Ok(ProgressEvent::in_progress(model, 1))
        })
    };
    let moved = answer(&naming(Some("cellar")), sample("update")).await;
    assert_failed(&moved, "InternalFailure", "UPDATE changed the identifier /Name");
    assert_eq!(answer(&naming(None), sample("update")).await["resourceModel"]["Name"], "pantry");
}
