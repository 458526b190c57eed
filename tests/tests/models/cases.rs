//! One case for each kind of fault that has been reported against AWS's own plugins.

use cfn_handler::{CreateRequest, ProgressEvent, Resource, Result, Router};
use serde_json::{Value, json};

/// Echoes its input. The id is added since a SUCCESS without one is refused.
async fn create<M: Resource>(request: CreateRequest<M>) -> Result<ProgressEvent<M>> {
    let mut model = json!(request.desired());
    model["Id"] = "made".into();
    Ok(ProgressEvent::success(serde_json::from_value(model).unwrap()))
}

async fn check<M: Resource>(name: &str) {
    let mut case: Value =
        serde_json::from_slice(&std::fs::read(format!("cases/{name}.json")).unwrap()).unwrap();
    let request = json!({ "action": "CREATE", "requestData": { "resourceProperties": case["sent"] } });
    let response = Router::<M>::new().create(create).handle(request).await;
    if let Some(pointer) = case["expect_error"]["pointer"].as_str() {
        assert_eq!(response["errorCode"], case["expect_error"]["code"]);
        assert!(response["message"].as_str().unwrap().contains(&format!("{pointer}: ")), "{response}");
    } else {
        case["expect"]["Id"] = "made".into();
        assert_eq!(response, json!({ "status": "SUCCESS", "resourceModel": case["expect"] }));
    }
}

macro_rules! each {
    ($($module:ident $name:literal,)*) => {$(
        #[tokio::test]
        async fn $module() {
            check::<$module::ResourceModel>($name).await;
        }
    )*};
}

include!(concat!(env!("OUT_DIR"), "/cases.rs"));
