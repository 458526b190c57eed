//! IN_PROGRESS, the callback envelope and back-off.

use std::time::Duration;

use cfn_handler::{Backoff, CreateRequest, DeleteRequest, Error, ProgressEvent, Router};
use cfn_tests::shelf::ResourceModel;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{answer, assert_failed, follow, sample};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Step {
    Building { boards: u32 },
    Drying,
}

#[tokio::test]
async fn state_model_and_attempt_survive_each_callback() {
    let router = Router::new().create(|request: CreateRequest<ResourceModel, Step>| async move {
        // Out of range, to show that a callback is not validated again.
        let model =
            ResourceModel { capacity: Some(-i64::from(request.attempt())), ..request.desired().clone() };
        Ok(match request.state() {
            None => ProgressEvent::in_progress(model, Step::Building { boards: 7 })
                .after(Duration::from_millis(1500)),
            Some(Step::Building { boards: 7 }) => ProgressEvent::in_progress(model, Step::Drying),
            Some(_) => ProgressEvent::success(model),
        })
    });
    let responses = follow(&router, sample("create")).await;
    let column =
        |pointer| responses.iter().map(|response| response.pointer(pointer).cloned()).collect::<Value>();
    assert_eq!(column("/resourceModel/Capacity"), json!([-1, -2, -3]));
    assert_eq!(column("/callbackDelaySeconds"), json!([2, 0, null]));
    assert_eq!(column("/resourceModel/Passphrase"), json!(["fake-passphrase", "fake-passphrase", null]));
}

#[tokio::test]
async fn each_wait_backs_off_afresh_and_ends_in_not_stabilized() {
    let router = Router::new().create(|request: CreateRequest<ResourceModel, Step>| async move {
        let step =
            if request.attempt() < 3 { Step::Building { boards: request.attempt() } } else { Step::Drying };
        let backoff = Backoff::for_at_most(Duration::from_secs(20))
            .first_delay(Duration::from_secs(2))
            .max_delay(Duration::from_secs(6));
        Ok(ProgressEvent::in_progress(request.into_desired(), step)
            .backoff(backoff)
            .with_message("still wet"))
    });
    let mut responses = follow(&router, sample("create")).await;
    let last = responses.pop().unwrap();
    assert_eq!(
        responses.iter().map(|response| response["callbackDelaySeconds"].clone()).collect::<Value>(),
        json!([2, 4, 2, 4, 6, 6, 2])
    );
    assert_failed(&last, "NotStabilized", "after 20 s and 6 checks: still wet");
    assert_eq!(last["resourceModel"]["Name"], "pantry");
}

#[tokio::test]
async fn delete_in_progress_echoes_its_model_and_a_unit_state_still_makes_a_context() {
    let router = Router::new().delete(|request: DeleteRequest<ResourceModel, ()>| async move {
        Ok(match request.state() {
            None => ProgressEvent::in_progress((), ()),
            Some(()) => ProgressEvent::success(()),
        })
    });
    let responses = follow(&router, sample("delete")).await;
    assert_eq!(
        (&responses[0]["resourceModel"], &responses[1]),
        (&json!({ "Name": "pantry" }), &json!({ "status": "SUCCESS" }))
    );
}

/// Its CREATE fails with a message that says what it has read from the callback context.
fn reporting_router() -> Router<ResourceModel> {
    Router::new().create(|request: CreateRequest<ResourceModel, Step>| async move {
        Err(Error::internal(format!(
            "{:?} at attempt {}, started long ago: {}",
            request.state(),
            request.attempt(),
            request.elapsed().as_secs() > 3600
        )))
    })
}

/// The answer of [`reporting_router`] to a CREATE with this callback context.
async fn resumed(context: Value) -> Value {
    let mut request = sample("create");
    request["callbackContext"] = context;
    answer(&reporting_router(), request).await
}

#[tokio::test]
async fn a_version_1_envelope_opens() {
    let response =
        resumed(serde_json::from_str(include_str!("../../stored/callback-envelope-v1.json")).unwrap()).await;
    assert_failed(
        &response,
        "InternalFailure",
        "Some(Building { boards: 7 }) at attempt 4, started long ago: true",
    );
    assert_eq!(response["resourceModel"], json!({ "Name": "pantry" }), "a rollback needs the identifier");
}

#[tokio::test]
async fn an_empty_context_is_a_first_call_and_a_bare_one_is_the_state() {
    assert_failed(&resumed(json!({})).await, "InternalFailure", "None at attempt 1");
    assert_failed(
        &resumed(json!({ "Building": { "boards": 1 } })).await,
        "InternalFailure",
        "Some(Building { boards: 1 })",
    );
}

#[tokio::test]
async fn an_undecodable_state_fails_with_the_cause() {
    let progress = r#"{"startedAt":0,"attempt":1}"#;
    let cases = [
        (
            json!({ "cfnHandlerVersion": "1", "progress": progress, "state": "\"Painting\"" }),
            "it is not a runtime::callbacks::Step",
        ),
        (json!({ "cfnHandlerVersion": "1", "progress": "{", "state": "\"Drying\"" }), "damaged"),
        (json!({ "cfnHandlerVersion": "2" }), "later release"),
        (json!("text"), "not an object"),
    ];
    for (context, cause) in cases {
        assert_failed(&resumed(context).await, "InternalFailure", cause);
    }
}
