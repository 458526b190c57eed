//! `custom` holds a function to CloudFormation's rules for `Custom::` resources.
//!
//! These functions are closures. What needs a process is in the tests of `cargo cfn invoke --custom`.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use cfn_local::custom::{Exchange, Function, NoAnswer, Request, invented_id};
use cfn_local::{Bootstrap, Handler, Settings};
use serde_json::{Value, json};

const TYPE: &str = "Custom::Thing";

/// One HTTP request to the ResponseURL, which a test may spoil.
#[derive(Clone)]
struct Upload {
    method: &'static str,
    url: String,
    content_type: &'static str,
    is_chunked: bool,
    answer: Value,
}

impl Upload {
    fn sound(request: &Value) -> Self {
        let mut answer = json!({ "Status": "SUCCESS", "PhysicalResourceId": "one", "Data": { "Size": "8" } });
        for key in ["StackId", "RequestId", "LogicalResourceId"] {
            answer[key] = request[key].clone();
        }
        let url = request["ResponseURL"].as_str().unwrap().into();
        Self { method: "PUT", url, content_type: "", is_chunked: false, answer }
    }

    fn send(self) {
        let Self { method, content_type, .. } = self;
        let (host, target) = self.url.strip_prefix("http://").unwrap().split_once('/').unwrap();
        let body = self.answer.to_string();
        let rest = match self.is_chunked {
            true => format!("transfer-encoding: chunked\r\n\r\n{:x}\r\n{body}\r\n0\r\n\r\n", body.len()),
            false => format!("content-length: {}\r\n\r\n{body}", body.len()),
        };

        let mut stream = TcpStream::connect(host).unwrap();
        let head =
            format!("{method} /{target} HTTP/1.1\r\nconnection: close\r\ncontent-type: {content_type}");
        stream.write_all(format!("{head}\r\n{rest}").as_bytes()).unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}

type Edit = fn(&mut Upload);

/// Sends `request` to a function that makes one upload for each of `edits`.
async fn exchange(request: Request, edits: &[Edit]) -> Exchange {
    let edits = edits.to_vec();
    let handler = Handler::function(move |request| {
        let edits = edits.clone();
        async move {
            for edit in edits {
                let mut upload = Upload::sound(&request);
                edit(&mut upload);
                tokio::task::spawn_blocking(|| upload.send()).await.unwrap();
            }
            Value::Null
        }
    });
    request.send(&Function::new(handler), &Settings::default()).await
}

fn create() -> Request {
    Request::create(TYPE, json!({}))
}

#[tokio::test]
async fn a_request_is_what_a_stack_sends_and_its_url_is_masked() {
    let update = Request::update(TYPE, "one", json!({ "On": false }), json!({ "Size": 8 }));
    let update = update.in_stack("arn:stack/shop/1", "Books").request_id("first");
    let has_escapes: Edit = |upload| assert!(upload.url.contains("/arn%3Astack/shop/1%7CBooks%7Cfirst?"));
    let Exchange { request, outcome, warnings, .. } = exchange(update, &[has_escapes]).await;

    let token = "arn:aws:lambda:us-east-1:123456789012:function:TypeFunction";
    let expected = json!({
        "LogicalResourceId": "Books",
        "OldResourceProperties": { "On": "false", "ServiceToken": token },
        "PhysicalResourceId": "one",
        "RequestId": "first",
        "RequestType": "Update",
        "ResourceProperties": { "Size": "8", "ServiceToken": token },
        "ResourceType": TYPE,
        "ResponseURL": "****",
        "ServiceToken": token,
        "StackId": "arn:stack/shop/1",
    });
    assert_eq!(request, expected);
    let answer = outcome.unwrap();
    assert!(answer.is_success() && warnings.is_empty());
    assert_eq!((answer.physical_id(), &answer.data()["Size"]), ("one", &json!("8")));
}

#[tokio::test]
async fn each_broken_rule_is_named() {
    let cases: [(Edit, &str); 13] = [
        (|upload| upload.answer = json!([]), "not a JSON object"),
        (|upload| upload.answer["Status"] = "OK".into(), "Status must be"),
        (|upload| upload.answer["Status"] = "FAILED".into(), "needs a Reason"),
        (|upload| upload.answer["StackId"] = "other".into(), "StackId must be"),
        (|upload| upload.answer["RequestId"] = Value::Null, "RequestId must be"),
        (|upload| upload.answer["PhysicalResourceId"] = "".into(), "1 to 1024 bytes"),
        (|upload| upload.answer["PhysicalResourceId"] = "é".repeat(513).into(), "1 to 1024 bytes"),
        (|upload| upload.answer["PhysicalResourceId"] = "two".into(), "Delete must not change"),
        (|upload| upload.answer["Data"] = "text".into(), "Data must be"),
        (|upload| upload.method = "POST", "not PUT"),
        (|upload| upload.is_chunked = true, "no Content-Length"),
        (|upload| upload.url = upload.url.replace('%', "%25"), "not that of the request's ResponseURL"),
        (
            |upload| upload.url.truncate(upload.url.find('?').unwrap()),
            "not that of the request's ResponseURL",
        ),
    ];
    for (edit, expected) in cases {
        let outcome = exchange(Request::delete(TYPE, "one", json!({})), &[edit]).await.outcome;
        let text = outcome.unwrap_err().to_string();
        assert!(text.contains(expected), "{expected} is not in: {text}");
    }
}

#[tokio::test]
async fn an_answer_may_have_4096_bytes_and_a_longer_one_still_names_its_resource() {
    fn pad(upload: &mut Upload, bytes: usize) {
        upload.answer["Reason"] = "".into();
        upload.answer["Reason"] = "x".repeat(bytes - upload.answer.to_string().len()).into();
    }
    assert!(exchange(create(), &[|upload| pad(upload, 4096)]).await.outcome.is_ok());

    let refused = exchange(create(), &[|upload| pad(upload, 4097)]).await.outcome.unwrap_err();
    assert!(matches!(refused, NoAnswer::TooLarge { bytes: 4097, .. }));
    assert_eq!(refused.physical_id(), Some("one"));
}

#[tokio::test]
async fn what_may_work_in_a_real_stack_is_only_a_warning() {
    let cases: [(&[Edit], &str); 3] = [
        (&[|upload| upload.content_type = "application/json"], "has a Content-Type"),
        (&[|upload| upload.url = upload.url.replace("%3A", ":")], "escapes"),
        (&[|_| (), |upload| upload.answer["Status"] = "FAILED".into()], "two different answers"),
    ];
    for (edits, expected) in cases {
        let Exchange { outcome, warnings, .. } = exchange(create(), edits).await;
        assert!(outcome.unwrap().is_success());
        assert!(warnings.len() == 1 && warnings[0].contains(expected), "{warnings:?}");
    }
    assert!(exchange(create(), &[|_| (), |_| ()]).await.warnings.is_empty());
}

#[tokio::test]
async fn no_echo_hides_the_data_wherever_it_is_repeated() {
    let leak: Edit = |upload| {
        upload.answer["NoEcho"] = true.into();
        upload.answer["Data"] = json!({ "Key": "hunter2", "Pin": 7 });
        upload.answer["Reason"] = format!("made hunter2 for {}", upload.url).into();
    };
    let exchange = exchange(create(), &[leak]).await;
    let shown = format!("{exchange:?}");
    assert!(!shown.contains("hunter2") && !shown.contains("Signature"), "{shown}");

    let answer = exchange.outcome.unwrap();
    assert!(answer.is_no_echo());
    assert_eq!(answer.data()["Key"], "hunter2");
    assert_eq!(answer.masked()["Data"], json!({ "Key": "****", "Pin": "****" }));
}

#[tokio::test]
async fn a_missing_answer_is_reported_without_the_wait() {
    let missing = exchange(create(), &[]).await.outcome.unwrap_err();
    assert!(missing.was_sent());
    assert!(missing.to_string().ends_with("would wait for ServiceTimeout (3600 s), and then fail"));
}

#[tokio::test(start_paused = true)]
async fn service_timeout_ends_a_function_that_is_still_at_work() {
    let stuck = Function::new(Handler::function(|_| std::future::pending()));
    let request = Request::create(TYPE, json!({ "ServiceTimeout": 5 }));
    let outcome = request.send(&stuck, &Settings::default()).await.outcome;
    assert_eq!(outcome.unwrap_err(), NoAnswer::TimedOut(Duration::from_secs(5)));
}

#[tokio::test]
async fn a_bad_timeout_or_a_missing_program_sends_nothing() {
    for timeout in [json!(0), json!("3601"), json!("soon"), json!([])] {
        let request = Request::create(TYPE, json!({ "ServiceTimeout": timeout }));
        assert!(!exchange(request, &[|_| ()]).await.outcome.unwrap_err().was_sent());
    }

    let absent = Function::new(Handler::process(Bootstrap::new("./no-such-program")));
    assert!(!create().send(&absent, &Settings::default()).await.outcome.unwrap_err().was_sent());
}

#[test]
fn an_invented_id_looks_like_cloudformations() {
    let id = invented_id(&Settings::default().new_stack_id("shop"), "Books");
    let suffix = id.strip_prefix("shop-Books-").unwrap();
    assert!(suffix.len() == 12 && suffix.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit()));
}
