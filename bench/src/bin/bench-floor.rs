//! The floor: lambda_runtime parses the request into a JSON tree, and its properties go back as they came.

use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde_json::{Value, json};

async fn echo(mut event: LambdaEvent<Value>) -> Result<Value, Error> {
    let mut response = json!({ "status": "SUCCESS" });
    response["resourceModel"] = event.payload["requestData"]["resourceProperties"].take();
    Ok(response)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    lambda_runtime::run(service_fn(echo)).await
}
