//! The suite on hooks with one fault each, and the configuration that says when a hook is called.

mod plain;

use cfn_local::contract::{HookSuite, Report, SetupError};
use cfn_local::hook::{FailureMode, Hook, HookAction, Request};
use cfn_local::{Fault, Handler, Settings};
use cfn_schema::HookSchema;
use serde_json::{Value, json};

const DOOR: &str = "Test::Shop::Door";

fn hook_with(handler: Handler) -> Hook {
    let document = plain::schema(&["Test::Shop::D*", "STACK"]);
    Hook::new(HookSchema::from_value(document, "absent/guard.json").unwrap(), handler)
}

/// Demands that a door is locked, but for the one `fault` that it is given.
async fn judge(request: Value, fault: &str) -> Value {
    let target = &request["requestData"]["targetName"];
    let refusal = match plain::model_of(&request).await {
        _ if target != DOOR && target != "STACK" => (fault != "any target").then_some("UnsupportedTarget"),
        _ if fault == "no download" && request["requestData"]["payload"].is_string() => {
            Some("InternalFailure")
        }
        None => (fault != "fails open").then_some("InternalFailure"),
        Some(model) if target == "STACK" => (model["template"] != "locked").then_some("NonCompliant"),
        Some(model) => {
            let properties = &model["resourceProperties"];
            let locked = &properties["Locked"];
            let is_locked = match fault {
                "truthy" => *locked == true || locked.is_string(),
                "not false" => *locked != false && *locked != "false",
                "lenient" => true,
                "strict" => false,
                "closed" if properties.as_object().unwrap().len() > 1 => false,
                _ => *locked == true || *locked == "true",
            };
            (!is_locked).then_some(if fault == "odd code" { "Naughty" } else { "NonCompliant" })
        }
    };
    plain::answer(&request, refusal)
}

/// `invalid` are the properties of the door that must be refused.
async fn run(fault: &'static str, invalid: Value) -> Result<Report, SetupError> {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, door: &Value, template: &str| {
        let models = json!({ DOOR: { "resourceProperties": door }, "STACK": { "template": template } });
        std::fs::write(folder.path().join(format!("inputs_1_{name}.json")), models.to_string()).unwrap();
    };
    for name in ["pre_create", "pre_update", "pre_delete"] {
        write(name, &json!({ "Locked": true }), "locked");
    }
    if !invalid.is_null() {
        write("invalid", &invalid, "open");
    }
    let hook = hook_with(Handler::function(move |request| judge(request, fault)));
    HookSuite::new(&hook, folder.path()).run().await
}

#[tokio::test]
async fn each_fault_fails_its_own_check_first_and_a_sound_hook_none() {
    for (fault, first_failure) in [
        ("none", None),
        ("strict", Some("hook_valid_input")),
        ("lenient", Some("hook_invalid_input")),
        ("odd code", Some("hook_invalid_input")),
        ("any target", Some("hook_unknown_target")),
        ("truthy", Some("hook_strings")),
        ("no download", Some("hook_served_payload")),
        ("fails open", Some("hook_refused_payload")),
        ("closed", Some("hook_newer_property")),
    ] {
        let report = run(fault, json!({ "Locked": false })).await.unwrap();
        assert_eq!(report.failures().next().map(|check| check.name), first_failure, "{fault}: {report}");
        assert!(first_failure.is_some() || report.warnings.is_empty(), "{report}");
    }
}

#[tokio::test]
async fn false_as_a_string_is_tried_even_if_no_input_has_it() {
    let report = run("truthy", json!({})).await.unwrap();
    assert!(
        report.to_string().contains(r#"refused with /Locked = false, but approved with "false""#),
        "{report}"
    );
}

#[tokio::test]
async fn to_approve_a_dynamic_reference_is_only_a_warning() {
    let report = run("not false", json!({ "Locked": false })).await.unwrap();
    report.assert_passed();
    assert_eq!(Vec::from_iter(report.warnings.iter().map(|warning| warning.name)), ["hook_unresolved_value"]);
}

#[tokio::test]
async fn the_suite_does_not_start_without_an_input_that_must_fail() {
    let error = run("none", Value::Null).await.unwrap_err().to_string();
    assert!(error.contains("inputs_1_invalid_pre_create.json is missing"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn callbacks_are_followed_but_a_lambda_hook_has_three_calls() {
    let patient = || {
        hook_with(Handler::function(async |request: Value| {
            let context = &request["requestContext"];
            let calls = context["callbackContext"]["calls"].as_u64().unwrap_or_default() + 1;
            assert_eq!(context["invocation"], calls);
            let status = if calls < 4 { "IN_PROGRESS" } else { "SUCCESS" };
            json!({ "hookStatus": status, "callbackContext": { "calls": calls }, "callbackDelaySeconds": 5 })
        }))
    };
    let request = Request::new(HookAction::Create, DOOR, json!({ "resourceProperties": {} }));
    let settings = Settings::default();
    assert!(request.run(&patient(), &settings, |_| ()).await.is_ok());
    let outcome = request.run(&patient().into_lambda_hook(&settings), &settings, |_| ()).await;
    assert!(matches!(outcome, Err(Fault::TooManyCalls(3))), "{outcome:?}");
}

fn configured(configuration: Value) -> Result<Hook, String> {
    let hook = hook_with(Handler::function(async |_| Value::Null));
    hook.with_configuration(json!({ "CloudFormationConfiguration": { "HookConfiguration": configuration } }))
}

#[test]
fn filters_narrow_what_the_schema_names() {
    let one = json!([{ "TargetName": DOOR, "Action": "DELETE", "InvocationPoint": "PRE_PROVISION" }]);
    let roles = json!({ "Include": ["arn:aws:iam::123456789012:role/*"] });
    // Whether it is called for creating a door, for deleting one, and for creating the stack `shop`.
    for (configuration, expected) in [
        (json!({}), [true, true, true]),
        (json!({ "HookInvocationStatus": "DISABLED" }), [false; 3]),
        (json!({ "TargetStacks": "NONE" }), [false; 3]),
        (json!({ "TargetOperations": ["STACK"] }), [false, false, true]),
        (json!({ "TargetFilters": { "Actions": ["Create"] } }), [true, false, true]),
        (json!({ "TargetFilters": { "TargetNames": ["Test::*"] } }), [true, true, false]),
        (json!({ "TargetFilters": { "Targets": one } }), [false, true, false]),
        (
            json!({ "StackFilters": { "StackNames": { "Include": ["sh*"], "Exclude": ["shop"] } } }),
            [false; 3],
        ),
        (
            json!({ "StackFilters": { "StackNames": { "Include": ["sh*"] }, "StackRoles": roles } }),
            [false; 3],
        ),
        (
            json!({ "StackFilters": { "FilteringCriteria": "ANY", "StackNames": { "Include": ["sh*"] }, "StackRoles": roles } }),
            [true; 3],
        ),
    ] {
        let hook = configured(configuration.clone()).unwrap();
        let questions =
            [(HookAction::Create, DOOR), (HookAction::Delete, DOOR), (HookAction::Create, "STACK")];
        assert_eq!(
            questions.map(|(action, target)| hook.applies_to(action, target, "shop")),
            expected,
            "{configuration}"
        );
        assert!(!hook.applies_to(HookAction::Create, "Test::Shop::Window", "shop"));
    }
    assert_eq!(configured(json!({ "FailureMode": "WARN" })).unwrap().failure_mode(), FailureMode::Warn);
}

#[test]
fn a_mistyped_configuration_is_refused_with_its_place() {
    for (configuration, cause) in [
        (json!({ "FailureMod": "WARN" }), "FailureMod"),
        (json!({ "TargetOperations": ["RESOURCES"] }), "TargetOperations"),
        (json!({ "TargetFilters": { "Actions": ["MAKE"] } }), "TargetFilters"),
        (json!({ "TargetFilters": { "TargetNames": [] } }), "a list is empty"),
        (json!({ "Properties": { "Wort": "x" } }), "/Wort"),
    ] {
        let error = configured(configuration).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
