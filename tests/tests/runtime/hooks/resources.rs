//! One resource: its values, the configuration, and the verdict.

use cfn_handler::Result;
use cfn_handler::hook::{Action, Cause, Finding, Target, Untyped, Verdict};
use cfn_tests::guard::aws_sqs_queue::ResourceModel as Queue;
use cfn_tests::guard::{Hook, Request};
use serde_json::json;

use super::{QUEUE, assert_passed, assert_refused, create, encrypted, for_lambda_hook, request, seen};

#[tokio::test]
async fn false_as_a_string_is_refused_with_an_annotation() {
    let hook = Hook::new().resource(encrypted);
    let expected = json!({
        "hookStatus": "FAILED",
        "errorCode": "NonCompliant",
        "clientRequestToken": "token-1",
        "message": "Inbox (AWS::SQS::Queue): /SqsManagedSseEnabled: must stay on. Remove it",
        "annotations": [{
            "annotationName": "Inbox/SqsManagedSseEnabled",
            "status": "FAILED",
            "statusMessage": "Inbox (AWS::SQS::Queue): /SqsManagedSseEnabled: must stay on",
            "remediationMessage": "Remove it",
            "severityLevel": "HIGH",
        }],
    });
    for off in [json!(false), json!("false"), json!("False")] {
        let request = create(json!({ "SqsManagedSseEnabled": off }));
        assert_eq!(hook.handle(request.clone()).await, expected);
        assert_eq!(hook.handle(for_lambda_hook(request)).await, expected);
    }
    assert_passed(&hook.handle(create(json!({ "SqsManagedSseEnabled": "true" }))).await);
}

#[test]
fn a_target_is_recast_and_needs_nothing_but_tolerates_anything() -> Result<(), Finding> {
    let queue = Queue::from_properties(json!({
        "QueueName": "007",
        "DelaySeconds": "5",
        "DeduplicationScope": "tenant",
        "Tags": [{ "Key": "team", "Newer": 1 }, { "Ref": "AWS::NoValue" }],
        "RedrivePolicy": { "maxReceiveCount": "3" },
        "NewerThanTheSchema": [],
    }));
    assert_eq!(queue.queue_name.required()?, "007");
    assert_eq!(queue.delay_seconds.get()?, Some(&5));
    assert_eq!(queue.deduplication_scope.required()?.as_str(), "tenant");
    assert_eq!(queue.redrive_policy.at("/maxReceiveCount").integer()?, Some(3));
    let [tag] = queue.tags.items()? else { panic!("{queue:?}") };
    assert_eq!(tag.required()?.value.get()?, None);
    assert_eq!(Queue::from_properties(json!({})).queue_name.get()?, None);
    Ok(())
}

#[test]
fn a_value_that_cannot_be_known_is_not_absent_and_spoils_no_other() {
    for (written, cause) in [
        (json!("{{resolve:secretsmanager:delay}}"), Cause::DynamicReference),
        (json!({ "Ref": "Delay" }), Cause::Intrinsic),
        (json!({ "Fn::If": ["Slow", 5, { "Ref": "AWS::NoValue" }] }), Cause::Intrinsic),
        (json!("{{changeSet:KNOWN_AFTER_APPLY}}"), Cause::Pending),
        (json!("****"), Cause::Withheld),
        (json!("soon"), Cause::Unreadable),
        (json!([5]), Cause::Unreadable),
    ] {
        let queue = Queue::from_properties(json!({ "DelaySeconds": written, "QueueName": "inbox" }));
        let unresolved = queue.delay_seconds.unresolved().unwrap();
        assert_eq!((unresolved.cause(), unresolved.written()), (cause, &written));
        assert!(
            queue
                .delay_seconds
                .get()
                .unwrap_err()
                .to_string()
                .starts_with("/DelaySeconds: cannot be checked")
        );
        assert_eq!(queue.queue_name.required().unwrap(), "inbox");
    }
}

#[test]
fn what_lies_within_an_unresolved_value_is_unresolved_too() {
    let merged = json!({ "Fn::Transform": { "Name": "AWS::Include" }, "DelaySeconds": 5 });
    assert!(Queue::from_properties(merged).sqs_managed_sse_enabled.get().is_err());

    let queue = Queue::from_properties(
        json!({ "Tags": { "Ref": "Tags" }, "RedrivePolicy": { "A": { "Ref": "A" } } }),
    );
    assert!(queue.tags.items().is_err());
    assert!(queue.redrive_policy.at("/A/B").text().is_err());
    assert!(queue.redrive_policy.json().is_err());
    assert_eq!(queue.redrive_policy.at("/B/C").text(), Ok(None));
}

#[tokio::test]
async fn the_easy_rule_refuses_an_unresolved_value() {
    let request = create(json!({ "SqsManagedSseEnabled": "{{resolve:secretsmanager:on}}" }));
    let response = Hook::new().resource(encrypted).handle(request).await;
    assert_refused(
        &response,
        "NonCompliant",
        "/SqsManagedSseEnabled: cannot be checked, since it is a dynamic",
    );
}

#[tokio::test]
async fn each_action_has_its_properties_wherever_they_are_sent() {
    let named = |name: &str| json!({ "QueueName": name });
    for (action, now, before, expected) in [
        ("CREATE", named("a"), json!(null), (Action::Create, "a", None)),
        ("UPDATE", named("b"), named("a"), (Action::Update, "b", Some("a"))),
        ("DELETE", named("a"), json!(null), (Action::Delete, "a", None)),
        ("DELETE", json!({}), named("a"), (Action::Delete, "a", None)),
    ] {
        let model = json!({ "resourceProperties": now, "previousResourceProperties": before });
        let seen = seen(request(action, QUEUE, model), |request| {
            let name = |queue: &Queue| queue.queue_name.required().unwrap().clone();
            (request.action(), name(request.target()), request.previous().map(name))
        });
        assert_eq!(seen.await, [(expected.0, expected.1.into(), expected.2.map(String::from))]);
    }
}

#[tokio::test]
async fn only_a_lambda_hook_may_leave_its_action_to_the_form_of_the_target() {
    let unnamed = |now: bool, before: bool| {
        let side = |is_filled| if is_filled { json!({ "QueueName": "a" }) } else { json!({}) };
        let model = json!({ "resourceProperties": side(now), "previousResourceProperties": side(before) });
        let mut request = request("CREATE", QUEUE, model);
        request["actionInvocationPoint"].take();
        request
    };
    for (now, before, action) in
        [(true, false, Action::Create), (true, true, Action::Update), (false, true, Action::Delete)]
    {
        assert_eq!(seen(for_lambda_hook(unnamed(now, before)), |request| request.action()).await, [action]);
    }
    let hook = Hook::new().resource(encrypted);
    assert_refused(
        &hook.handle(for_lambda_hook(unnamed(false, false))).await,
        "InternalFailure",
        "actionInvocationPoint",
    );
    assert_refused(&hook.handle(unnamed(true, false)).await, "InvalidRequest", "actionInvocationPoint");
}

#[tokio::test]
async fn the_configuration_is_recast_and_gets_its_defaults() {
    for (sent, expected) in [
        (json!(null), (60, None, None)),
        (json!({ "Strict": "false", "MaxDelay": "5", "Newer": 1 }), (5, Some(false), None)),
        (json!({ "Scanner": {} }), (60, None, Some(3))),
    ] {
        let mut request = create(json!({}));
        request["hookModel"] = sent;
        let seen = seen(request, |request| {
            let settings = request.configuration();
            (settings.max_delay, settings.strict, settings.scanner.as_ref().map(|scanner| scanner.retries))
        });
        assert_eq!(seen.await, [expected]);
    }

    let mut request = create(json!({}));
    request["hookModel"] = json!({ "Strict": "perhaps" });
    let response = Hook::new().resource(encrypted).handle(request).await;
    assert_refused(&response, "InvalidTypeConfiguration", "/Strict");
}

async fn is_private(request: Request<Untyped>) -> Result<Verdict> {
    let public = request.target().at("/Access/Public");
    Ok(public
        .boolean()?
        .filter(|is_public| *is_public)
        .map(|_| public.finding("is public"))
        .into_iter()
        .collect())
}

#[tokio::test]
async fn a_wildcard_takes_its_types_and_every_function_that_applies_judges() {
    let hook = Hook::new().resource(encrypted).untyped("AWS::S?*::*", is_private);
    let properties = json!({ "Access": { "Public": "true" }, "SqsManagedSseEnabled": false });
    let model = json!({ "resourceProperties": properties });

    let response = hook.handle(request("CREATE", "AWS::S3::Bucket", model.clone())).await;
    assert_refused(&response, "NonCompliant", "Inbox (AWS::S3::Bucket): /Access/Public: is public");
    let response = hook.handle(request("CREATE", QUEUE, model.clone())).await;
    assert_eq!(response["annotations"].as_array().unwrap().len(), 2, "{response}");
    // The schema has buckets under preCreate and preUpdate only.
    assert_passed(&hook.handle(request("DELETE", "AWS::S3::Bucket", model)).await);
}

#[tokio::test]
async fn many_long_findings_stay_within_the_limits_and_name_the_resource() {
    let hook = Hook::new().resource(async |_: Request<Queue>| {
        Ok((0..500).map(|index| Finding::new(format!("/Tags/{index}"), "é".repeat(20_000))).collect())
    });
    let response = hook.handle(create(json!({}))).await;
    let message = response["message"].as_str().unwrap();
    assert!(message.starts_with("Inbox (") && message.ends_with("and 499 more findings"), "{message}");
    assert!(message.chars().count() <= 990);
    let annotations = response["annotations"].as_array().unwrap();
    assert_eq!(annotations.len(), 200);
    assert!(annotations.iter().all(|one| one["statusMessage"].as_str().unwrap().chars().count() <= 16_384));
}

#[tokio::test]
async fn a_finding_quotes_no_write_only_value_and_no_setting() {
    let hook = Hook::new().resource(async |request: Request<Queue>| {
        let passphrase = &request.target().passphrase;
        let token = request.configuration().scanner.as_ref().unwrap().token.as_ref().unwrap();
        Ok(passphrase.finding(format!("{} is weak, says {token}", passphrase.required()?)).into())
    });
    let mut request = create(json!({ "Passphrase": "open-sesame" }));
    request["hookModel"] = json!({ "Scanner": { "Token": "scanner-token" } });
    let response = hook.handle(request).await;
    assert_refused(&response, "NonCompliant", "/Passphrase: **** is weak, says ****");
    assert!(!response.to_string().contains("sesame"), "{response}");
}
