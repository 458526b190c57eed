//! A bootstrap whose CREATE does what the locker's label says. It keeps no state, so any process can go on.

use std::time::Duration;

use cfn_handler::{CreateRequest, DeleteRequest, Error, ProgressEvent, Result, Router};
use cfn_tests::locker::{Identifier, ResourceModel};
use serde_json::json;

/// The state counts the calls so far.
async fn create(request: CreateRequest<ResourceModel, i64>) -> Result<ProgressEvent<ResourceModel, i64>> {
    let mut model = request.desired().clone();
    let label = model.label.clone().unwrap_or_default();
    let calls = request.state().copied().unwrap_or(0) + 1;
    model.id = Some("locker-new".into());
    tracing::info!(?request, combination = model.combination, "call {calls}");

    if label == "block-in-steps" {
        request.steps().identify(Identifier { id: "locker-new".into() });
        std::thread::sleep(Duration::from_secs(3600));
    }
    if label == "inventive" {
        model.combination = Some("made-up-secret".into());
    }

    // The first call names the locker, and as many more follow as its size says.
    if calls <= *model.size()? {
        let seconds = if label == "patient" { 5 } else { 0 };
        let event = ProgressEvent::in_progress(model, calls).with_message("the paint is wet");
        return Ok(event.after(Duration::from_secs(seconds)));
    }
    match label.as_str() {
        "hang" => std::future::pending().await,
        "block" => std::thread::sleep(Duration::from_secs(3600)),
        "block-later" => drop(tokio::spawn(async { std::thread::sleep(Duration::from_secs(3600)) })),
        "fail" => return Err(Error::internal("the hinge broke")),
        "leak" => {
            let key = request.credentials().map(|credentials| credentials.secret_access_key());
            return Err(Error::internal(format!("{key:?} {:?}", request.type_configuration().api_key)));
        }
        _ => {}
    }
    let status = json!({
        "Calls": calls,
        "Attempt": request.attempt(),
        "HasCombination": model.combination.is_some(),
        "Retries": request.type_configuration().retries,
        "KeyLength": request.credentials().map(|credentials| credentials.access_key_id().len()),
        "SdkRegion": request.aws_config()?.region().map(ToString::to_string),
    });
    model.status = Some(status);
    Ok(ProgressEvent::success(model))
}

async fn delete(request: DeleteRequest<ResourceModel>) -> Result<ProgressEvent<()>> {
    tracing::info!("deleting {}", request.identifier()?);
    Ok(ProgressEvent::success(()))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let returns = std::env::var_os("RETURN_ANSWER").is_some();
    Router::new().create(create).delete(delete).return_custom_answer(returns).run().await
}
