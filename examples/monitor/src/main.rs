//! `Example::Uptime::Monitor`, a resource type for a REST service.
//!
//! The service is made up: `tests/monitor/service.rs` describes its API and plays it.

use std::time::Duration;

use cfn_handler::http::{Client, Request};
use cfn_handler::serde_json::Value;
use cfn_handler::{ApiFormat, Backoff, Context, Error, ErrorCode, Page, ProgressEvent, Result, ResultExt};
use cfn_handler::{CreateRequest, DeleteRequest, ListRequest, ReadRequest, Router, UpdateRequest};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use model::{Identifier, ResourceModel};

mod model {
    cfn_handler::include_resource!("example-uptime-monitor");
}

const PATIENCE: Backoff = Backoff::for_at_most(Duration::from_secs(300));

/// What the service says of a monitor besides its properties.
#[derive(Deserialize)]
struct Summary {
    id: u64,
    state: String,
    reference: Option<String>,
}

#[derive(Deserialize)]
struct Listing {
    monitors: Vec<Summary>,
    next_cursor: Option<String>,
}

fn api(request: &Context<ResourceModel>) -> Result<Client> {
    let configuration = request.type_configuration();
    Ok(request.http(configuration.api_url()?)?.header("X-Api-Key", configuration.api_key()?))
}

fn format() -> ApiFormat<ResourceModel> {
    ApiFormat::snake_case().rename("/Target", "url").never_send("/Id").never_send("/DashboardURL")
}

/// Sends a request about one monitor. Only for such a request does 404 mean that the monitor is gone.
async fn send<T: DeserializeOwned>(request: Request) -> Result<T> {
    request.fetch().await.map_status(404, ErrorCode::NotFound)
}

/// Makes the monitor, unless an earlier try has. The service takes no token, but it can search by a reference.
async fn find_or_make(api: &Client, model: &ResourceModel, token: &str) -> Result<u64> {
    let found: Listing = api.get("monitors").query("reference", token).fetch().await?;
    // A search that matches too much must not hand us somebody else's monitor.
    if let Some(monitor) = found.monitors.iter().find(|monitor| monitor.reference.as_deref() == Some(token)) {
        return Ok(monitor.id);
    }
    let mut body = format().write(model)?;
    body["reference"] = token.into();
    let made: Summary = api.post("monitors").json(&body).fetch().await?;
    Ok(made.id)
}

async fn is_active(api: &Client, id: &Identifier) -> Result<bool> {
    let monitor: Summary = send(api.get("monitors").segment(id)).await?;
    if monitor.state == "rejected" {
        return Err(Error::invalid_request("The service will not check /Target"));
    }
    Ok(monitor.state == "active")
}

async fn create(request: CreateRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    let api = api(&request)?;
    let token = request.client_request_token();
    let mut steps = request.steps();
    let id = steps.once("create", || find_or_make(&api, request.desired(), token)).await?;
    let id = Identifier { id: id.to_string() };
    steps.identify(id.clone());
    steps.until("active", PATIENCE, || is_active(&api, &id)).await?;
    let monitor = steps.once("describe", || send(api.get("monitors").segment(&id))).await?;
    Ok(ProgressEvent::success(format().read(monitor)?))
}

async fn read(request: ReadRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    let monitor = send(api(&request)?.get("monitors").segment(request.identifier()?)).await?;
    Ok(ProgressEvent::success(format().read(monitor)?))
}

async fn update(request: UpdateRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    let api = api(&request)?;
    let id = request.identifier()?;
    let body = format().write(request.desired())?;
    let mut steps = request.steps();
    let monitor: Value = steps.once("replace", || send(api.put("monitors").segment(id).json(&body))).await?;
    steps.until("active", PATIENCE, || is_active(&api, id)).await?;
    Ok(ProgressEvent::success(format().read(monitor)?))
}

async fn delete(request: DeleteRequest<ResourceModel>) -> Result<ProgressEvent<()>> {
    let api = api(&request)?;
    let id = request.identifier()?;
    let remove = async || {
        api.delete("monitors").segment(id).send().await.map_status(404, ErrorCode::NotFound)?;
        Ok(())
    };
    request.steps().once("delete", remove).await?;
    Ok(ProgressEvent::success(()))
}

async fn list(request: ListRequest<ResourceModel>) -> Result<ProgressEvent<Page<ResourceModel>>> {
    let call = api(&request)?.get("monitors").query_if("cursor", request.next_token());
    let listing: Listing = call.fetch().await?;
    let ids = listing.monitors.iter().map(|monitor| Identifier { id: monitor.id.to_string() });
    Ok(ProgressEvent::success(Page::new(ids).with_next_token(listing.next_cursor)))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    Router::new().create(create).read(read).update(update).delete(delete).list(list).run().await
}
