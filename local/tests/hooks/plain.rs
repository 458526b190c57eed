//! A hook that owes nothing to `cfn-handler`. The tests of stacks and of the command use it too.

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// The request's target, downloaded if need be. `None` if that is refused or garbled.
pub async fn model_of(request: &Value) -> Option<Value> {
    let data = &request["requestData"];
    let Some(url) = data["payload"].as_str() else { return Some(data["targetModel"].clone()) };
    let (host, target) = url.strip_prefix("http://")?.split_once('/')?;
    let mut stream = TcpStream::connect(host).await.ok()?;
    stream.write_all(format!("GET /{target} HTTP/1.0\r\n\r\n").as_bytes()).await.ok()?;
    let mut response = String::new();
    stream.read_to_string(&mut response).await.ok()?;
    serde_json::from_str(response.split_once("\r\n\r\n")?.1).ok()
}

/// A pass, or a refusal with this code.
pub fn answer(request: &Value, refusal: Option<&str>) -> Value {
    let token = &request["clientRequestToken"];
    let Some(code) = refusal else {
        return json!({ "hookStatus": "SUCCESS", "message": "fine", "clientRequestToken": token });
    };
    let annotation = json!({
        "annotationName": "Rule",
        "status": "FAILED",
        "severityLevel": "HIGH",
        "statusMessage": "it is forbidden",
        "remediationMessage": "Leave it",
    });
    json!({
        "hookStatus": "FAILED",
        "errorCode": code,
        "message": "not allowed",
        "annotations": [annotation],
        "clientRequestToken": token,
    })
}

/// The schema of `Test::Shop::Guard`, with the same targets for each action.
pub fn schema(targets: &[&str]) -> Value {
    let handler = json!({ "targetNames": targets, "permissions": [] });
    json!({
        "typeName": "Test::Shop::Guard",
        "description": "Guards the shop.",
        "typeConfiguration": { "properties": { "Word": { "type": "string" } }, "additionalProperties": false },
        "handlers": { "preCreate": handler, "preUpdate": handler, "preDelete": handler },
        "additionalProperties": false,
    })
}
