//! Whatever goes wrong, the hook refuses and says why.

use cfn_handler::Error;
use cfn_handler::hook::Verdict;
use cfn_tests::guard::aws_sqs_queue::ResourceModel as Queue;
use cfn_tests::guard::{Hook, Request};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use super::{QUEUE, assert_passed, assert_refused, create, encrypted, for_lambda_hook, request};

const GOOD: &str = r#"{ "template": "Resources: {Inbox: {Type: AWS::SQS::Queue}}" }"#;

/// A request whose payload's URL gives these statuses and bodies in turn, and then no connection.
async fn served(answers: &[(u16, &'static str)]) -> Value {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut request = request("CREATE", "STACK", json!({}));
    let address = listener.local_addr().unwrap();
    request["requestData"]["payload"] = format!("http://{address}/payload?X-Amz-Signature=signed").into();

    let answers = answers.to_vec();
    tokio::spawn(async move {
        for (status, body) in answers {
            let (mut stream, _) = listener.accept().await.unwrap();
            assert!(stream.read(&mut [0; 4096]).await.unwrap() > 0);
            let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}", body.len());
            stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await.unwrap();
        }
    });
    request
}

#[tokio::test]
async fn a_payload_is_downloaded_and_tried_again_after_a_passing_fault() {
    let request = served(&[(503, ""), (200, GOOD)]).await;
    assert_passed(&Hook::new().resource(encrypted).handle(request).await);
}

#[tokio::test]
async fn a_refused_or_garbled_payload_fails_and_its_url_is_never_named() {
    for (answers, code, reason) in [
        (&[(403, GOOD)][..], "AccessDenied", "could not be downloaded: HTTP 403"),
        (&[(206, GOOD)], "GeneralServiceException", "HTTP 206"),
        (&[(500, ""); 3], "ServiceInternalError", "HTTP 500"),
        (&[(200, &GOOD[..20])], "InvalidRequest", "not valid JSON"),
        (&[(200, "[]")], "InvalidRequest", "not a JSON object"),
        (&[(200, "{}")], "InvalidRequest", "there is no template"),
        (&[], "NetworkFailure", "could not be downloaded"),
    ] {
        let response = Hook::new().resource(encrypted).handle(served(answers).await).await;
        assert_refused(&response, code, reason);
        assert!(!response.to_string().contains("signed"), "{response}");
    }
}

#[tokio::test]
async fn a_panic_an_error_and_an_unknown_target_fail_with_their_cause() {
    let hook = Hook::new().resource(async |request: Request<Queue>| {
        assert!(request.target().queue_name.get()?.is_some(), "no name");
        Err::<Verdict, _>(Error::not_found("the scanner is gone"))
    });
    let named = create(json!({ "QueueName": "inbox" }));
    let unknown = request("CREATE", "AWS::SNS::Topic", json!({ "resourceProperties": {} }));
    for (request, code, reason) in [
        (create(json!({})), "InternalFailure", "no name"),
        (named, "NotFound", "Inbox (AWS::SQS::Queue) could not be checked: the scanner is gone"),
        (unknown, "UnsupportedTarget", "Inbox (AWS::SNS::Topic) cannot be checked"),
    ] {
        let response = hook.handle(request.clone()).await;
        assert_refused(&response, code, reason);
        assert_eq!(response["clientRequestToken"], "token-1");
        assert_refused(&hook.handle(for_lambda_hook(request)).await, "InternalFailure", reason);
    }
}

#[tokio::test]
async fn a_request_without_its_target_is_refused() {
    let hook = Hook::new().resource(encrypted);
    let mut pointless = create(json!({}));
    pointless["actionInvocationPoint"] = "CREATE_POST_PROVISION".into();
    for request in [
        json!(null),
        json!({}),
        request("CREATE", QUEUE, json!({})),
        request("UPDATE", QUEUE, json!(null)),
        pointless,
    ] {
        let response = hook.handle(request).await;
        assert_eq!(response["hookStatus"], "FAILED", "{response}");
    }
    assert_refused(&hook.handle(create(json!("text"))).await, "InvalidRequest", "not an object");
}

#[tokio::test]
async fn encrypted_credentials_are_an_error_only_where_they_are_used() {
    let mut sealed = create(json!({}));
    for key in ["callerCredentials", "providerCredentials"] {
        sealed["requestData"][key] = "c2VhbGVk".into();
    }
    assert_passed(&Hook::new().resource(encrypted).handle(sealed.clone()).await);

    let hook =
        Hook::new().resource(async |request: Request<Queue>| request.aws_config().map(|_| Verdict::pass()));
    assert_refused(&hook.handle(sealed).await, "InvalidCredentials", "credentials are encrypted");
    assert_passed(&hook.handle(create(json!({}))).await);
}

/// Replaces one value of a request that must be refused. The answer may change, but only the properties can
/// make it a pass.
#[tokio::test]
async fn no_damage_to_the_envelope_turns_a_refusal_into_a_pass() {
    let hook = Hook::new().resource(encrypted);
    let whole = create(json!({ "SqsManagedSseEnabled": "false" }));
    let mut pointers = Vec::new();
    for parent in ["", "/requestData", "/requestContext"] {
        let keys = whole.pointer(parent).unwrap().as_object().unwrap().keys();
        pointers.extend(keys.map(|key| format!("{parent}/{key}")));
    }
    for pointer in pointers {
        for odd in [json!(null), json!(""), json!("x"), json!(-1), json!([]), json!({}), json!({ "a": [] })] {
            let mut damaged = whole.clone();
            *damaged.pointer_mut(&pointer).unwrap() = odd.clone();
            assert_eq!(hook.handle(damaged).await["hookStatus"], "FAILED", "{pointer} = {odd}");
        }
    }
}
