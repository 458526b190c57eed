//! What a request offers its handler.

use cfn_handler::testing::RequestBuilder;
use cfn_handler::{CreateRequest, NoState, Number, ProgressEvent, Resource, Router, Tags, UpdateRequest};
use cfn_tests::shelf::{ResourceModel, Tag, TypeConfiguration};
use serde_json::json;

use crate::{answer, sample};

mod labelled {
    include!("../../goldens/maps.rs");
}

fn tags<const N: usize>(pairs: [(&str, &str); N]) -> Tags {
    pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

fn create(builder: RequestBuilder<ResourceModel>) -> CreateRequest<ResourceModel> {
    builder.create(ResourceModel::default())
}

#[tokio::test]
async fn resource_tags_win_over_stack_tags_and_system_tags_stay_apart() {
    let router = Router::new().update(|request: UpdateRequest<ResourceModel>| async move {
        assert_eq!(request.tags(), tags([("env", "from-resource"), ("team", "garage")]));
        assert_eq!(request.previous_tags(), tags([("env", "dev"), ("owner", "sam"), ("team", "kitchen")]));
        assert_eq!(
            (request.tag_changes().to_add, request.tag_changes().to_remove),
            (request.tags(), vec!["owner".into()])
        );
        assert_eq!(request.system_tags()["aws:cloudformation:stack-name"], "kitchen");
        Ok(ProgressEvent::success(request.into_desired()))
    });
    assert_eq!(answer(&router, sample("update")).await["status"], "SUCCESS");
}

#[test]
fn a_tag_property_may_be_a_map() {
    let model = labelled::ResourceModel::from_properties(json!({ "Counted": { "floors": "2" } })).unwrap();
    assert_eq!(
        RequestBuilder::new().stack_tag("env", "dev").create::<NoState>(model).tags(),
        tags([("env", "dev"), ("floors", "2")])
    );
}

#[test]
fn changed_honours_insertion_order_and_refuses_a_typo() {
    let model = |labels: [&str; 2]| {
        let slots = labels.map(|label| json!({ "Label": label }));
        let tags = labels.map(|key| Tag::new(key, "v"));
        // The two models spell the same number differently.
        let load = if labels[0] == "a" { "8" } else { "8.0" };
        ResourceModel::from_properties(json!({ "Tags": tags, "Slots": slots, "MaxLoadKg": load })).unwrap()
    };
    let request = RequestBuilder::new().update::<NoState>(model(["a", "b"]), model(["b", "a"]));
    assert_eq!(
        ["/Tags", "Slots", "/MaxLoadKg", "/Locked"].map(|path| request.changed(path).unwrap()),
        [false, true, false, false]
    );
    assert!(request.changed("/Tgas").unwrap_err().message().contains("/Tgas"));
}

#[test]
fn a_physical_name_is_stable_unique_and_within_its_limit() {
    let name =
        |token: &str, limit| create(RequestBuilder::new().client_request_token(token)).physical_name(limit);
    // An operation that is retried across a release must get the same name.
    assert_eq!(name("token", 64), "test-Resource-ibnadtfr5s9s");
    assert_ne!(name("token-1", 8), name("token-2", 8));
    for limit in 0..30 {
        let name = name("token", limit);
        assert!(
            name.len() <= limit
                && name.len() >= limit.min(12)
                && !name.starts_with('-')
                && !name.contains("--"),
            "{name}"
        );
    }
}

#[test]
fn each_region_has_its_partition() {
    let regions = ["eu-west-1", "cn-north-1", "us-gov-west-1", "us-isob-east-1", "eusc-de-east-1"];
    let partitions = regions.map(|region| create(RequestBuilder::new().region(region)).partition());
    assert_eq!(partitions, ["aws", "aws-cn", "aws-us-gov", "aws-iso-b", "aws-eusc"]);
}

#[test]
fn the_debug_output_of_a_request_has_no_secret() {
    let model = ResourceModel {
        name: Some("pantry".into()),
        passphrase: Some("secret-1".into()),
        ..Default::default()
    };
    let configuration = TypeConfiguration { api_key: Some("secret-2".into()), retries: None };
    let builder = RequestBuilder::new()
        .credentials("secret-3", "secret-4", "secret-5")
        .type_configuration(configuration);
    let request = builder.resume_update(model.clone(), model, "secret-6");
    let shown = format!(
        "{request:#?} {:?} {:?} {:?}",
        request.credentials(),
        request.type_configuration(),
        request.aws_config().unwrap()
    );
    assert!(shown.contains("pantry") && !shown.contains("secret-"), "{shown}");
}

#[test]
fn numbers_compare_by_value_and_convert_without_surprises() {
    let parsed = |text| serde_json::from_str::<Number>(text).unwrap();
    assert_eq!(std::collections::HashSet::from([parsed("8"), parsed("8.0"), Number::from(8_u8)]).len(), 1);
    assert!(parsed("9007199254740993") > parsed("9007199254740992.0"));
    assert_eq!((parsed("1.5").as_i64(), parsed("-1").as_u64()), (None, None));
    assert_eq!(Number::try_from(0.1_f32).unwrap().to_string(), "0.1");
    assert!(Number::try_from(f64::NAN).is_err());
}
