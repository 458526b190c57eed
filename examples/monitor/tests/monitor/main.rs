//! The real program, against a service that throttles, lags and returns junk.

mod service;

use std::time::Duration;

use cfn_local::contract::Suite;
use cfn_local::{Action, Bootstrap, Handler, Operation, ResourceType, Settings};
use serde_json::{Value, json};

use service::{API_KEY, Service, Trouble};

fn monitor_type() -> ResourceType {
    let bootstrap = Bootstrap::new(env!("CARGO_BIN_EXE_example-monitor"));
    ResourceType::load("example-uptime-monitor.json", Handler::process(bootstrap)).unwrap()
}

fn settings(service: &Service, key: &str) -> Settings {
    let mut settings = Settings::default();
    settings.max_delay = Some(Duration::ZERO);
    settings.type_configuration = Some(json!({ "ApiUrl": service.url, "ApiKey": key }));
    settings
}

/// Every event of one operation.
async fn events(settings: &Settings, action: Action, properties: Value) -> Vec<Value> {
    let mut events = Vec::new();
    let keep = |call: &cfn_local::Call| events.push(call.outcome.as_ref().unwrap().json().clone());
    Operation::new(action, properties).run(&monitor_type(), settings, keep).await.unwrap();
    events
}

fn shop() -> Value {
    json!({ "Name": "shop", "Target": "https://shop.example.com" })
}

#[tokio::test]
async fn passes_the_contract_suite() {
    let service = Service::start().await;
    service.state().recurring =
        vec![Trouble::Lag, Trouble::Throttle("0"), Trouble::Junk(200), Trouble::Lag, Trouble::Junk(502)];
    let resource = monitor_type();

    let report =
        Suite::new(&resource).inputs("inputs").settings(settings(&service, API_KEY)).run().await.unwrap();

    report.assert_passed();
    assert!(service.state().monitors.is_empty(), "the suite left monitors behind");
}

#[tokio::test]
async fn the_service_gets_its_own_spelling_and_map_keys_as_they_are() {
    let service = Service::start().await;
    let mut properties: Value =
        serde_json::from_str(include_str!("../../inputs/inputs_1_create.json")).unwrap();

    let events = events(&settings(&service, API_KEY), Action::Create, properties.clone()).await;

    let stored = service.state().monitors[&1].clone();
    assert_eq!(stored["url"], properties["Target"]);
    assert_eq!(stored["request_headers"], properties["RequestHeaders"]);
    assert_eq!(stored["alerts"][1]["after_failures"], 3);
    properties["Id"] = "1".into();
    properties["DashboardURL"] = "https://uptime.example.com/1".into();
    assert_eq!(events.last().unwrap()["resourceModel"], properties);
}

#[tokio::test]
async fn junk_in_place_of_the_new_id_makes_no_second_monitor() {
    for status in [200, 502] {
        let service = Service::start().await;
        service.state().planned.push_back(("POST", Trouble::Junk(status)));

        let events = events(&settings(&service, API_KEY), Action::Create, shop()).await;

        assert_eq!(events.last().unwrap()["status"], "SUCCESS");
        assert_eq!(service.state().made, 1);
    }
}

#[tokio::test]
async fn throttling_becomes_a_callback_after_the_delay_that_was_asked_for() {
    let service = Service::start().await;
    service.state().planned.push_back(("POST", Trouble::Throttle("45")));

    let events = events(&settings(&service, API_KEY), Action::Create, shop()).await;

    assert_eq!(events[0]["callbackDelaySeconds"], 45);
    assert_eq!(events[0]["resourceModel"], shop());
    assert_eq!(events.last().unwrap()["status"], "SUCCESS");
}

#[tokio::test]
async fn a_monitor_that_is_rejected_is_named_for_the_rollback() {
    let service = Service::start().await;
    let properties = json!({ "Name": "wiki", "Target": "https://wiki.internal" });

    let failed = events(&settings(&service, API_KEY), Action::Create, properties).await.pop().unwrap();

    assert_eq!(failed["errorCode"], "InvalidRequest");
    assert_eq!(failed["resourceModel"], json!({ "Id": "1" }));
}

#[tokio::test]
async fn a_wrong_key_is_explained_and_not_shown() {
    let service = Service::start().await;

    let failed =
        events(&settings(&service, "a-wrong-api-key"), Action::Read, json!({ "Id": "1" })).await.remove(0);

    assert_eq!(failed["errorCode"], "InvalidCredentials");
    assert_eq!(
        failed["message"],
        "GET /monitors/1 failed: HTTP 401 Unauthorized: No account has the key ****"
    );
}
