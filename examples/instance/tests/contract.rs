//! The real program: the contract suite, and operations that an earlier release began.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cfn_local::contract::Suite;
use cfn_local::{Action, Bootstrap, Handler, Operation, ResourceType, Settings};
use serde_json::Value;

fn instance_type(store: &Path) -> ResourceType {
    let bootstrap = Bootstrap::new(env!("CARGO_BIN_EXE_example-instance")).env("INSTANCE_STORE", store);
    ResourceType::load("example-compute-instance.json", Handler::process(bootstrap)).unwrap()
}

#[tokio::test]
async fn passes_the_contract_suite() {
    let store = tempfile::tempdir().unwrap();
    let resource = instance_type(store.path());

    let suite = Suite::new(&resource).inputs("inputs").max_delay(Duration::ZERO);
    suite.run().await.unwrap().assert_passed();

    assert_eq!(store.path().read_dir().unwrap().count(), 0, "the suite left instances behind");
}

/// The sample has each IN_PROGRESS of the CREATE that had an enum of states, with the instance's file at that time.
#[tokio::test]
async fn a_create_that_began_without_steps_goes_on() {
    let moments: [Value; 3] = serde_json::from_str(include_str!("in-flight-before-steps.json")).unwrap();
    let mut settings = Settings::default();
    settings.max_delay = Some(Duration::ZERO);
    for moment in moments {
        let store = tempfile::tempdir().unwrap();
        let model = &moment["answer"]["resourceModel"];
        let file = store.path().join(format!("{}.json", model["Id"].as_str().unwrap()));
        fs::write(&file, moment["stored"].to_string()).unwrap();

        let context = moment["answer"]["callbackContext"].clone();
        let operation = Operation::new(Action::Create, model.clone()).callback_context(Some(context));
        let last_event = operation.run(&instance_type(store.path()), &settings, |_| ()).await.unwrap();

        assert_eq!(last_event.json()["status"], "SUCCESS", "{last_event}");
        assert_eq!(last_event.model(), Some(model));
        let stored: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        assert_eq!(stored["model"], *model);
        assert_eq!(store.path().read_dir().unwrap().count(), 1, "a second instance was launched");
    }
}
