//! `Example::Compute::Instance`, a resource type that needs no service.
//!
//! Nothing is started: each instance is a file in `$INSTANCE_STORE`, or else in the folder
//! `example-compute-instance` under the system's temporary one. That makes it a type to read and to
//! run on a laptop, not one to register.

mod store;

use std::time::Duration;

use cfn_handler::{Backoff, Context, CreateRequest, DeleteRequest, Error, ListRequest, Page, ProgressEvent};
use cfn_handler::{ReadRequest, Result, Router, UpdateRequest};
use serde::{Deserialize, Serialize};

use model::{Identifier, ResourceModel};
use store::{Record, Store};

mod model {
    cfn_handler::include_resource!("example-compute-instance");
}

const PAGE_SIZE: usize = 20;

/// The state that CREATE kept before it had steps. An operation that began then may still be in flight.
#[derive(Serialize, Deserialize)]
enum EarlierState {
    AttachDisks,
    AwaitBoot,
}

/// CloudFormation calls this again until the instance has booted. A step that has finished does not run again.
async fn create(
    request: CreateRequest<ResourceModel, EarlierState>,
) -> Result<ProgressEvent<ResourceModel, EarlierState>> {
    let store = Store::open()?;
    let mut steps = request.steps();
    let mut model = request.desired().clone();

    // Either of the earlier states means that the instance is launched, and that the model has its id.
    let id = match request.state() {
        None => steps.once("launch", async || launch(&store, &request)).await?,
        Some(_) => model.id.clone().unwrap_or_default(),
    };
    steps.identify(Identifier { id: id.clone() });
    model.arn = Some(arn(&request, &id));
    model.id = Some(id.clone());

    if !matches!(request.state(), Some(EarlierState::AwaitBoot)) {
        steps.once("attach disks", async || attach_disks(&store, &id, &model)).await?;
    }

    let seconds = model.patience.as_ref().and_then(|patience| patience.boot_seconds).unwrap_or(60);
    let patience = Backoff::for_at_most(Duration::from_secs(seconds.unsigned_abs()));
    steps.until("booting", patience, async || store.has_booted(&id)).await?;
    Ok(ProgressEvent::success(model))
}

/// Makes the instance, without its disks, and returns its id.
fn launch(store: &Store, request: &CreateRequest<ResourceModel, EarlierState>) -> Result<String> {
    let desired = request.desired();
    if desired.id.is_some() {
        return Err(Error::invalid_request("/Id is chosen by the service, and cannot be set"));
    }

    // A retry gets the same name, so it finds its own instance and makes no second one.
    let id = request.physical_name(48);
    tracing::info!(id, image = desired.image()?, "launching");
    let model =
        ResourceModel { id: Some(id.clone()), arn: Some(arn(request, &id)), disks: None, ..desired.clone() };
    store.save(&id, &Record::launching(model))?;
    Ok(id)
}

fn attach_disks(store: &Store, id: &str, model: &ResourceModel) -> Result<()> {
    for disk in model.disks.iter().flatten() {
        tracing::info!(device = disk.device, "attaching");
    }
    store.save(id, &Record::launching(model.clone()))
}

fn arn(request: &Context<ResourceModel>, id: &str) -> String {
    let partition = request.partition();
    let region = request.region();
    let account = request.account_id();
    format!("arn:{partition}:example:{region}:{account}:instance/{id}")
}

async fn read(request: ReadRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    let store = Store::open()?;
    let record = store.load(&request.identifier()?.id)?;
    Ok(ProgressEvent::success(record.model))
}

async fn update(request: UpdateRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    let store = Store::open()?;
    let id = &request.identifier()?.id;
    // This fails with NotFound if the instance is gone, since UPDATE must never create one.
    let stored = store.load(id)?.model;
    let model = ResourceModel { arn: stored.arn, ..request.desired().clone() };
    if request.changed("/Size")? {
        tracing::info!(size = %model.size()?, "restarting");
    }
    store.save(id, &Record::running(model.clone()))?;
    Ok(ProgressEvent::success(model))
}

async fn delete(request: DeleteRequest<ResourceModel>) -> Result<ProgressEvent<()>> {
    Store::open()?.remove(&request.identifier()?.id)?;
    Ok(ProgressEvent::success(()))
}

async fn list(request: ListRequest<ResourceModel>) -> Result<ProgressEvent<Page<ResourceModel>>> {
    // The token is the last id of the page before. The ids are sorted, so this page begins after it.
    let after = request.next_token().unwrap_or_default();
    let all_ids = Store::open()?.ids()?;
    let ids: Vec<_> = all_ids.into_iter().filter(|id| id.as_str() > after).take(PAGE_SIZE).collect();

    // Only a full page can have another after it.
    let next_token = ids.get(PAGE_SIZE - 1).cloned();
    let page = Page::new(ids.into_iter().map(|id| Identifier { id }));
    Ok(ProgressEvent::success(page.with_next_token(next_token)))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    Router::new().create(create).read(read).update(update).delete(delete).list(list).run().await
}

#[cfg(test)]
mod tests {
    use cfn_handler::ErrorCode;
    use cfn_handler::testing::RequestBuilder;

    use super::*;

    #[tokio::test]
    async fn an_id_cannot_reach_outside_the_store() {
        let request = RequestBuilder::new().read(Identifier { id: "../secrets".into() });
        assert_eq!(read(request).await.unwrap_err().code(), ErrorCode::NotFound);
    }
}
