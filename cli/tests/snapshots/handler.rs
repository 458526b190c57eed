//! The handler of `Test::Garden::Pot`. This test program runs itself as its bootstrap.

use std::convert::Infallible;
use std::fs;
use std::path::Path;

use lambda_runtime::{LambdaEvent, service_fn};
use serde_json::{Value, json};

/// Each pot is a file in this folder.
pub const POTS: &str = "pots";
/// If this file exists, READ returns the wrong size for a pot of basil.
pub const MISREAD: &str = "misread";

/// A schema and the command that serves it, as `--type` takes them.
pub fn type_flag() -> String {
    let program = std::env::current_exe().unwrap();
    let program = shlex::try_quote(program.to_str().unwrap()).unwrap();
    format!("--type=test-garden-pot.json={program} --ignored --nocapture --exact handler::serve")
}

fn failed(code: &str, message: &str) -> Value {
    json!({ "status": "FAILED", "errorCode": code, "message": message })
}

fn succeeded(model: Value) -> Value {
    json!({ "status": "SUCCESS", "resourceModel": model })
}

fn list() -> Value {
    let mut names: Vec<_> = fs::read_dir(POTS).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    let models: Vec<_> = names.iter().map(|name| json!({ "Name": name.to_str() })).collect();
    json!({ "status": "SUCCESS", "resourceModels": models })
}

fn read(file: &Path) -> Value {
    let Ok(mut model) = serde_json::from_slice::<Value>(&fs::read(file).unwrap()) else {
        return failed("InternalFailure", "the pot is cracked");
    };
    if model["Plant"] == "basil" && Path::new(MISREAD).exists() {
        model["Litres"] = 99.into();
    }
    succeeded(model)
}

fn write(file: &Path, mut model: Value) -> Value {
    if model["Plant"] == "oak" {
        return failed("InvalidRequest", "an oak does not fit");
    }
    // CloudFormation sends numbers as strings.
    if let Some(litres) = model["Litres"].as_str() {
        model["Litres"] = litres.parse::<u64>().unwrap().into();
    }
    model.as_object_mut().unwrap().remove("Code");
    fs::write(file, model.to_string()).unwrap();
    succeeded(model)
}

/// Uploads the answer to the Create of a custom resource. It gives none to another request of that protocol.
fn create_custom(request: &Value) -> Value {
    if request["RequestType"] != "Create" {
        return Value::Null;
    }
    let mut model = request["ResourceProperties"].clone();
    model.as_object_mut().unwrap().remove("ServiceToken");
    let event = handle(&json!({ "action": "CREATE", "requestData": { "resourceProperties": model } }));

    let mut answer = request.clone();
    answer["Status"] = event["status"].clone();
    answer["Reason"] = event["message"].clone();
    answer["PhysicalResourceId"] = model["Name"].clone();
    answer["Data"] = json!({ "Name": model["Name"] });
    crate::http::send("PUT", request["ResponseURL"].as_str().unwrap(), "", &answer);
    Value::Null
}

fn handle(request: &Value) -> Value {
    if request["ResponseURL"].is_string() {
        return create_custom(request);
    }
    let action = request["action"].as_str().unwrap();
    if action == "LIST" {
        return list();
    }
    let model = &request["requestData"]["resourceProperties"];
    let file = Path::new(POTS).join(model["Name"].as_str().unwrap());
    match (action, file.exists()) {
        ("CREATE", true) => failed("AlreadyExists", "there is such a pot"),
        ("CREATE", false) | ("UPDATE", true) => write(&file, model.clone()),
        ("READ", true) => read(&file),
        ("DELETE", true) => {
            fs::remove_file(file).unwrap();
            json!({ "status": "SUCCESS" })
        }
        _ => failed("NotFound", "there is no such pot"),
    }
}

#[tokio::test]
#[ignore = "the handler's process, which the other tests start"]
async fn serve() {
    if std::env::var_os("AWS_LAMBDA_RUNTIME_API").is_some() {
        let answer = |event: LambdaEvent<Value>| async move { Ok::<_, Infallible>(handle(&event.payload)) };
        lambda_runtime::run(service_fn(answer)).await.unwrap();
    }
}
