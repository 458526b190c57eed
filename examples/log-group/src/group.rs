//! The calls to CloudWatch Logs. `?` turns each SDK error into the right error code.

use aws_sdk_cloudwatchlogs::{Client, types};
use cfn_handler::{Build, Context, Error, ErrorCode, Result, ResultExt, TagChanges, Tags};

use crate::model::{Metric, MetricFilter, ResourceModel};

/// The service has no idempotency token, so this tag records which CREATE made the group.
const CREATED_BY: &str = "example:created-by";

/// One log group, which need not exist yet, and a client with the request's credentials.
pub struct Group {
    client: Client,
    name: String,
    arn: String,
}

impl Group {
    pub fn new(request: &Context<ResourceModel>, name: &str) -> Result<Self> {
        let partition = request.partition();
        let region = request.region();
        let account = request.account_id();
        let arn = format!("arn:{partition}:logs:{region}:{account}:log-group:{name}");
        Ok(Self { client: Client::new(&request.aws_config()?), name: name.into(), arn })
    }

    pub fn arn(&self) -> &str {
        &self.arn
    }

    /// Succeeds too if an earlier call with the same `token` has made the group.
    pub async fn create(&self, mut tags: Tags, token: &str) -> Result<()> {
        tags.insert(CREATED_BY.into(), token.into());
        let call = self
            .client
            .create_log_group()
            .log_group_name(&self.name)
            .set_tags(Some(tags.into_iter().collect()));
        let is_new = call.send().await.allow_code("ResourceAlreadyExistsException")?.is_some();
        if is_new {
            return Ok(());
        }

        let existing_tags = self.all_tags().await?;
        let is_retry = existing_tags.get(CREATED_BY).is_some_and(|creator| creator == token);
        if is_retry {
            return Ok(());
        }
        Err(Error::already_exists(format!("The log group {} already exists", self.name)))
    }

    /// Fails with NotFound if the group does not exist.
    pub async fn describe(&self) -> Result<types::LogGroup> {
        // Names come in order, so the group itself is the first of those with its name as a prefix.
        let page = self.client.describe_log_groups().log_group_name_prefix(&self.name).send().await?;
        let found =
            page.log_groups.into_iter().flatten().find(|group| group.log_group_name() == Some(&self.name));
        found.ok_or_else(|| Error::not_found(format!("There is no log group {}", self.name)))
    }

    pub async fn delete(&self) -> Result<()> {
        self.describe().await?;

        // The service removes filters and tags with their group. moto does not, and the next group of this
        // name would inherit them.
        self.set_filters(&[]).await?;
        let tags = self.all_tags().await?;
        self.change_tags(TagChanges::between(&tags, &Tags::new())).await?;

        let call = self.client.delete_log_group().log_group_name(&self.name);
        call.send().await.map_code("ResourceNotFoundException", ErrorCode::NotFound)?;
        Ok(())
    }

    pub async fn set_retention(&self, days: Option<i64>) -> Result<()> {
        let Some(days) = days else {
            self.client.delete_retention_policy().log_group_name(&self.name).send().await?;
            return Ok(());
        };
        let days = days.try_into().or_fail(ErrorCode::InvalidRequest, "/RetentionDays is too large")?;
        self.client.put_retention_policy().log_group_name(&self.name).retention_in_days(days).send().await?;
        Ok(())
    }

    async fn all_tags(&self) -> Result<Tags> {
        let answer = self.client.list_tags_for_resource().resource_arn(&self.arn).send().await?;
        Ok(answer.tags.into_iter().flatten().collect())
    }

    /// The user's tags, which are all but [`CREATED_BY`].
    pub async fn tags(&self) -> Result<Tags> {
        let mut tags = self.all_tags().await?;
        tags.remove(CREATED_BY);
        Ok(tags)
    }

    pub async fn change_tags(&self, changes: TagChanges) -> Result<()> {
        if !changes.to_remove.is_empty() {
            self.client
                .untag_resource()
                .resource_arn(&self.arn)
                .set_tag_keys(Some(changes.to_remove))
                .send()
                .await?;
        }
        if !changes.to_add.is_empty() {
            let tags = changes.to_add.into_iter().collect();
            self.client.tag_resource().resource_arn(&self.arn).set_tags(Some(tags)).send().await?;
        }
        Ok(())
    }

    pub async fn filters(&self) -> Result<Vec<MetricFilter>> {
        let pages = self.client.describe_metric_filters().log_group_name(&self.name).into_paginator();
        let filters = pages.items().send().try_collect().await?;
        Ok(filters.into_iter().map(filter_from_sdk).collect())
    }

    /// Goes by what the service has, not by the previous properties: an update may have failed halfway.
    pub async fn set_filters(&self, wanted: &[MetricFilter]) -> Result<()> {
        let present = self.filters().await?;
        for old in present.iter().filter(|old| !wanted.contains(old)) {
            self.client
                .delete_metric_filter()
                .log_group_name(&self.name)
                .filter_name(&old.name)
                .send()
                .await?;
        }
        for new in wanted.iter().filter(|new| !present.contains(new)) {
            tracing::info!(filter = new.name, "putting a metric filter");
            let metrics = new.metrics.iter().map(metric_to_sdk).collect::<Result<_>>()?;
            let call = self.client.put_metric_filter().log_group_name(&self.name).filter_name(&new.name);
            call.filter_pattern(&new.pattern).set_metric_transformations(Some(metrics)).send().await?;
        }
        Ok(())
    }
}

fn metric_to_sdk(metric: &Metric) -> Result<types::MetricTransformation> {
    let transformation = types::MetricTransformation::builder()
        .metric_namespace(&metric.namespace)
        .metric_name(&metric.name)
        .metric_value(&metric.value)
        .set_default_value(metric.default.clone().map(f64::from))
        .build()?;
    Ok(transformation)
}

fn filter_from_sdk(filter: types::MetricFilter) -> MetricFilter {
    let metrics = filter.metric_transformations.into_iter().flatten().map(metric_from_sdk);
    MetricFilter::builder()
        .name(filter.filter_name.unwrap_or_default())
        .pattern(filter.filter_pattern.unwrap_or_default())
        .metrics(metrics.collect())
        .build()
}

fn metric_from_sdk(metric: types::MetricTransformation) -> Metric {
    let required = Metric::builder()
        .namespace(metric.metric_namespace)
        .name(metric.metric_name)
        .value(metric.metric_value);
    Metric { default: metric.default_value.and_then(|value| value.try_into().ok()), ..required.build() }
}
