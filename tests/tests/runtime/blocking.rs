//! A handler that blocks its thread, which no timeout of tokio's can interrupt.

use std::time::Duration;

use serde_json::json;

use crate::process::{Shelf, misbehave, without_provider};
use crate::{assert_failed, called_back, sample};

const SHORT: Duration = Duration::from_secs(4);
const CAUSE: &str = "CREATE timed out while it blocked its thread";

#[tokio::test]
async fn it_is_explained_and_logged_and_the_next_request_gets_a_new_process() {
    for name in ["block", "block-output"] {
        let mut shelf = Shelf::start_with(&[], SHORT).await;
        shelf.send(sample("create")).await;
        let first_process = shelf.handler.process_id().await;

        assert_failed(&shelf.send(misbehave(name, 1)).await, "InternalFailure", CAUSE);
        let text = shelf.cloudwatch.take_text();
        assert!(text.contains(&format!("working on {name}")) && text.contains(CAUSE), "{text}");
        let metrics = shelf.cloudwatch.state().metrics.pop().unwrap();
        assert_eq!(metrics["MetricData.member.3.MetricName"], "HandlerException");

        assert_eq!(shelf.send(sample("create")).await["status"], "SUCCESS");
        assert_ne!(shelf.handler.process_id().await, first_process);
    }
}

#[tokio::test]
async fn the_failure_names_what_earlier_calls_have_made() {
    let mut shelf = Shelf::start_with(&[], SHORT).await;
    let request = without_provider(misbehave("block-second", 1));
    let first = shelf.send(request.clone()).await;
    let response = shelf.send(called_back(request, &first)).await;
    assert_failed(&response, "InternalFailure", CAUSE);
    assert_eq!(response["resourceModel"], json!({ "Name": "block-second" }));
}

#[tokio::test]
async fn a_task_that_blocks_after_the_handler_has_returned_does_not_change_its_answer() {
    let mut shelf = Shelf::start().await;
    assert_eq!(shelf.send(misbehave("block-later", 1)).await["status"], "SUCCESS");
    assert!(shelf.cloudwatch.take_text().contains("CREATE succeeded"));
}

#[tokio::test]
async fn a_process_that_is_idle_past_its_last_deadline_lives_on() {
    let timeout = Duration::from_secs(2);
    let mut shelf = Shelf::start_with(&[], timeout).await;
    shelf.send(without_provider(sample("create"))).await;
    let process = shelf.handler.process_id().await;
    tokio::time::sleep(timeout).await;
    shelf.send(without_provider(sample("create"))).await;
    assert_eq!(shelf.handler.process_id().await, process);
}
