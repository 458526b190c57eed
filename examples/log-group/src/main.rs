//! `Example::Logs::LogGroup`: a CloudWatch log group with its retention, tags and metric filters.
//!
//! This file has the five handlers, and [`group`] has their calls to the service.

mod group;

use aws_sdk_cloudwatchlogs::Client;
use cfn_handler::{CreateRequest, DeleteRequest, ListRequest, Page, ProgressEvent, ReadRequest};
use cfn_handler::{Result, Router, UpdateRequest};

use group::Group;
use model::{Identifier, ResourceModel, Tag};

mod model {
    cfn_handler::include_resource!("example-logs-loggroup");
}

async fn create(request: CreateRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    let mut model = request.desired().clone();
    let name = model.name.get_or_insert_with(|| request.physical_name(128));
    let group = Group::new(&request, name)?;
    group.create(request.tags(), request.client_request_token()).await?;
    model.arn = Some(group.arn().into());

    let configured = async {
        if model.retention_days.is_some() {
            group.set_retention(model.retention_days).await?;
        }
        group.set_filters(model.metric_filters.as_deref().unwrap_or_default()).await
    };
    // The group exists by now, and a rollback can delete it only if the failure says which it is.
    configured.await.map_err(|error| error.with_model(&model))?;
    Ok(ProgressEvent::success(model))
}

async fn read(request: ReadRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    let name = &request.identifier()?.name;
    let group = Group::new(&request, name)?;
    let described = group.describe().await?;
    let filters = group.filters().await?;
    let tags = group.tags().await?;
    Ok(ProgressEvent::success(ResourceModel {
        name: Some(name.clone()),
        arn: Some(group.arn().into()),
        retention_days: described.retention_in_days.map(i64::from),
        metric_filters: Some(filters),
        tags: Some(tags.into_iter().map(|(key, value)| Tag { key, value }).collect()),
    }))
}

async fn update(request: UpdateRequest<ResourceModel>) -> Result<ProgressEvent<ResourceModel>> {
    let group = Group::new(&request, &request.identifier()?.name)?;
    // An UPDATE of a group that is gone must fail with NotFound, even if nothing has changed.
    group.describe().await?;

    let desired = request.desired();
    if request.changed("/RetentionDays")? {
        group.set_retention(desired.retention_days).await?;
    }
    if request.changed("/MetricFilters")? {
        group.set_filters(desired.metric_filters.as_deref().unwrap_or_default()).await?;
    }
    group.change_tags(request.tag_changes()).await?;
    Ok(ProgressEvent::success(ResourceModel { arn: Some(group.arn().into()), ..desired.clone() }))
}

async fn delete(request: DeleteRequest<ResourceModel>) -> Result<ProgressEvent<()>> {
    let group = Group::new(&request, &request.identifier()?.name)?;
    group.delete().await?;
    Ok(ProgressEvent::success(()))
}

async fn list(request: ListRequest<ResourceModel>) -> Result<ProgressEvent<Page<ResourceModel>>> {
    let client = Client::new(&request.aws_config()?);
    let token = request.next_token().map(String::from);
    let page = client.describe_log_groups().set_next_token(token).send().await?;

    let names = page.log_groups().iter().filter_map(|group| group.log_group_name.clone());
    let groups = names.map(|name| Identifier { name });
    Ok(ProgressEvent::success(Page::new(groups).with_next_token(page.next_token)))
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
    async fn a_type_without_an_execution_role_says_so() {
        let request = RequestBuilder::new().credentials("", "", "").create(ResourceModel::default());
        assert_eq!(create(request).await.unwrap_err().code(), ErrorCode::InvalidCredentials);
    }
}
