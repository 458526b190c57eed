//! Sends an invocation's metrics with PutMetricData.
//!
//! The call is a signed form post, which spares every handler the build of a second SDK crate.

use std::time::Duration;

use super::cloudwatch::{CloudWatch, MetricLabels};
use crate::aws::plain::{Reply, Service};
use crate::{Error, ErrorCode, Result, ResultExt};

const CONTENT_TYPE: (&str, &str) = ("content-type", "application/x-www-form-urlencoded; charset=utf-8");

/// One value of one metric.
pub(super) struct Metric {
    name: &'static str,
    unit: &'static str,
    value: String,
    /// Those besides the request's labels, which every metric has.
    dimensions: Vec<(&'static str, String)>,
}

impl Metric {
    fn count(name: &'static str) -> Self {
        Self { name, unit: "Count", value: "1".into(), dimensions: Vec::new() }
    }

    /// What every invocation reports.
    pub fn of_invocation(duration: Duration, error_code: Option<ErrorCode>) -> Vec<Self> {
        let duration = Self {
            name: "HandlerInvocationDuration",
            unit: "Milliseconds",
            value: format!("{:.3}", duration.as_secs_f64() * 1e3),
            dimensions: Vec::new(),
        };
        let mut metrics = vec![Self::count("HandlerInvocationCount"), duration];
        if let Some(code) = error_code {
            let dimensions =
                vec![("ExceptionType", code.to_string()), ("HandlerErrorCode", code.to_string())];
            metrics.push(Self { dimensions, ..Self::count("HandlerException") });
        }
        metrics
    }

    /// An invocation whose log CloudWatch did not accept in full.
    pub fn log_delivery_failure() -> Self {
        Self::count("LogDeliveryFailure")
    }
}

/// Sends the metrics in one attempt. The error's code tells whether another is worth making.
pub(super) async fn put(cloudwatch: &CloudWatch, metrics: &[Metric]) -> Result<()> {
    let form = form(&cloudwatch.metric_labels, metrics);
    let service =
        Service { name: "monitoring", region: &cloudwatch.region, credentials: &cloudwatch.credentials };
    let post = async {
        let url = cloudwatch.metrics_endpoint()?;
        service.post(&url, CONTENT_TYPE, form).await
    };
    let Reply { status, body } = post.await.or_fail(ErrorCode::NetworkFailure, "PutMetricData failed")?;
    if status.is_success() {
        return Ok(());
    }
    let code = if status.is_server_error() {
        ErrorCode::ServiceInternalError
    } else if body.contains("Throttling") {
        ErrorCode::Throttling
    } else {
        ErrorCode::GeneralServiceException
    };
    Err(Error::new(code, format!("PutMetricData failed: {status}: {body:.500}")))
}

/// The body of the call, in AWS's query protocol, which numbers the members of a list from 1.
fn form(labels: &MetricLabels, metrics: &[Metric]) -> String {
    let mut form = form_urlencoded::Serializer::new(String::new());
    let namespace = format!("AWS/CloudFormation/{}", labels.namespace);
    form.extend_pairs([("Action", "PutMetricData"), ("Version", "2010-08-01"), ("Namespace", &namespace)]);
    for (number, metric) in (1..).zip(metrics) {
        for (key, text) in [("MetricName", metric.name), ("Unit", metric.unit), ("Value", &metric.value)] {
            form.append_pair(&format!("MetricData.member.{number}.{key}"), text);
        }
        let own = metric.dimensions.iter().map(|(name, value)| (*name, value.as_str()));
        let dimensions = labels.dimensions.into_iter().chain(own);
        for (index, (name, value)) in (1..).zip(dimensions) {
            form.append_pair(&format!("MetricData.member.{number}.Dimensions.member.{index}.Name"), name);
            form.append_pair(&format!("MetricData.member.{number}.Dimensions.member.{index}.Value"), value);
        }
    }
    form.finish()
}
