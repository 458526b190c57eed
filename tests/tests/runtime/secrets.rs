//! What a real bootstrap masks, also in work that outlives its invocation.

use serde_json::json;

use crate::create_with;
use crate::process::{Shelf, misbehave};

const SECRET: &str = "a-passphrase-of-the-first";

#[tokio::test]
async fn late_work_is_masked_with_the_secrets_of_its_own_request() {
    for name in ["late-line", "late-panic", "late-thread"] {
        let mut shelf = Shelf::start().await;
        shelf.send(create_with(json!({ "Name": name, "Passphrase": SECRET }))).await;
        shelf.send(misbehave("between", 1)).await;
        shelf.send(misbehave("wake", 1)).await;
        let printed = shelf.printed.clone();
        assert!(printed.contains(&format!("{} with ****", name.replace('-', " "))), "{printed}");
        assert!(!(printed + &shelf.cloudwatch.take_text()).contains(SECRET), "{name}");
    }
}

#[tokio::test]
async fn a_late_task_without_a_span_never_reaches_another_log_group() {
    let mut shelf = Shelf::start().await;
    shelf.send(misbehave("late-line", 1)).await;
    let mut request = misbehave("wake", 1);
    request["requestData"]["providerLogGroupName"] = "other-logs".into();
    shelf.send(request).await;
    assert!(shelf.printed.contains("late line") && !shelf.cloudwatch.take_text().contains("late line"));
}

#[tokio::test]
async fn a_slice_panic_quotes_nothing_of_a_long_secret() {
    let mut shelf = Shelf::start().await;
    let long = SECRET.repeat(20);
    let response =
        shelf.send(create_with(json!({ "Name": "slice", "Capacity": 1000, "Passphrase": long }))).await;
    let all = format!("{response}{}{}", shelf.printed, shelf.cloudwatch.take_text());
    assert!(all.contains("panicked") && !all.contains("a-pass"), "{all}");
}

#[tokio::test]
async fn a_secret_that_the_handler_adds_stays_masked_in_later_invocations() {
    let mut shelf = Shelf::start().await;
    assert_eq!(shelf.send(misbehave("fetch", 1)).await["message"], "refused ****");
    shelf.send(misbehave("reuse", 1)).await;
    assert!(shelf.cloudwatch.take_text().contains("still using ****"));
}

#[tokio::test]
async fn a_configuration_leaves_ordinary_text_and_the_level_alone() {
    let mut shelf = Shelf::start().await;
    let mut request = create_with(json!({ "Name": "say", "Metadata": { "text": "product prod us-east-1" } }));
    request["requestData"]["typeConfiguration"] =
        json!({ "ApiKey": "prod", "Level": "INFO", "Region": "us-east-1" });
    shelf.send(request).await;
    assert!(
        shelf.printed.contains(r#"INFO misbehaving_shelf: {"text":"product **** us-east-1"}"#),
        "{}",
        shelf.printed
    );
}
