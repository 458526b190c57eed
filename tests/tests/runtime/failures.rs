//! One process survives whatever its handler and its caller do.

use std::time::Duration;

use cfn_local::Fault;
use serde_json::json;

use crate::cloudwatch;
use crate::process::{Shelf, misbehave, without_provider};
use crate::{assert_failed, create_with, sample};

#[tokio::test]
async fn a_panic_and_a_hang_are_explained_logged_and_survived() {
    let mut shelf = Shelf::start_with(&[], Duration::from_secs(6)).await;
    shelf.send(sample("create")).await;
    let process = shelf.handler.process_id().await;
    for (name, reason) in
        [("panic", "panicked at tests/src/bin/misbehaving-shelf.rs"), ("hang", "CREATE timed out")]
    {
        assert_failed(&shelf.send(misbehave(name, 1)).await, "InternalFailure", reason);
        let text = shelf.cloudwatch.take_text();
        assert!(text.contains(&format!("working on {name}")) && text.contains(reason), "{text}");
    }
    assert_eq!(shelf.send(sample("create")).await["status"], "SUCCESS");
    assert_eq!(shelf.handler.process_id().await, process);
}

#[tokio::test]
async fn the_time_left_is_the_contracts_or_lambdas_whichever_is_less() {
    for (timeout, most) in [(900, 58), (20, 18)] {
        let mut shelf = Shelf::start_with(&[], Duration::from_secs(timeout)).await;
        let left = shelf.send(misbehave("time-left", 1)).await["resourceModel"]["Capacity"].as_u64().unwrap();
        assert!(left < most && left > most / 2, "{left}");
    }
}

#[tokio::test]
async fn bytes_that_are_no_request_fail_with_the_cause() {
    let mut shelf = Shelf::start().await;
    let payloads = [
        (Vec::new(), "not valid JSON"),
        (b"{\"a\": \xff}".into(), "line 1 column 7"),
        (vec![b'['; 100_000], "nested too deeply"),
    ];
    for (payload, cause) in payloads {
        assert_failed(&shelf.send_bytes(payload).await, "InvalidRequest", cause);
    }
}

#[tokio::test]
async fn an_errors_whole_chain_is_logged() {
    let mut shelf = Shelf::start().await;
    assert_failed(&shelf.send(misbehave("chain", 1)).await, "NetworkFailure", "outermost: middle");
    assert!(shelf.cloudwatch.take_text().contains("caused by: middle\n  caused by: innermost"));
}

#[tokio::test]
async fn sdk_calls_use_the_callers_credentials_and_their_errors_get_codes() {
    let mut shelf = Shelf::start().await;
    let request =
        |explicit: bool| without_provider(create_with(json!({ "Name": "sdk", "Locked": explicit })));
    assert_failed(
        &shelf.send(request(false)).await,
        "GeneralServiceException",
        "DeleteLogGroup failed: ResourceNotFoundException: refused",
    );
    assert_failed(&shelf.send(request(true)).await, "NotFound", "DeleteLogGroup failed");
    assert_eq!(shelf.cloudwatch.state().calls[0].1, "FAKECALLERKEYID");
    shelf.cloudwatch.state().fault = Some(cloudwatch::Fault::Refuse(400, "AccessDeniedException"));
    assert_failed(&shelf.send(request(true)).await, "AccessDenied", "AccessDeniedException");
}

#[tokio::test]
async fn the_host_reports_an_exit_and_starts_the_process_again() {
    let mut shelf = Shelf::start().await;
    let invocation = shelf.handler.invoke(misbehave("exit", 1).to_string().into()).await;
    assert!(matches!(invocation.response, Err(Fault::Exited(status)) if status.contains('3')));
    assert!(invocation.log.contains("working on exit"));
    assert_eq!(shelf.send(sample("create")).await["status"], "SUCCESS");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn twenty_thousand_mixed_invocations_are_answered_in_flat_memory() {
    let mut shelf = Shelf::start().await;
    let requests = [
        sample("create"),
        sample("update"),
        sample("read"),
        json!([]),
        misbehave("panic", 1),
        misbehave("leak", 1),
        misbehave("spawn", 1),
    ];
    let mut resident = Vec::new();
    for number in 0..20_000 {
        let mut request = requests[number % requests.len()].clone();
        if request.is_object() {
            request["requestData"]["callerCredentials"]["sessionToken"] = format!("token-{number}").into();
            // Only every tenth request delivers its log, which keeps the test short.
            if number % 10 != 0 {
                request = without_provider(request);
            }
        }
        shelf.cloudwatch.state().fault =
            (number % 110 == 0).then_some(cloudwatch::Fault::Refuse(400, "AccessDeniedException"));
        shelf.send(request).await;
        if number == 2_000 || number == 19_999 {
            let process = shelf.handler.process_id().await.unwrap();
            let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
            let kib = status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap();
            resident.push((process, kib.parse::<u64>().unwrap()));
        }
    }
    assert!(
        resident[0].0 == resident[1].0 && resident[1].1 < resident[0].1 + 512,
        "process and KiB: {resident:?}"
    );
}
