//! The goldens: one for each family of hazards in real schemas.

use cfn_handler::{ErrorCode, ListRequest, Number, Page, ProgressEvent, ReadRequest, Resource, Router};
use cfn_schema::{Provider, Validator, Violation};
use serde_json::{Value, json};

use crate::{echo, round_trip_instances, stringified};

macro_rules! goldens {
    ($($name:ident)*) => {$(
        pub mod $name {
            include!(concat!("../../goldens/", stringify!($name), ".rs"));
        }

        #[test]
        fn $name() {
            assert_eq!(round_trip_instances::<$name::ResourceModel>(concat!("fixtures/", stringify!($name), ".json")), 6);
        }
    )*};
}

goldens!(arrays branches descriptions enums kinds maps names pointers recursion references unions);

/// Sends `typed` as CloudFormation would, and expects it back as it is.
#[track_caller]
fn restored<M: Resource>(typed: Value) -> M {
    let model = M::from_properties(stringified(typed.clone())).unwrap();
    assert_eq!(json!(model), typed);
    model
}

/// What the validator says of these properties. It is empty if they are valid.
fn violations(fixture: &str, mut sent: Value) -> String {
    let provider = Provider::load(format!("fixtures/{fixture}.json")).unwrap();
    let validator = Validator::new(provider.constraints()).unwrap();
    Violation::list(&validator.check(provider.schema(), &mut sent))
}

#[test]
fn arrays_are_typed_at_every_depth() {
    let model: arrays::ResourceModel = restored(
        json!({ "Grid": [[{ "X": 8 }], []], "Set": [{ "On": true }, {}], "Pair": ["7", 7], "Bare": ["a", null] }),
    );
    assert_eq!(model.grid.unwrap()[0], [arrays::GridItemItem::new(8)]);
    assert_eq!(model.pair.unwrap()[1], arrays::PairItem::Integer(7));
}

#[test]
fn undeclared_keys_are_kept_wherever_they_are_admitted() {
    let model: maps::ResourceModel = restored(json!({
        "Rooms": { "hall": { "Seats": 9 } }, "Several": { "a": 1, "b": 0 }, "Mixed": { "Name": "n", "x-on": true }, "Counted": { "k": 2 },
        "Open": { "Size": 1, "AdditionalProperties": "own", "Undeclared": null }, "Loose": { "a": [null] }, "Marker": {},
    }));
    assert_eq!(model.rooms.unwrap()["hall"].seats, Some(9));
    assert!(model.mixed.unwrap().additional_properties["x-on"]);
    assert_eq!(json!(model.open.unwrap().undeclared_properties), json!({ "Undeclared": null }));
}

#[test]
fn a_maps_keys_and_values_are_validated() {
    assert_eq!(
        violations("maps", json!({ "Rooms": { "Hall": {} } })),
        "/Rooms/Hall: this key does not match the pattern ^[a-z]+$"
    );
    assert_eq!(
        violations("maps", json!({ "Several": { "a": "0" } })),
        "/Several/a: value is less than the minimum of 1"
    );
    assert_eq!(
        violations("maps", json!({ "Several": { "b": "0" }, "Mixed": { "Name": "n", "x-a": "true" } })),
        ""
    );
}

#[test]
fn the_kind_of_json_picks_the_variant() {
    let model: kinds::ResourceModel = restored(json!({
        "Policy": "{}", "Flag": "true", "Amount": true, "Maybe": null, "Size": 5, "OneOrMany": [{ "Bits": 8 }], "Anything": null,
        "Inferred": { "Least": 1.5 }, "Big": i64::MAX, "Ratio": 9_007_199_254_740_993_u64,
    }));
    assert_eq!(
        (model.flag, model.amount),
        (Some(kinds::Flag::String("true".into())), Some(kinds::Amount::Boolean(true)))
    );
    assert_eq!((model.maybe, model.anything, model.defaulted), (Some(None), Some(Value::Null), None));
    assert_eq!(model.ratio, Some(Number::from((1_i64 << 53) + 1)));
    let auto: kinds::ResourceModel = restored(json!({ "Size": "auto" }));
    assert_eq!(auto.size, Some(kinds::Size::String(kinds::SizeString::Auto)));
}

#[test]
fn an_integer_that_overflows_is_an_error_with_its_pointer() {
    let error = kinds::ResourceModel::from_properties(json!({ "Big": "9223372036854775808" })).unwrap_err();
    assert!(error.message().ends_with("/Big: expected an integer that fits in 64 bits"), "{error}");
}

#[test]
fn unions_of_objects_are_enums_or_merged_structs() {
    let model: unions::ResourceModel = restored(json!({
        "Member": { "Group": { "Size": 3 } }, "Trigger": { "Kind": "text", "Exact": false }, "Either": { "B": 1 }, "Single": { "Only": 1 },
        "Beside": { "Own": true, "Left": 1 }, "Extended": { "Size": 1, "More": 2 }, "Narrowed": { "Size": 1 }, "Text": "007",
    }));
    assert_eq!(model.member, Some(unions::Member::Group(unions::MemberGroup { size: Some(3) })));
    assert_eq!(model.trigger.unwrap().kind, unions::TriggerKind::Text);
    let narrowed: Option<unions::Base> = model.narrowed;
    assert_eq!(narrowed.unwrap().size, Some(1));
}

#[test]
fn the_branch_that_applies_decides_a_scalars_type() {
    for (kind, limit) in
        [("count", unions::TriggerLimit::Integer(5)), ("text", unions::TriggerLimit::String("5".into()))]
    {
        let sent = json!({ "Trigger": { "Kind": kind, "Limit": "5" } });
        let model = unions::ResourceModel::from_properties(sent).unwrap();
        assert_eq!(model.trigger.unwrap().limit, Some(limit));
    }
}

#[test]
fn combinators_are_enforced_by_the_validator() {
    assert_eq!(violations("unions", json!({ "Id": "i", "Trigger": { "Kind": "count", "Limit": "5" } })), "");
    let many = json!({ "Id": "i", "Trigger": { "Kind": "count", "Limit": "many" } });
    assert_eq!(violations("unions", many), "/Trigger/Limit: value is not of type \"integer\"");
    assert!(
        violations("unions", json!({ "Id": "i", "Either": { "A": "a", "B": "1" } }))
            .starts_with("/Either: fits more than one")
    );
    assert_eq!(
        violations("unions", json!({ "Id": "i", "Member": {} })),
        "/Member: expected exactly one of Group, User"
    );
    assert!(violations("unions", json!({})).contains("/Id: this property is required, or /Text"));
}

#[test]
fn cycles_are_boxed_only_where_they_are_by_value() {
    let model: recursion::ResourceModel = restored(json!({
        "Rule": { "Not": { "Rule": { "Limit": 1 } }, "All": [{ "Limit": 2 }] }, "Forest": [[], [[]]], "Tree": { "Only": { "Leaf": 3 } }, "Again": { "Id": "i" },
    }));
    let recursion::Rule { not, all, .. } = model.rule.unwrap();
    assert_eq!(
        not,
        Some(Box::new(recursion::Negation::new(recursion::Rule { limit: Some(1), ..Default::default() })))
    );
    assert_eq!(all, Some(vec![recursion::Rule { limit: Some(2), ..Default::default() }]));
}

#[test]
fn references_lead_to_their_targets_types() {
    let model: references::ResourceModel = restored(
        json!({ "Chained": 1, "Same": 2, "Inner": { "On": true }, "Contradicted": 3, "Escaped": { "N": 4 }, "Shared": { "Port": 80 } }),
    );
    assert_eq!(model.inner, Some(references::OuterInner { on: Some(true) }));
    assert_eq!(model.shared, Some(references::Address { port: Some(80) }));
    assert!(
        violations("references", json!({ "Chained": "70000", "Shared": { "Port": "70000" } }))
            .starts_with("/Shared/Port: ")
    );
}

#[test]
fn an_unlisted_value_decodes_but_does_not_validate() {
    let model: enums::ResourceModel = restored(json!({ "Tier": "new", "Days": 7 }));
    assert_eq!(model.tier, Some(enums::Tier::Unlisted("new".into())));
    assert_eq!(
        ("GLACIER".parse(), enums::Tier::Star.to_string()),
        (Ok(enums::Tier::GlacierUpper), "*".into())
    );
    assert!(violations("enums", json!({ "Tier": "new" })).starts_with("/Tier: "));
}

#[test]
fn awkward_names_stay_usable() {
    let model: names::ResourceModel = restored(json!({
        "Type": "t", "Self": "s", "URL": "upper", "Url": "pascal", "3D": true, "Clone": {}, "Rule": { "Inline": true }, "Ruled": { "Defined": true },
    }));
    assert_eq!((model.r#type().unwrap().as_str(), model.clone_().unwrap()), ("t", &names::Clone {}));
    assert_eq!(
        (model.url.as_deref(), model.url_upper.as_deref(), model.self_.as_deref()),
        (Some("pascal"), Some("upper"), Some("s"))
    );
    assert_eq!(model.rule, Some(names::RuleProperty { inline: Some(true) }));
    assert_eq!(model.ruled, Some(names::Rule { defined: Some(true) }));
}

#[test]
fn a_schemas_text_stays_text() {
    let sent = json!({ "\"); panic!(); //": "\"} fn injected() {} //" });
    assert_eq!(echo::<descriptions::ResourceModel>(sent.clone()), sent);
}

#[test]
fn a_composite_nested_identifier_converts_both_ways() {
    let identifier = pointers::Identifier { id: "a".into(), device_serial: 7 };
    let model = pointers::ResourceModel::from(identifier.clone());
    assert_eq!(json!(model), json!({ "Id": "a", "Device": { "Serial": 7 } }));
    assert_eq!((identifier.to_string(), model.identifier()), ("a|7".into(), Some(identifier)));
    assert_eq!(model.login().unwrap_err().code(), ErrorCode::InvalidRequest);
}

fn with_secrets() -> Value {
    json!({
        "Id": "https://host/key?X-Amz-Signature=secret-0", "Device": { "Serial": 7 }, "Users": [{ "Name": "ann", "Password": "secret-1" }],
        "Login": { "Token": "secret-2" }, "Keys": [{ "Secret": "secret-3" }], "Source": { "Inline": "secret-4" },
    })
}

#[test]
fn debug_hides_secrets_at_every_depth() {
    let model: pointers::ResourceModel = restored(with_secrets());
    let configuration = pointers::TypeConfiguration { access: Some(pointers::Access::new("secret-5")) };
    let shown =
        format!("{model:?} {model:#?} {:?} {configuration:?} {:?}", model.login, configuration.access);
    assert!(shown.contains("ann") && !shown.contains("secret-"), "{shown}");
}

#[tokio::test]
async fn list_gets_its_filter_recast_and_returns_no_secrets() {
    let list = |request: ListRequest<pointers::ResourceModel>| async move {
        assert_eq!(request.filter().newest()?, &3);
        assert_eq!(
            request.type_configuration().access().unwrap_err().code(),
            ErrorCode::InvalidTypeConfiguration
        );
        Ok(ProgressEvent::success(Page::new([pointers::ResourceModel::from_properties(with_secrets())?])))
    };
    let request = json!({ "action": "LIST", "requestData": { "resourceProperties": { "Newest": "3" } } });
    let response = Router::new().list(list).handle(request).await;
    let expected = json!({
        "Id": with_secrets()["Id"],
        "Device": { "Serial": 7 },
        "Users": [{ "Name": "ann" }],
        "Keys": [{}],
        "Source": {},
    });
    assert_eq!(response["resourceModels"], json!([expected]), "{response}");
}

#[tokio::test]
async fn read_takes_an_additional_identifier_but_not_half_a_primary_one() {
    let read = |request: ReadRequest<pointers::ResourceModel>| async move {
        assert!(request.identifier().is_err());
        let id = request.model().alias.clone().unwrap();
        Ok(ProgressEvent::success(pointers::Identifier { id, device_serial: 1 }.into()))
    };
    let router = Router::new().read(read);
    let request =
        |properties| json!({ "action": "READ", "requestData": { "resourceProperties": properties } });
    assert_eq!(router.handle(request(json!({ "Alias": "a" }))).await["resourceModel"]["Id"], "a");
    assert_eq!(router.handle(request(json!({ "Id": "a" }))).await["errorCode"], "NotFound");
}
