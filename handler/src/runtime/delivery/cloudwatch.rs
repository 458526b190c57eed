//! Where one request's log and metrics go, as its protocol describes it.

use crate::{Credentials, Result, aws};

/// The most characters that CloudWatch allows in the name of a stream.
const MAX_STREAM_NAME: usize = 512;

/// The CloudWatch of the type's provider. Everything here is from one request, and ends with it.
pub(crate) struct CloudWatch {
    /// For logs and metrics only. The handler's own calls never use them.
    pub credentials: Credentials,
    pub region: String,
    /// With `None`, only metrics are sent.
    pub log_destination: Option<LogDestination>,
    pub metric_labels: MetricLabels,
}

/// A log group, and a stream in it. Either is created if it is missing.
#[derive(Clone, PartialEq)]
pub(crate) struct LogDestination {
    pub(super) group: String,
    pub(super) stream: String,
}

/// What tells the metrics of one kind of request from those of another.
pub(crate) struct MetricLabels {
    /// What follows `AWS/CloudFormation/` in their namespace, such as `Example/Storage/Shelf`.
    pub namespace: String,
    /// The names and values of the dimensions that every metric has.
    pub dimensions: [(&'static str, &'static str); 2],
}

impl CloudWatch {
    pub(super) fn logs_endpoint(&self) -> Result<String> {
        aws::plain::endpoint("logs", &self.region, "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS")
    }

    pub(super) fn metrics_endpoint(&self) -> Result<String> {
        aws::plain::endpoint("monitoring", &self.region, "AWS_ENDPOINT_URL_CLOUDWATCH")
    }
}

impl LogDestination {
    /// Brings `stream` within CloudWatch's rules for a name: no `:` or `*`, and a limited length.
    pub fn new(group: String, stream: &str) -> Self {
        let legal = stream.replace(':', "__").replace('*', "_");
        Self { group, stream: legal.chars().take(MAX_STREAM_NAME).collect() }
    }
}
