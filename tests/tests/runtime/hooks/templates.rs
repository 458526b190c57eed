//! The same rule in templates and change sets, and functions for those as a whole.

use cfn_handler::hook::{Action, ChangeSet, Finding, Template, Untyped, Verdict};
use cfn_tests::guard::{Hook, Request};
use serde_json::{Value, json};

use super::{QUEUE, assert_passed, assert_refused, encrypted, request, seen};

const YAML: &str = "Resources:
  Inbox:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-in
      SqsManagedSseEnabled: no
  Topic:
    Type: AWS::SNS::Topic
  Outbox:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: !Ref Encrypt
";

fn stack(template: &str) -> Value {
    request("CREATE", "STACK", json!({ "template": template }))
}

fn queues(ids: &[&str]) -> String {
    let resources: Value = ids.iter().map(|id| (*id, json!({ "Type": QUEUE }))).collect();
    json!({ "Resources": resources }).to_string()
}

fn statements(response: &Value) -> Vec<&str> {
    let annotations = response["annotations"].as_array().unwrap();
    annotations.iter().map(|annotation| annotation["statusMessage"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn the_rule_judges_each_resource_of_its_type_and_gives_its_line() {
    let response = Hook::new().resource(encrypted).handle(stack(YAML)).await;
    let expected = [
        "Inbox (AWS::SQS::Queue, line 2): /SqsManagedSseEnabled: must stay on",
        "Outbox (AWS::SQS::Queue, line 9): /SqsManagedSseEnabled: cannot be checked, since it comes from a \
         function or a macro",
    ];
    assert_eq!(statements(&response), expected);
}

#[tokio::test]
async fn in_an_update_each_resource_has_its_own_action() {
    let model =
        json!({ "template": queues(&["Kept", "New"]), "previousTemplate": queues(&["Gone", "Kept"]) });
    let seen = seen(request("UPDATE", "STACK", model), |request| {
        format!("{} {} {}", request.action(), request.logical_id(), request.previous().is_some())
    });
    assert_eq!(seen.await, ["UPDATE Kept true", "CREATE New false", "DELETE Gone false"]);
}

#[tokio::test]
async fn a_changed_condition_or_loop_may_create_or_delete() {
    let under = |condition: &str| {
        format!(
            "Conditions: {{Wanted: {condition}}}\nResources: {{Q: {{Type: AWS::SQS::Queue, Condition: Wanted}}}}"
        )
    };
    let looped = |items: &str| {
        format!("Resources: {{Fn::ForEach::Q: [N, {items}, {{Q: {{Type: AWS::SQS::Queue}}}}]}}")
    };
    for (before, after, expected) in [
        (under("!Equals [a, a]"), under("!Equals [a, a]"), "UPDATE"),
        (under("!Equals [a, a]"), under("!Equals [a, b]"), "UPDATE CREATE DELETE"),
        (queues(&["Q"]), under("!Equals [a, b]"), "UPDATE DELETE"),
        (under("!Equals [a, b]"), queues(&["Q"]), "UPDATE CREATE"),
        (looped("[a, b]"), looped("[b, a]"), "UPDATE"),
        (looped("[a, b]"), looped("[a]"), "UPDATE DELETE"),
        (looped("[a]"), looped("[a, b]"), "UPDATE CREATE"),
    ] {
        let model = json!({ "template": after, "previousTemplate": before });
        let actions = seen(request("UPDATE", "STACK", model), |request| request.action().to_string()).await;
        assert_eq!(actions.join(" "), expected, "{before} -> {after}");
    }
}

#[tokio::test]
async fn an_unreadable_previous_template_matters_only_to_a_rule_for_removals() {
    let update = |previous: &str| {
        request("UPDATE", "STACK", json!({ "template": queues(&["A"]), "previousTemplate": previous }))
    };
    let of_queues = Hook::new().resource(encrypted);
    // The schema has no buckets under preDelete.
    let of_buckets = Hook::new().untyped("AWS::S3::*", async |_: Request<Untyped>| Ok(Verdict::pass()));
    for previous in ["Transform: Mine\nThings: {a: 1}", "Resources: {Fn::Transform: {Name: AWS::Include}}"] {
        assert_refused(
            &of_queues.handle(update(previous)).await,
            "NonCompliant",
            "what is removed is not known",
        );
        let mut without_queues = update(previous);
        without_queues["requestData"]["targetModel"]["template"] = queues(&[]).into();
        assert_passed(&of_buckets.handle(without_queues).await);
    }
    assert_eq!(of_queues.handle(update("{}")).await["annotations"][0]["status"], "SKIPPED");

    let garbled = request("DELETE", "STACK", json!({ "error": "denied" }));
    assert_refused(&of_queues.handle(garbled).await, "InvalidRequest", "no `template`");
}

#[test]
fn a_template_can_be_read_for_a_unit_test() {
    let template: Template = "Resources: {A: {Type: My::Org::Disk::MODULE}}".parse().unwrap();
    assert!(template.resources().unwrap()[0].expands());
}

#[tokio::test]
async fn a_template_that_could_hide_a_resource_is_refused() {
    let hook = Hook::new().resource(encrypted);
    let off = "{Type: AWS::SQS::Queue, Properties: {SqsManagedSseEnabled: false}}";
    let on = "{Type: AWS::SQS::Queue}";
    for (template, reason) in [
        (format!("Transform: Rewriter\nResources: {{A: {on}}}"), "a macro can change any resource"),
        ("Resources: {Fn::Transform: {Name: AWS::Include}}".into(), "it can add resources"),
        (format!("Resources:\n  A: {off}\n  A: {on}"), "repeated at line 3"),
        (format!("Transform: AWS::Mine\nResources: {{A: {on}}}"), "a macro can change any resource"),
        (format!("Resources:\n  A: {on}\n  # note\u{2028}  B: {off}"), "end a line"),
        ("Resources: {A: {Type: 'AWS::SQS::Queue '}}".into(), "not written out"),
        (format!("Resources: {{A: {}}}", off.replace("false", "!<!Ref> True")), "comes from a function"),
        (
            format!("%TAG !e! !R\n---\nResources: {{A: {}}}", off.replace("false", "!e!ef True")),
            "comes from a function",
        ),
        ("Resources: {A: {Type: !Ref Kind}}".into(), "not written out"),
        (format!("Resources:\n  Fn::ForEach::Q: [N, [a], {{'Q${{N}}': {off}}}]"), "must stay on"),
        (
            format!("Resources:\n  A: &a {on}\n  B: {{<<: *a, Properties: {{SqsManagedSseEnabled: off}}}}"),
            "B",
        ),
        ("Resources: {A: {Type: AWS::SQS::Queue, Properties: !If [C, {}, {}]}}".into(), "cannot be checked"),
    ] {
        assert_refused(&hook.handle(stack(&template)).await, "NonCompliant", reason);
    }
    for (template, reason) in [("", "no template"), ("good", "no `Resources`"), ("Resources: [", "line 1")] {
        assert_refused(&hook.handle(stack(template)).await, "InvalidRequest", reason);
    }
}

#[tokio::test]
async fn what_sam_expands_is_noted_as_unseen() {
    let template =
        "Transform: AWS::Serverless-2016-10-31\nResources: {Api: {Type: AWS::Serverless::Function}}";
    let response = Hook::new().resource(encrypted).handle(stack(template)).await;
    assert_passed(&response);
    assert_eq!(
        [&response["annotations"][0]["annotationName"], &response["annotations"][0]["status"]],
        ["Api", "SKIPPED"]
    );
}

#[tokio::test]
async fn a_type_that_the_schema_names_and_no_function_takes_is_refused_in_a_template_too() {
    let response =
        Hook::new().resource(encrypted).handle(stack("Resources: {B: {Type: AWS::S3::Bucket}}")).await;
    assert_refused(&response, "UnsupportedTarget", "B (AWS::S3::Bucket, line 1)");
}

#[tokio::test]
async fn a_function_for_the_whole_template_sees_all_of_it_and_an_empty_one_on_deletion() {
    let hook = Hook::new().template(async |request: Request<Template>| {
        let ids: Vec<_> =
            request.target().resources()?.iter().map(|resource| resource.logical_id()).collect();
        Ok(Finding::new("", format!("{} of [{}]", request.action(), ids.join(" "))).into())
    });
    assert_refused(
        &hook.handle(stack(YAML)).await,
        "NonCompliant",
        "orders (STACK): CREATE of [Inbox Topic Outbox]",
    );
    let deletion = request("DELETE", "STACK", json!({ "template": "", "previousTemplate": "" }));
    assert_refused(&hook.handle(deletion).await, "NonCompliant", "DELETE of []");
}

/// In the spelling of AWS's guide, and in that of its Java library.
fn change_sets() -> [Value; 2] {
    let changes = [
        ("Inbox", "UPDATE", json!({ "DelaySeconds": "1" }), json!({ "DelaySeconds": "2" })),
        ("Outbox", "CREATE", json!(null), json!({ "DelaySeconds": "{{changeSet:KNOWN_AFTER_APPLY}}" })),
        ("Spare", "DELETE", json!({ "DelaySeconds": "3" }), json!(null)),
    ];
    let text = |side: &Value| (!side.is_null()).then(|| side.to_string());
    let context = |side: &Value| (!side.is_null()).then(|| json!({ "Properties": side }).to_string());
    let of_guide = changes.iter().map(|(id, action, before, after)| {
        json!({
            "logicalResourceId": id, "resourceType": QUEUE, "action": action, "lineNumber": 4,
            "beforeContext": context(before), "afterContext": context(after),
        })
    });
    let of_java = changes.iter().map(|(id, action, before, after)| {
        json!({
            "LogicalResourceId": id, "ResourceType": QUEUE, "Action": action, "LineNumber": null,
            "PreviousResourceProperties": text(before), "ResourceProperties": text(after),
        })
    });
    let models = [
        json!({ "template": YAML, "changedResources": of_guide.collect::<Value>() }),
        json!({ "Template": YAML, "ChangedResources": of_java.collect::<Value>() }),
    ];
    models.map(|model| request("CREATE", "CHANGE_SET", model))
}

#[tokio::test]
async fn the_rule_judges_each_change_and_each_removal() {
    for change_set in change_sets() {
        let seen = seen(change_set, |request| {
            let before = request.previous().map(|queue| &queue.delay_seconds);
            format!(
                "{} {} {before:?} {:?}",
                request.action(),
                request.logical_id(),
                request.target().delay_seconds
            )
        });
        let expected =
            ["UPDATE Inbox Some(1) 2", "CREATE Outbox None Unresolved(Pending)", "DELETE Spare None 3"];
        assert_eq!(seen.await, expected);
    }
}

#[tokio::test]
async fn a_function_for_the_whole_change_set_sees_each_change() {
    let hook = Hook::new().change_set(async |request: Request<ChangeSet>| {
        assert_eq!(request.target().template()?.resources()?.len(), 3);
        let removals =
            request.target().changes().iter().filter(|change| change.action() == Ok(Action::Delete));
        Ok(removals
            .map(|change| Finding::new("", format!("removes {}", change.logical_id())))
            .collect::<Verdict>())
    });
    for change_set in change_sets() {
        assert_refused(&hook.handle(change_set).await, "NonCompliant", "removes Spare");
    }
}

#[tokio::test]
async fn a_change_without_its_properties_or_with_an_unknown_action_is_refused() {
    let hook = Hook::new().resource(encrypted);
    for (action, reason) in
        [("CREATE", "did not send it"), ("IMPORT", "did not send it"), ("SYNC", "its action is not")]
    {
        let change = json!({ "logicalResourceId": "Inbox", "resourceType": QUEUE, "action": action });
        let change_set = request("CREATE", "CHANGE_SET", json!({ "changedResources": [change] }));
        assert_refused(&hook.handle(change_set).await, "NonCompliant", reason);
    }
}
