//! A hook as a process, wired to a loopback CloudWatch.

use std::time::Duration;

use cfn_local::{Bootstrap, Handler};
use serde_json::{Value, json};

use super::{assert_passed, assert_refused, create, for_lambda_hook};
use crate::cloudwatch::CloudWatch;

fn guard(cloudwatch: &CloudWatch, seconds: u64) -> Bootstrap {
    let bootstrap = Bootstrap::new(env!("CARGO_BIN_EXE_queue-guard")).log_sink(false).env("RUST_LOG", "");
    let endpoints = ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_CLOUDWATCH", "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS"];
    let bootstrap =
        endpoints.into_iter().fold(bootstrap, |bootstrap, name| bootstrap.env(name, &cloudwatch.url));
    bootstrap.timeout(Duration::from_secs(seconds))
}

async fn send(handler: &Handler, request: Value) -> Value {
    serde_json::from_slice(&handler.invoke(request.to_string().into()).await.response.unwrap()).unwrap()
}

#[tokio::test]
async fn logs_and_metrics_are_delivered_with_the_secrets_masked() {
    let cloudwatch = CloudWatch::start().await;
    let mut request = create(json!({ "QueueName": "inbox", "Passphrase": "open-sesame" }));
    request["hookModel"] = json!({ "Scanner": { "Token": "scanner-token" } });
    send(&Handler::process(guard(&cloudwatch, 120)), request).await;

    let metrics = cloudwatch.state().metrics.remove(0);
    assert_eq!(metrics["Namespace"], "AWS/CloudFormation/123456789012/Example/Queue/Guard");
    assert_eq!(metrics["MetricData.member.1.Dimensions.member.1.Value"], "CREATE_PRE_PROVISION");
    let is_in_place = |line: &crate::cloudwatch::Line| {
        (&*line.access_key, &*line.group) == ("PROVIDER", "example-queue-guard-logs")
            && line.stream.ends_with("/Inbox")
    };
    assert!(cloudwatch.state().lines.iter().all(is_in_place));
    let text = cloudwatch.take_text();
    assert!(text.contains(r#"scanning Some("****") with Some("****")"#), "{text}");
}

#[tokio::test]
async fn a_function_has_less_than_30_seconds_and_one_that_stalls_fails_in_time() {
    let cloudwatch = CloudWatch::start().await;
    let response =
        send(&Handler::process(guard(&cloudwatch, 900)), create(json!({ "QueueName": "time" }))).await;
    let words: Vec<_> = response["message"].as_str().unwrap().split(' ').collect();
    assert!(words[words.len() - 3].parse::<u64>().unwrap() < 30, "{response}");

    let response =
        send(&Handler::process(guard(&cloudwatch, 4)), create(json!({ "QueueName": "stall" }))).await;
    assert_refused(&response, "InternalFailure", "The hook");
}

#[tokio::test]
async fn a_function_that_blocks_its_thread_refuses_by_either_route() {
    let cloudwatch = CloudWatch::start().await;
    let handler = Handler::process(guard(&cloudwatch, 4));
    let request = create(json!({ "QueueName": "block" }));
    for request in [request.clone(), for_lambda_hook(request)] {
        assert_refused(&send(&handler, request).await, "InternalFailure", "blocked its thread");
    }
    assert!(cloudwatch.take_text().contains("blocked its thread"));
}

#[tokio::test]
async fn only_a_lambda_hook_takes_its_settings_and_credentials_from_the_environment() {
    let cloudwatch = CloudWatch::start().await;
    let bootstrap = guard(&cloudwatch, 120)
        .env("CFN_TYPE_CONFIGURATION", r#"{ "MaxDelay": 7 }"#)
        .env("AWS_ACCESS_KEY_ID", "FUNCTIONKEY")
        .env("AWS_SECRET_ACCESS_KEY", "function-secret");
    let handler = Handler::process(bootstrap);
    let inbox = create(json!({ "QueueName": "inbox" }));
    let mut connect = create(json!({ "QueueName": "connect" }));

    assert_refused(&send(&handler, for_lambda_hook(inbox.clone())).await, "NonCompliant", "the limit is 7");
    assert_passed(&send(&handler, for_lambda_hook(connect.clone())).await);
    assert_eq!(cloudwatch.state().calls, []);

    assert_refused(&send(&handler, inbox).await, "NonCompliant", "the limit is 60");
    connect["requestData"]["callerCredentials"].take();
    assert_refused(&send(&handler, connect).await, "InvalidCredentials", "credentials");
}
