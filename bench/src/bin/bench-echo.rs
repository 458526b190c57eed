//! The benchmark's subject: it logs one line and returns the model, with validation, masking and delivery
//! all on.

use cfn_handler::{CreateRequest, ProgressEvent, Result, Router};

cfn_handler::include_resource!("model");

async fn create(request: CreateRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    tracing::info!("creating");
    Ok(ProgressEvent::success(request.into_desired()))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    Router::new().create(create).run().await
}
