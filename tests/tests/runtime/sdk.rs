//! The SDK's connector: its time limits, and which faults it has the SDK try again.

use std::time::Duration;

use aws_sdk_cloudwatchlogs::Client;
use aws_sdk_cloudwatchlogs::config::Builder;
use aws_sdk_cloudwatchlogs::config::retry::RetryConfig;
use aws_sdk_cloudwatchlogs::config::timeout::TimeoutConfig;
use aws_sdk_cloudwatchlogs::error::SdkError;
use cfn_handler::testing::RequestBuilder;
use cfn_handler::{Error, ErrorCode};
use cfn_tests::shelf::ResourceModel;

use crate::scripted::{HANG_UP, SILENCE, Scripted, reply};

fn config(url: &str) -> Builder {
    let request = RequestBuilder::<ResourceModel>::new().read(ResourceModel::default());
    Builder::from(&request.aws_config().unwrap()).endpoint_url(url)
}

#[tokio::test]
async fn the_limits_on_connecting_and_on_reading_apply() {
    let short = Duration::from_millis(50);
    let cases = [
        ("https", TimeoutConfig::builder().connect_timeout(short), "no connection within 50ms"),
        ("http", TimeoutConfig::builder().read_timeout(short), "no answer within 50ms"),
    ];
    for (scheme, timeouts, reason) in cases {
        let server = Scripted::start(&[SILENCE]).await;
        let config = config(&server.url.replace("http", scheme)).timeout_config(timeouts.build());
        let client = Client::from_conf(config.retry_config(RetryConfig::disabled()).build());
        let error = client.describe_log_groups().send().await.unwrap_err();
        assert!(matches!(&error, SdkError::DispatchFailure(failure) if failure.is_timeout()), "{error:?}");
        let error = Error::from(error);
        assert!(error.code() == ErrorCode::NetworkFailure && error.message().contains(reason), "{error:?}");
    }
}

#[tokio::test]
async fn a_broken_connection_is_tried_again_and_a_peer_that_speaks_nonsense_is_not() {
    for (scheme, answer, tries) in
        [("http", HANG_UP, 3), ("http", "nonsense\r\n\r\n", 1), ("https", "nonsense", 1)]
    {
        let server = Scripted::start(&[answer]).await;
        let quickly = RetryConfig::standard().with_initial_backoff(Duration::from_millis(1));
        let client =
            Client::from_conf(config(&server.url.replace("http", scheme)).retry_config(quickly).build());
        client.describe_log_groups().send().await.unwrap_err();
        assert_eq!(server.requests().len(), tries, "{scheme}: {answer}");
    }
}

#[tokio::test]
async fn a_slow_call_is_sent_once() {
    let server = Scripted::start(&[SILENCE]).await;
    let client = Client::from_conf(config(&server.url).build());
    let sending = tokio::spawn(client.describe_log_groups().send());
    while server.requests().is_empty() {
        tokio::task::yield_now().await;
    }
    // Twenty seconds pass, with moments of real time in which a repeat would arrive.
    for _ in 0..10 {
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(2)).await;
        tokio::time::resume();
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    tokio::time::pause();
    assert!(matches!(sending.await.unwrap(), Err(SdkError::TimeoutError(_))));
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn an_error_carries_the_status_and_the_delay() {
    let body = r#"{"__type":"LimitExceededException","message":"Rate exceeded"}"#;
    let server = Scripted::start(&[&reply(400, "x-amz-retry-after: 1500\r\n", body)]).await;
    let client = Client::from_conf(config(&server.url).retry_config(RetryConfig::disabled()).build());
    let error = Error::from(client.describe_log_groups().send().await.unwrap_err());
    assert_eq!(error.message(), "DescribeLogGroups failed: LimitExceededException: Rate exceeded");
    assert_eq!((error.code(), error.http_status()), (ErrorCode::Throttling, Some(400)));
    assert_eq!(error.retry_after(), Some(Duration::from_millis(1500)));
}
