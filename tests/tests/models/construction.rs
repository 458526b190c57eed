//! Builders, and the views of tagged unions.

use cfn_handler::{Build, ErrorCode, Resource, Tagged};
use serde_json::{Value, json};

use crate::hazards::branches::{
    Alarm, AlarmBranch, AlarmBranch_, BareBranch, LoginBranch, ResourceModel, SharedBranch,
};

fn model(properties: Value) -> ResourceModel {
    ResourceModel::from_properties(properties).unwrap()
}

fn alarm(alarm: Value) -> Alarm {
    model(json!({ "Alarm": alarm })).alarm.unwrap()
}

#[test]
fn a_builder_takes_properties_by_name_in_any_order() {
    let named = AlarmBranch::builder().r#type("t").into(3).build_("b").build();
    let built =
        ResourceModel::builder().named(named).alarm(Alarm::builder().kind("never").build()).id("i").build();
    let expected =
        json!({ "Id": "i", "Named": { "Build": "b", "Into": 3, "Type": "t" }, "Alarm": { "Kind": "never" } });
    assert_eq!(json!(built), expected);
}

#[test]
fn a_branch_has_its_own_properties_in_its_own_types() {
    let count = alarm(json!({ "Kind": "count", "Limit": "8" }));
    assert_eq!(count.branch().unwrap(), AlarmBranch_::Count { limit: &8, window: None });
    let text = alarm(json!({ "Kind": "text", "Limit": "8", "Window": "true" }));
    assert_eq!(text.branch().unwrap(), AlarmBranch_::Text { limit: Some(&"8".into()), window: Some(&true) });
    let not = alarm(json!({ "Kind": "not", "Limit": { "Kind": "never" } }));
    let AlarmBranch_::Not { limit } = not.branch().unwrap() else { panic!("{not:?}") };
    assert_eq!(limit.branch().unwrap(), AlarmBranch_::Never {});

    let others = model(json!({ "Shared": { "Kind": "a", "Right": "1" }, "Bare": { "Kind": "off" } }));
    assert_eq!(
        others.shared.unwrap().branch().unwrap(),
        SharedBranch::A { left: None, mode: None, right: Some(&1) }
    );
    assert_eq!(others.bare.unwrap().branch().unwrap(), BareBranch::Off {});
}

#[test]
fn branches_that_only_constrain_have_a_view_that_hides_secrets() {
    let login =
        model(json!({ "Login": { "Way": "password", "User": "ann", "Password": "hunter2" } })).login.unwrap();
    let branch = login.branch().unwrap();
    // A write-only property is absent from what READ returns, though its branch requires it.
    assert_eq!(branch, LoginBranch::Password { user: &"ann".into(), password: Some(&"hunter2".into()) });
    assert_eq!(format!("{branch:?}"), "Password { .. }");
}

#[test]
fn a_value_that_fits_no_branch_is_an_error() {
    let cases = [
        (json!({ "Kind": "novel" }), "Alarm has no branch: its Kind is missing, or is none"),
        (json!({ "Kind": "count" }), "Count requires Limit"),
        (json!({ "Kind": "count", "Limit": "many" }), "Limit is not of the type"),
    ];
    for (value, reason) in cases {
        let error = alarm(value).branch().unwrap_err();
        assert!(error.code() == ErrorCode::InvalidRequest && error.message().contains(reason), "{error:?}");
    }
    assert!(!include_str!("../../goldens/branches.rs").contains("UntaggedBranch"));
}
