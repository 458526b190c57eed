//! The benchmark's subject: it logs one line and returns the model, with validation, masking and delivery
//! all on. `BENCH_SLEEP_MS` makes it a slow handler.

use std::time::Duration;

use cfn_handler::{CreateRequest, ProgressEvent, Result, Router};

cfn_handler::include_resource!("model");

async fn create(request: CreateRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    tracing::info!("creating");
    if let Some(millis @ 1..) = std::env::var("BENCH_SLEEP_MS").ok().and_then(|text| text.parse().ok()) {
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }
    Ok(ProgressEvent::success(request.into_desired()))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    Router::new().create(create).run().await
}
