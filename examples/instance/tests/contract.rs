//! The contract suite, against the real program.

use std::time::Duration;

use cfn_local::contract::Suite;
use cfn_local::{Bootstrap, Handler, ResourceType};

#[tokio::test]
async fn passes_the_contract_suite() {
    let store = tempfile::tempdir().unwrap();
    let bootstrap =
        Bootstrap::new(env!("CARGO_BIN_EXE_example-instance")).env("INSTANCE_STORE", store.path());
    let resource = ResourceType::load("example-compute-instance.json", Handler::process(bootstrap)).unwrap();

    let suite = Suite::new(&resource).inputs("inputs").max_delay(Duration::ZERO);
    suite.run().await.unwrap().assert_passed();

    assert_eq!(store.path().read_dir().unwrap().count(), 0, "the suite left instances behind");
}
