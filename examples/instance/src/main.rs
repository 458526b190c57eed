//! `Example::Compute::Instance`, a resource type that needs no service.
//!
//! Nothing is started: each instance is a file in `$INSTANCE_STORE`, or else in the folder
//! `example-compute-instance` under the system's temporary one. That makes it a type to read and to
//! run on a laptop, not one to register.

mod store;

use std::time::Duration;

use cfn_handler::{Backoff, CreateRequest, DeleteRequest, Error, ListRequest, Page, ProgressEvent};
use cfn_handler::{ReadRequest, Result, Router, UpdateRequest};
use serde::{Deserialize, Serialize};

use model::{Identifier, ResourceModel};
use store::{Record, Store};

mod model {
    cfn_handler::include_resource!("example-compute-instance");
}

const PAGE_SIZE: usize = 20;

/// What CREATE does when it is next called.
#[derive(Serialize, Deserialize)]
enum Step {
    AttachDisks,
    AwaitBoot,
}

/// Each call takes one step, and CloudFormation calls again until the instance has booted.
async fn create(request: CreateRequest<ResourceModel, Step>) -> Result<ProgressEvent<ResourceModel, Step>> {
    let store = Store::open()?;
    let model = request.desired().clone();
    match request.state() {
        None => launch(&store, &request, model),
        Some(Step::AttachDisks) => attach_disks(&store, model),
        Some(Step::AwaitBoot) => await_boot(&store, model),
    }
}

fn launch(
    store: &Store,
    request: &CreateRequest<ResourceModel, Step>,
    mut model: ResourceModel,
) -> Result<ProgressEvent<ResourceModel, Step>> {
    if model.id.is_some() {
        return Err(Error::invalid_request("/Id is chosen by the service, and cannot be set"));
    }

    // A retry gets the same name, so it finds its own instance and makes no second one.
    let id = request.physical_name(48);
    let partition = request.partition();
    let region = request.region();
    let account = request.account_id();
    model.arn = Some(format!("arn:{partition}:example:{region}:{account}:instance/{id}"));
    model.id = Some(id.clone());

    tracing::info!(id, image = model.image()?, "launching");
    let without_disks = ResourceModel { disks: None, ..model.clone() };
    store.save(&id, &Record::launching(without_disks))?;
    Ok(ProgressEvent::in_progress(model, Step::AttachDisks))
}

fn attach_disks(store: &Store, model: ResourceModel) -> Result<ProgressEvent<ResourceModel, Step>> {
    for disk in model.disks.iter().flatten() {
        tracing::info!(device = disk.device, "attaching");
    }
    let id = model.id.as_deref().unwrap_or_default();
    store.save(id, &Record::launching(model.clone()))?;
    Ok(ProgressEvent::in_progress(model, Step::AwaitBoot))
}

fn await_boot(store: &Store, model: ResourceModel) -> Result<ProgressEvent<ResourceModel, Step>> {
    let id = model.id.as_deref().unwrap_or_default();
    if store.has_booted(id)? {
        return Ok(ProgressEvent::success(model));
    }

    let seconds = model.patience.as_ref().and_then(|patience| patience.boot_seconds).unwrap_or(60);
    let backoff = Backoff::for_at_most(Duration::from_secs(seconds.unsigned_abs()));
    Ok(ProgressEvent::in_progress(model, Step::AwaitBoot).backoff(backoff).with_message("booting"))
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
