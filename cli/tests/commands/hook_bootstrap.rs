//! The hook `Test::Shop::Guard`. A test program runs itself as its bootstrap.

use std::convert::Infallible;

use lambda_runtime::{LambdaEvent, service_fn};
use serde_json::Value;

#[path = "../../../local/tests/hooks/plain.rs"]
mod plain;
pub use plain::schema;

/// The arguments with which the test program serves the hook.
pub const ARGUMENTS: [&str; 4] = ["--ignored", "--nocapture", "--exact", "hook_bootstrap::serve"];

/// The flag that runs the hook, whose schema must be in `guard.json`.
pub fn flag() -> String {
    let program = std::env::current_exe().unwrap();
    format!(
        "--hook=guard.json={} {}",
        shlex::try_quote(program.to_str().unwrap()).unwrap(),
        ARGUMENTS.join(" ")
    )
}

/// Refuses a target that has its setting `Word`, or else the word `forbidden`.
async fn judge(request: Value) -> Value {
    let of_function =
        std::env::var("CFN_TYPE_CONFIGURATION").map(|text| serde_json::from_str(&text).unwrap());
    let settings: Value = of_function.unwrap_or(request["hookModel"].clone());
    let word = settings["Word"].as_str().unwrap_or("forbidden");
    let refusal = match plain::model_of(&request).await {
        _ if request["requestData"]["targetName"] == "Unheard::Of::Thing" => Some("UnsupportedTarget"),
        Some(model) => model.to_string().contains(word).then_some("NonCompliant"),
        None => Some("InternalFailure"),
    };
    plain::answer(&request, refusal)
}

#[tokio::test]
#[ignore = "the hook's process, which the other tests start"]
async fn serve() {
    if std::env::var_os("AWS_LAMBDA_RUNTIME_API").is_some() {
        let answer =
            |event: LambdaEvent<Value>| async move { Ok::<_, Infallible>(judge(event.payload).await) };
        lambda_runtime::run(service_fn(answer)).await.unwrap();
    }
}
