//! The client for REST services.

use std::time::Duration;

use cfn_handler::http::Client;
use cfn_handler::testing::RequestBuilder;
use cfn_handler::{ErrorCode, ResultExt};
use cfn_tests::shelf::ResourceModel;
use serde_json::{Value, json};

use crate::scripted::{HANG_UP, SILENCE, Scripted, reply};

/// The client of a new call.
fn client(url: &str) -> Client {
    RequestBuilder::<ResourceModel>::new().read(ResourceModel::default()).http(url).unwrap()
}

#[tokio::test]
async fn a_request_has_its_parts_escaped_and_calls_share_a_connection() {
    let server = Scripted::start(&[&reply(201, "etag: e1\r\n", r#"{"id":7}"#)]).await;
    let api = client(&format!("{}/v1/", server.url)).basic_auth("ann", "open sesame");
    let request = api
        .post("/shelves")
        .segment("../a b?c%2F")
        .path("lock/")
        .query("q", "a&b")
        .query_if("none", None::<u8>);
    let response = request.json(&json!({ "on": true })).send().await.unwrap();
    assert_eq!((response.status(), response.header("ETag")), (201, Some("e1")));
    assert_eq!(response.json::<Value>().unwrap(), json!({ "id": 7 }));
    client(&server.url).post("token").form(&[("scope", "a b")]).send().await.unwrap();

    let requests = server.requests();
    assert!(
        requests[0].starts_with("POST /v1/shelves/..%2Fa%20b%3Fc%252F/lock/?q=a%26b HTTP"),
        "{requests:?}"
    );
    assert!(requests[0].contains("authorization: Basic YW5uOm9wZW4gc2VzYW1l\r\n"));
    assert!(
        requests[0].contains("content-type: application/json") && requests[0].ends_with(r#"{"on":true}"#)
    );
    assert!(requests[1].ends_with("scope=a+b") && !requests[1].contains("authorization"));
    assert_eq!(server.connections(), 1);
}

#[tokio::test]
async fn what_cannot_be_sent_safely_is_not_sent() {
    let server = Scripted::start(&[&reply(200, "", "")]).await;
    let api = client(&server.url);
    for id in ["", ".", "..", ".\t.", "\n"] {
        let error = api.delete("shelves").segment(id).send().await.unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidRequest, "{id:?}");
    }
    let error = api.clone().bearer("line\nbreak").get("").send().await.unwrap_err();
    assert_eq!(error.code(), ErrorCode::InvalidCredentials);
    assert!(!error.message().contains("line\n"));
    assert_eq!(server.requests(), [""; 0]);

    let request = RequestBuilder::<ResourceModel>::new().read(ResourceModel::default());
    for url in ["api.example.com", "ftp://example.com", "https://ann:hunter2@example.com"] {
        let error = request.http(url).unwrap_err();
        assert!(
            error.code() == ErrorCode::InvalidRequest && !error.message().contains("example"),
            "{error:?}"
        );
    }
}

#[tokio::test]
async fn the_status_picks_a_code_that_is_never_not_found_or_already_exists() {
    let cases = [
        (400, "", ErrorCode::InvalidRequest),
        (401, "", ErrorCode::InvalidCredentials),
        (403, "", ErrorCode::AccessDenied),
        (403, "x-ratelimit-remaining: 0\r\n", ErrorCode::Throttling),
        (404, "", ErrorCode::GeneralServiceException),
        (408, "", ErrorCode::NetworkFailure),
        (409, "", ErrorCode::ResourceConflict),
        (410, "", ErrorCode::GeneralServiceException),
        (429, "", ErrorCode::Throttling),
        (501, "", ErrorCode::GeneralServiceException),
        (503, "", ErrorCode::ServiceInternalError),
    ];
    for (status, headers, code) in cases {
        let server = Scripted::start(&[&reply(status, headers, "")]).await;
        let error = client(&server.url).post("").send().await.unwrap_err();
        assert_eq!((error.code(), error.http_status()), (code, Some(status)));
    }

    let server = Scripted::start(&[&reply(404, "", "")]).await;
    let send = || client(&server.url).get("").send();
    assert_eq!(send().await.map_status(404, ErrorCode::NotFound).unwrap_err().code(), ErrorCode::NotFound);
    assert!(send().await.allow_status(404).unwrap().is_none());
    assert!(send().await.allow_status(410).is_err());
}

#[tokio::test]
async fn a_message_has_the_services_explanation_masked_and_then_cut() {
    let cut_secret = format!("{} a-bearer-token and more", "x".repeat(592));
    let cases = [
        (r#"{"echo":{"a":1},"errors":["too wide","too low"]}"#, "too wide; too low".to_owned()),
        (r#"{"title":"Bad","detail":"key a-header-key"}"#, "Bad; key ****".into()),
        (r#"{"width":["must be even"]}"#, r#"{"width":["must be even"]}"#.into()),
        ("<b>\r\n  \u{1b}[31m a-bearer-token an-odd-secret</b>", "<b> [31m **** ****</b>".into()),
        ("OPS has no v 2 for a-session-id", "OPS has no v 2 for ****".into()),
        (&cut_secret, format!("{} **** an...", "x".repeat(592))),
    ];
    for (body, explanation) in cases {
        let server = Scripted::start(&[&reply(422, "", body)]).await;
        let api = client(&format!("{}/a-secret-path", server.url))
            .bearer("a-bearer-token")
            .header("DD-API-KEY", "a-header-key");
        let api = api.header("X-Project-Key", "OPS").header("Cookie", "v=2; id=a-session-id");
        let request = api.secret_header("x-odd", "an-odd-secret").put("shelves").query("key", "in-the-query");
        assert!(!format!("{request:?}").contains("query"));
        let error = request.send().await.unwrap_err();
        assert_eq!(
            error.message(),
            format!("PUT /shelves failed: HTTP 422 Unprocessable Entity: {explanation}")
        );
    }
}

#[tokio::test]
async fn only_safe_requests_are_sent_again() {
    for trouble in [&reply(503, "", ""), &reply(429, "retry-after: 0\r\n", ""), HANG_UP] {
        let script = [trouble, &reply(200, "", "")];
        for (method, is_repeated) in [("GET", true), ("POST", false), ("DELETE", false), ("PUT", true)] {
            let server = Scripted::start(&script).await;
            let api = client(&server.url);
            let request = match method {
                "GET" => api.get(""),
                "POST" => api.post(""),
                "DELETE" => api.delete(""),
                _ => api.put("").repeatable(),
            };
            assert_eq!(request.send().await.is_ok(), is_repeated, "{method} after {trouble}");
            assert_eq!(server.requests().len(), 1 + usize::from(is_repeated));
        }
    }
}

#[tokio::test]
async fn retry_after_is_waited_for_or_left_to_the_error() {
    let server = Scripted::start(&[&reply(429, "retry-after: 1\r\n", ""), &reply(200, "", "")]).await;
    let started = std::time::Instant::now();
    client(&server.url).get("").send().await.unwrap();
    assert!(started.elapsed() >= Duration::from_secs(1));

    let dates = "date: Wed, 21 Oct 2015 07:28:00 GMT\r\nretry-after: Wed, 21 Oct 2015 07:30:00 GMT\r\n";
    let server = Scripted::start(&[&reply(503, dates, "")]).await;
    let error = client(&server.url).get("").send().await.unwrap_err();
    assert_eq!(error.retry_after(), Some(Duration::from_secs(120)));
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_request_ends_within_the_calls_time_and_is_not_sent_twice() {
    let server = Scripted::start(&[SILENCE]).await;
    let api = client(&server.url);
    let sending = tokio::spawn(api.get("").query("key", "in-the-query").timeout(Duration::MAX).send());
    while server.requests().is_empty() {
        tokio::task::yield_now().await;
    }
    tokio::time::pause();
    let error = sending.await.unwrap().unwrap_err();
    assert_eq!(error.code(), ErrorCode::NetworkFailure);
    assert!(error.message().starts_with("GET / failed: no whole answer within 2"), "{error:?}");
    assert!(api.get("").send().await.unwrap_err().message().contains("time is used up"));
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_slow_change_gets_all_the_calls_time_and_then_some_to_settle() {
    let server = Scripted::start(&[SILENCE]).await;
    let sending = tokio::spawn(
        RequestBuilder::<ResourceModel>::new()
            .create::<()>(ResourceModel::default())
            .http(&server.url)
            .unwrap()
            .post("")
            .send(),
    );
    while server.requests().is_empty() {
        tokio::task::yield_now().await;
    }
    tokio::time::pause();
    let error = sending.await.unwrap().unwrap_err();
    assert!(error.message().contains("no whole answer within 5"), "{error:?}");
    assert_eq!(error.retry_after(), Some(Duration::from_secs(30)));
}

#[tokio::test]
async fn fetch_asks_again_after_junk_if_that_is_safe() {
    let server =
        Scripted::start(&[&reply(200, "", "<html>"), &reply(200, "", "<html>"), &reply(200, "", "7")]).await;
    let api = client(&server.url);
    assert_eq!(api.post("").fetch::<u8>().await.unwrap_err().code(), ErrorCode::ServiceInternalError);
    assert_eq!(api.get("").fetch::<u8>().await.unwrap(), 7);
}

#[tokio::test]
async fn nothing_follows_a_redirect_or_a_link_to_another_host() {
    let other = Scripted::start(&[&reply(404, "", "")]).await;
    let server = Scripted::start(&[&reply(307, &format!("location: {}/x\r\n", other.url), "")]).await;
    let api = client(&server.url).header("x-api-key", "a-header-key");
    let error = api.get("").send().await.map_status(404, ErrorCode::NotFound).unwrap_err();
    assert!(error.code() == ErrorCode::GeneralServiceException && error.message().contains("another host"));
    assert_eq!(api.get_link(&other.url).send().await.unwrap_err().code(), ErrorCode::InvalidRequest);
    assert_eq!(other.connections(), 0);
}

#[tokio::test]
async fn a_redirect_on_the_same_host_never_turns_a_change_into_a_read() {
    for (status, second) in [(307, Some("POST /moved")), (303, Some("GET /moved")), (301, None)] {
        let server =
            Scripted::start(&[&reply(status, "location: /moved\r\n", ""), &reply(200, "", "")]).await;
        let outcome = client(&server.url).post("").json(&1).send().await;
        assert_eq!(outcome.is_ok(), second.is_some());
        let sent = server.requests().get(1).map(|request| request.split(" HTTP").next().unwrap().to_owned());
        assert_eq!(sent.as_deref(), second);
    }
    let server = Scripted::start(&[&reply(302, "location: /again\r\n", "")]).await;
    let error = client(&server.url).get_link("/page?n=2").send().await.unwrap_err();
    assert_eq!(error.message(), "GET /page failed: it was redirected more than 5 times");
}

#[tokio::test]
async fn junk_is_the_services_fault_and_is_not_quoted() {
    #[derive(Debug, serde::Deserialize)]
    struct Made {
        #[serde(rename = "ids")]
        _ids: Vec<u64>,
    }
    let cases = [
        ("<html>", ErrorCode::ServiceInternalError, "a body that is not JSON"),
        (r#"{"ids":[1,"hunter2"]}"#, ErrorCode::GeneralServiceException, "another kind at `ids[1]`"),
        ("{}", ErrorCode::GeneralServiceException, "missing field `ids`"),
    ];
    for (body, code, reason) in cases {
        let server = Scripted::start(&[&reply(200, "", body)]).await;
        let error = client(&server.url).get("").send().await.unwrap().json::<Made>().unwrap_err();
        assert!(error.code() == code && error.message().contains(reason), "{error:?}");
        assert!(!format!("{error:?}").contains("hunter2"));
    }

    let server = Scripted::start(&[&reply(200, "", &" ".repeat(33 << 20))]).await;
    assert!(client(&server.url).get("").send().await.unwrap_err().message().contains("limit of 32 MiB"));

    let server = Scripted::start(&[&reply(200, "", "")]).await;
    let request = client(&server.url.replace("http", "https")).get("").query("key", "hunter2");
    let error = request.send().await.unwrap_err();
    assert!(
        error.code() == ErrorCode::GeneralServiceException && !format!("{error:?}").contains("hunter2"),
        "{error:?}"
    );
}
