//! The example keeps the contract, and refuses what it should.

use cfn_local::contract::HookSuite;
use cfn_local::hook::Hook;
use cfn_local::{Bootstrap, Handler};

#[tokio::test]
async fn the_hook_keeps_the_contract() -> Result<(), Box<dyn std::error::Error>> {
    let handler = Handler::process(Bootstrap::new(env!("CARGO_BIN_EXE_example-encrypted-storage")));
    let hook = Hook::load("example-storage-encrypted.json", handler)?;
    let report = HookSuite::new(&hook, "inputs").run().await?;
    report.assert_passed();
    assert!(report.warnings.is_empty(), "{report}");
    Ok(())
}
