//! The handler of [`crate::bootstrap`], which also serves as a custom resource, with one quirk at a time.

use std::convert::Infallible;
use std::{env, fs};

use lambda_runtime::{LambdaEvent, service_fn};
use serde_json::{Value, json};

use crate::http;

/// The file that names the quirk. An empty one gives a sound handler.
pub const QUIRK: &str = "quirk";
const NOTHING_CREATED: &str = "cfn-handler:v1:nothing-created";

fn has(quirk: &str) -> bool {
    fs::read_to_string(QUIRK).unwrap() == quirk
}

/// Calls the handler of the registry's protocol. Each model gains the attribute `Count`.
fn handle_registry(request: &Value) -> Value {
    let mut event = crate::bootstrap::handle(request);
    if let Some(model) = event.get_mut("resourceModel") {
        model["Count"] = 1.into();
    }
    event
}

/// The error code of one action, if it fails.
fn act(action: &str, model: &Value) -> Result<(), String> {
    if action != "DELETE" && model.get("ContractTestUnknownProperty").is_some() {
        return Err("InvalidRequest".into());
    }
    let event = handle_registry(&json!({ "action": action, "requestData": { "resourceProperties": model } }));
    event["errorCode"].as_str().map_or(Ok(()), |code| Err(code.into()))
}

/// Does what a request asks for. Returns the physical id, and the error code of a failure.
fn carry_out(request: &Value) -> (&str, Result<(), String>) {
    let mut model = request["ResourceProperties"].clone();
    model.as_object_mut().unwrap().remove("ServiceToken");
    let name = request["ResourceProperties"]["Name"].as_str();
    let id = request["PhysicalResourceId"].as_str().unwrap_or(NOTHING_CREATED);

    if request["RequestType"] == "Delete" {
        let target = if has("deletes by properties") { name.unwrap_or(id) } else { id };
        let outcome = act("DELETE", &json!({ "Name": target }));
        return (id, if has("fails on what is gone") { outcome } else { Ok(()) });
    }

    let name = name.unwrap();
    let was_renamed = request["OldResourceProperties"]["Name"] != name;
    if name == id && !(was_renamed && has("replaces in a rollback")) {
        return (if has("changes the id") { "another" } else { id }, act("UPDATE", &model));
    }
    if has("deletes the old one early") {
        let _ = act("DELETE", &json!({ "Name": id }));
    }
    if has("panics in a replacement") && request["RequestType"] == "Update" {
        return (id, Err("InternalFailure: CREATE panicked".into()));
    }
    match act("CREATE", &model) {
        Ok(()) if has("has a constant id") => ("constant", Ok(())),
        Ok(()) if has("is too large") => (name, Err("InternalFailure: over 4096 bytes".into())),
        Err(code) if !has("fails with the name") => (id, Err(code)),
        outcome => (name, outcome),
    }
}

/// Invokes a function asynchronously, and returns the whole response.
fn invoke(function: &str, payload: &Value) -> String {
    let endpoint = env::var("AWS_ENDPOINT_URL_LAMBDA").unwrap();
    let url = format!("{endpoint}/2015-03-31/functions/{function}/invocations");
    http::send("POST", &url, "X-Amz-Invocation-Type: Event\r\n", payload)
}

fn handle_custom(mut request: Value) {
    println!("received {request}");
    if has("loops") || (has("invokes itself") && request["Again"].is_null()) {
        request["Again"] = true.into();
        let own_arn = request["ServiceToken"].as_str().unwrap().replace(':', "%3A");
        assert!(invoke(&own_arn, &request).contains(" 202 "));
        return;
    }
    if has("invokes another") {
        println!("{}", invoke("Another", &json!({})));
    }
    if has("shows its environment") {
        let names = ["AWS_ACCESS_KEY_ID", "AWS_REGION", "CFN_MAX_DELAY", "CFN_TYPE_CONFIGURATION"];
        let values = names.map(|name| env::var(name).unwrap()).join(" ");
        println!("{values}");
        fs::write("environment", values).unwrap();
        fs::copy(env::var("SSL_CERT_FILE").unwrap(), "trusted").unwrap();
    }

    let (id, outcome) = carry_out(&request);
    let mut answer = json!({ "Status": "SUCCESS", "PhysicalResourceId": id });
    for key in ["StackId", "RequestId", "LogicalResourceId"] {
        answer[key] = request[key].clone();
    }
    if let Err(code) = outcome {
        answer["Status"] = "FAILED".into();
        answer["Reason"] = format!("{code}: no room").into();
    } else if !has("gives no data") {
        answer["Data"] = json!({ "Count": "1" });
    }

    if has("hides its data") {
        answer["Data"]["Name"] = id.into();
        answer["NoEcho"] = true.into();
    }

    let url = request["ResponseURL"].as_str().unwrap();
    http::send("PUT", url, "", &answer);
    if has("answers twice") {
        http::send("PUT", url, "", &json!({ "Status": "FAILED" }));
    }
    if has("exits") {
        std::process::exit(1);
    }
}

#[tokio::test]
#[ignore = "the handler's process, which the other tests start"]
async fn serve() {
    if env::var_os("AWS_LAMBDA_RUNTIME_API").is_none() {
        return;
    }
    let answer = |LambdaEvent { payload, .. }: LambdaEvent<Value>| async move {
        if payload["ResponseURL"].is_null() {
            return Ok::<_, Infallible>(handle_registry(&payload));
        }
        handle_custom(payload);
        Ok(Value::Null)
    };
    lambda_runtime::run(service_fn(answer)).await.unwrap();
}
